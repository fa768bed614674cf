"""The core of the eigenvoice family: adapting within a subspace that is learnt from the training speakers.

The means move by sum_j c_j E_j, for J directions E_j and a speaker's coordinates c. The origin is the
unadapted model, and the directions are scaled so that the training speakers' coordinates have unit variance.
The auxiliary function is quadratic: Q(c) - Q(0) = b'c - c'Hc / 2 (Kuhn 2000).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Literal, TypeVar

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Additive, Posteriors
from asr.adaptation.adapter import SpeakerAdapter
from asr.adaptation.means import MeanStats, shifted
from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.search.alignment import Alignment
from asr.system.adaptation_data import AdaptationData, weighted_posteriors
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.notes import Note, Plot, Series
from asr.system.system import System

R = TypeVar("R")
FEWEST_SPEAKERS, FEWEST_WORDS, FEWEST_FRAMES = 3, 3, 30


@dataclass(frozen=True, eq=False)
class Equations(Additive):
    """The normal equations H c = b for a speaker's coordinates, accumulated over `frames` frames."""

    frames: float
    curvature: Array
    """(J, J) H."""
    gradient: Array
    """(J,) b."""

    @classmethod
    def of(cls, stats: MeanStats, directions: Array) -> "Equations":
        """Accumulate from `stats` and the `directions`, (N, D, J), of its N occupied Gaussians."""
        flat = directions.reshape(-1, directions.shape[2])
        weighted = flat * np.sqrt(stats.precisions, dtype=np.float32).reshape(-1, 1)
        gradient = (stats.gradients.astype(np.float32).ravel() @ flat).astype(np.float64)
        return cls(stats.counts.sum(), (weighted.T @ weighted).astype(np.float64), gradient)

    def without(self, part: "Equations") -> "Equations":
        curvature, gradient = self.curvature - part.curvature, self.gradient - part.gradient
        return Equations(self.frames - part.frames, curvature, gradient)

    def gain(self, coordinates: Array) -> float:
        return float(coordinates @ (self.gradient - self.curvature @ coordinates / 2))

    def solve(self, prior: float, used: Array | slice = slice(None)) -> Array:
        """(J,) the best coordinates, zero outside `used`. `prior` is their precision."""
        found, curvature = np.zeros(len(self.gradient)), self.curvature[used][:, used]
        found[used] = np.linalg.solve(curvature + prior * np.eye(len(curvature)), self.gradient[used])
        return found


def confidences(words: Sequence[Equations], solve: Callable[[Equations], Array]) -> Array:
    """Each word's gain in log-likelihood per frame, with coordinates estimated from the other words alone.

    A misrecognised word tends to lose likelihood (after Nguyen et al. 2001).
    """
    total = reduce(add, words)
    return np.array([word.gain(solve(total.without(word))) / word.frames for word in words])


def trusted(words: Sequence[Equations], solve: Callable[[Equations], Array]) -> list[Equations]:
    """Drop the words of negative confidence, worst first, but never more than half of the frames."""
    if len(words) < FEWEST_WORDS:
        return list(words)
    scores = confidences(words, solve)
    order = np.argsort(scores)
    lost = np.cumsum([words[w].frames for w in order])
    return [words[w] for w in order[(scores[order] >= 0) | (lost > lost[-1] / 2)]]


def principal_directions(points: Array, weights: Array, dims: int) -> tuple[Array, Array]:
    """Weighted PCA, about the origin, of the supervectors `points`, (S, K).

    Returns coordinates, (S, J), of unit weighted variance, and at most `dims` directions, (J, K).
    """
    roots = np.sqrt(weights / weights.sum())
    values, vectors = np.linalg.eigh(np.outer(roots, roots) * (points @ points.T))
    top = vectors[:, values > 1e-6 * values[-1]][:, ::-1][:, :dims]
    return top / roots[:, None], (top.T * roots).astype(points.dtype) @ points


class Subspace(SpeakerAdapter):
    dims: int = Field(default=20, ge=1, le=500, description="Directions, if there are that many speakers.")
    weights: Literal["map", "ml"] = Field(
        default="map", description="ml is maximum-likelihood eigen-decomposition (MLED), which has no prior."
    )
    prior_weight: float = Field(
        default=10.0, gt=0, description="Scales the prior, since neighbouring frames are not independent."
    )
    confidence: bool | None = Field(
        default=None, description="Drop words that disagree with the rest. Left out: if scope is utterance."
    )
    max_speakers: int = Field(default=500, ge=3, le=5000, description="Most training speakers to learn from.")

    def directions(self, gmm: Gmm, gaussians: Array, params: Params) -> Array:
        """(N, D, J) float32: how the means of these N Gaussians move with each coordinate."""
        raise NotImplementedError

    def shifts(self, gmm: Gmm, coordinates: Array, params: Params) -> Array:
        """(G, D) the shift of every mean for a speaker with these `coordinates`, (J,)."""
        raise NotImplementedError

    @property
    def prior(self) -> float:
        return self.prior_weight if self.weights == "map" else 1e-3

    def locate(self, equations: Equations, params: Params) -> Array:
        return equations.solve(self.prior)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        gmm, frames, posteriors = system.model.gmm, data.frames(system), data.posteriors(system)
        if not len(posteriors.frame):
            return system
        by_word = self.per_utterance() if self.confidence is None else self.confidence
        starts = data.alignment.words(system.model.tying).start if by_word else np.zeros(1)
        pieces = [MeanStats.of(gmm, frames, part) for part in _split(posteriors, starts)]
        words = [Equations.of(stats, self.directions(gmm, stats.gaussians, params)) for stats in pieces]
        total = reduce(add, trusted(words, lambda others: self.locate(others, params)))
        return shifted(system, self.shifts(gmm, self.locate(total, params), params))

    def notes(self, params: Params) -> Sequence[Note]:
        plane, names = params["_plane"], tuple(params["_names"].tolist())
        if plane.shape[1] < 2:
            return ()
        series = Series("training speakers", plane[:, 0], plane[:, 1], "points", names)
        title = f"Speakers in the plane of the first two directions of {self.name}"
        return (
            Plot(title, "first", "second", (series,), "In standard deviations of the training speakers."),
        )

    def speaker_stats(
        self, system: System, data: Dataset, summarise: Callable[[MeanStats], R], chunks: int = 1
    ) -> tuple[Array, list[R]]:
        """Accumulate statistics for up to `max_speakers` training speakers, and `summarise` them.

        Each speaker's speech is cut into `chunks` equal parts. Returns the speakers' names, and one flat list
        of the parts' summaries, speaker by speaker.
        """
        model, step = system.model, math.ceil(len(data.speakers) / self.max_speakers)
        chosen = {speaker.key for speaker in data.speakers[::step]}

        def visit(shard: Shard, batch: Batch, alignment: Alignment) -> list[tuple[str, list[R]]]:
            found = []
            for speaker, span in shard.spans():
                own = weighted_posteriors(alignment.part(span), model.tying, 0.0)
                if speaker.key in chosen and len(own.frame) >= FEWEST_FRAMES:
                    frames, starts = (
                        batch.part(span).frames,
                        own.frame[np.arange(chunks) * len(own.frame) // chunks],
                    )
                    parts = _split(own.of_gaussians(model.gmm, frames), starts)
                    found.append(
                        (speaker.name, [summarise(MeanStats.of(model.gmm, frames, p)) for p in parts])
                    )
            return found

        shards = data.map(
            visit, data.shards, features_of(system, data), align(system, data), description=self.name
        )
        speakers = [speaker for shard in shards for speaker in shard]
        if len(speakers) < FEWEST_SPEAKERS:
            raise AsrError(
                f"'{self.name}' needs {FEWEST_SPEAKERS} training speakers, not {len(speakers)}; use fmllr"
            )
        return np.array([name for name, _ in speakers]), [part for _, parts in speakers for part in parts]


def _split(posteriors: Posteriors, starts: Array) -> list[Posteriors]:
    """Split posteriors into the runs of frames that begin at `starts`, leaving out empty runs."""
    if len(starts) < 2:
        return [posteriors]
    order = np.argsort(posteriors.frame, kind="stable")
    runs = np.split(order, np.searchsorted(posteriors.frame[order], starts[1:]))
    entries = posteriors.frame, posteriors.index, posteriors.weight
    return [Posteriors(entries[0][r], entries[1][r], entries[2][r], posteriors.size) for r in runs if len(r)]
