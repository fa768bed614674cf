"""The EM loop that every training stage shares."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.estimate import reestimate, single_gaussians, split
from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Additive, Moments
from asr.acoustic.tying import Tying
from asr.arrays import Array
from asr.errors import AsrError
from asr.runtime.progress import track
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.graph import Graph
from asr.system.aligning import FORCED, align, features_of, transcript_graphs
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.notes import Curve
from asr.system.stage import Options
from asr.system.system import System

log = logging.getLogger(__name__)

SOFT = Beam(lm_weight=1.0, width=200.0, max_active=4000, lattice_width=15.0, retries=3)
GROWING = 0.7
"""The share of the iterations over which Gaussians are added."""


class Schedule(Options):
    """The options of every stage that runs EM."""

    iterations: int = Field(default=16, ge=1, le=1000, description="EM iterations.")
    alignments: int = Field(default=2, ge=0, le=1000, description="Times that Viterbi training realigns.")
    gaussians: int | None = Field(
        default=None, ge=1, le=2_000_000, description="Total Gaussians. Left out: what the data supports."
    )
    method: Literal["viterbi", "baum_welch"] = Field(
        default="viterbi", description="Train on the best path, or on all paths at every iteration."
    )
    acoustic_scale: float = Field(
        default=1.0,
        ge=0.01,
        le=1,
        description="Multiplies log-likelihoods in baum_welch. Lower shares each frame among more states.",
    )
    variance_smoothing: float = Field(
        default=10.0,
        ge=0,
        description="Frames of its state's average variance that each Gaussian starts with.",
    )


@dataclass(frozen=True, eq=False)
class Counts(Additive):
    gaussians: Moments
    visits: Array
    """(P,) times that each state was left."""
    log_likelihood: float


def count_best_path(gmm: Gmm, batch: Batch, alignment: Alignment) -> Counts:
    moments = alignment.posteriors(gmm.n_pdfs).of_gaussians(gmm, batch.frames).moments(batch.frames)
    return Counts(moments, _visits(alignment, gmm.n_pdfs), moments.log_likelihood)


def count_all_paths(model: AcousticModel, batch: Batch, graph: Graph, beam: Beam = SOFT) -> Counts:
    """The E-step of embedded Baum-Welch."""
    found, n_pdfs = search(graph, model, batch.frames, batch.bounds, beam), model.gmm.n_pdfs
    trellis = found.trellis
    nodes, links, totals = trellis.forward_backward(trellis.scores(beam.lm_weight))
    if not found.complete.all():
        nodes *= np.repeat(found.complete, np.diff(trellis.node_bounds))
        links *= np.repeat(found.complete, np.diff(trellis.link_bounds))
    moments = (
        trellis.pdf_posteriors(nodes, n_pdfs).of_gaussians(model.gmm, batch.frames).moments(batch.frames)
    )
    return Counts(moments, trellis.departures(links, n_pdfs), totals[found.complete].sum())


def _scaled(scale: float) -> Beam:
    """Scaled scores lie closer together, so SOFT's widths would keep far more paths than count."""
    width, kept = max(SOFT.width * scale, 25.0), max(SOFT.lattice_width * scale, 8.0)
    return replace(SOFT, lm_weight=1 / scale, width=width, lattice_width=kept)


def _visits(alignment: Alignment, n_pdfs: int) -> Array:
    return np.bincount(alignment.pdf[alignment.leaves], minlength=n_pdfs)


def _self_loops(frames: Array, visits: Array, old: Array | float = 0.7) -> Array:
    return np.where(frames >= 1, np.clip(1 - visits / np.maximum(frames, 1), 0.05, 0.98), old)


def first_model(
    tying: Tying, data: Dataset, features: Sharded[Batch], alignments: Sharded[Alignment]
) -> AcousticModel:
    """One Gaussian a state, from alignments to the pdfs of `tying`."""

    def count(batch: Batch, alignment: Alignment) -> Counts:
        return Counts(
            alignment.posteriors(tying.n_pdfs).moments(batch.frames), _visits(alignment, tying.n_pdfs), 0
        )

    counts = data.sum(count, features, alignments)
    if not counts.visits.any():
        raise AsrError(
            "no training utterance is long enough for its transcript; check the audio and the text"
        )
    return AcousticModel(
        tying, single_gaussians(counts.gaussians, 10.0), _self_loops(counts.gaussians.counts, counts.visits)
    )


class Trainer:
    """A system in training, with its alignments. A stage may change either between iterations."""

    def __init__(
        self, system: System, data: Dataset, schedule: Schedule, alignments: Sharded[Alignment] | None = None
    ) -> None:
        self.system, self.data, self.schedule = system, data, schedule
        self.alignments = alignments or align(system, data)
        self.log_likelihoods: list[float] = []

    @property
    def features(self) -> Sharded[Batch]:
        return features_of(self.system, self.data)

    def realign(self, beam: Beam = FORCED) -> None:
        self.alignments = align(self.system, self.data, beam)

    def update(self, gaussians: int = 0) -> None:
        """One EM iteration, then splitting if there are fewer than `gaussians`."""
        model = self.system.model
        if self.schedule.method == "viterbi":
            counts = self.data.sum(
                lambda b, a: count_best_path(model.gmm, b, a), self.features, self.alignments
            )
        else:
            graphs = transcript_graphs(self.system, self.data)
            beam = _scaled(self.schedule.acoustic_scale)
            counts = self.data.sum(lambda b, g: count_all_paths(model, b, g, beam), self.features, graphs)
        frames = np.add.reduceat(counts.gaussians.counts, model.gmm.offsets[:-1])
        gmm = reestimate(model.gmm, counts.gaussians, self.schedule.variance_smoothing, prune=True)
        if gaussians > len(gmm.weights):
            gmm = split(gmm, gaussians, seed=self.data.context.seed)
        stay = _self_loops(frames, counts.visits, model.stay)
        self.system = replace(self.system, acoustic=AcousticModel(model.tying, gmm, stay))
        self.log_likelihoods.append(counts.log_likelihood / max(frames.sum(), 1))

    def run(self, name: str, gaussians: int = 0, before: Callable[[int], None] | None = None) -> System:
        """The whole schedule, growing to `gaussians`. `before(i)` runs ahead of iteration i's update."""
        total, start = self.schedule.iterations, len(self.system.model.gmm.weights)
        realigning = set(
            np.linspace(0, total, self.schedule.alignments + 2)[1:-1].round().astype(int).tolist()
        )
        goal, growing = self.schedule.gaussians or gaussians or start, max(int(GROWING * total), 1)
        for iteration in track(range(total), name):
            if iteration in realigning and self.schedule.method == "viterbi":
                self.realign()
            if before:
                before(iteration)
            grown = start + (goal - start) * (iteration + 1) // growing
            self.update(grown if iteration < min(growing, total - 1) else 0)
        gmm = self.system.model.gmm
        log.info("%s: %d states, %d Gaussians", name, gmm.n_pdfs, len(gmm.weights))
        found = np.concatenate(list(self.data.map(lambda alignment: alignment.found, self.alignments)))
        unaligned = tuple(self.data.utterances[u].id for u in np.flatnonzero(~found))
        curve = Curve(name, np.array(self.log_likelihoods), gmm.n_pdfs, len(gmm.weights))
        return replace(self.system, unaligned=unaligned).noting(curve)

    def carry_over(self, changed: System) -> Gmm:
        """Single-pass retraining: re-estimate the GMM on new features, with posteriors from the old ones.

        The new features are those of `changed`, of which only the front-end and speaker states are read.
        """
        gmm = self.system.model.gmm

        def count(old: Batch, new: Batch, alignment: Alignment) -> Moments:
            return alignment.posteriors(gmm.n_pdfs).of_gaussians(gmm, old.frames).moments(new.frames)

        moments = self.data.sum(count, self.features, features_of(changed, self.data), self.alignments)
        flat = single_gaussians(moments)
        start = replace(gmm, means=flat.means, variances=flat.variances)
        return reestimate(start, moments, self.schedule.variance_smoothing, prune=True)
