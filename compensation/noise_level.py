"""Adapting a multi-condition model to one speaker's level of noise."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments
from asr.adaptation.map import Map
from asr.arrays import Array, Params, expect
from asr.search.alignment import Alignment
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch, FrameInfo
from asr.system.held_out import HeldOut
from asr.system.stage import AdaptStage
from asr.system.system import System
from compensation.quiet import quietest

NEIGHBOUR = 0.3
"""The weight of a training frame at the noise levels next to its own."""


def contrast(batch: Batch, info: FrameInfo) -> float:
    """How far a typical utterance's loud frames stand above its quiet ones, in no fixed unit."""
    levels = [info.loudness(frames) for frames in batch.split() if len(frames)]
    return float(np.median([np.quantile(own, 0.95) - own[quietest(own)].mean() for own in levels] or [0]))


class NoiseLevel(AdaptStage):
    """Moves the Gaussians towards the training speech that was about as noisy as the speaker's.

    It suits a model trained on noisy copies, and needs no hypotheses.
    """

    name = "noise_level"

    levels: int = Field(default=5, ge=2, le=20, description="Equal groups of the training speakers.")
    prior_frames: float = Field(default=20.0, gt=0, description="Frames that a shared Gaussian counts for.")

    def fit(self, system: System, data: Dataset) -> Params:
        """Group the training speakers by `contrast`, and learn how the Gaussians differ in each group.

        Speech that is held out for tuning is left out, since these arrays are not retrained without it.
        """
        gmm, head, held = system.model.gmm, system.frontend.first(0), HeldOut.of(data)

        def measure(shard: Shard, raw: Batch) -> list[float]:
            return [contrast(raw.part(span), head.info) for _, span in shard.spans()]

        contrasts = list(data.map(measure, data.shards, data.features(head)))
        marks = np.quantile(np.concatenate(contrasts), np.arange(1, 2 * self.levels) / (2 * self.levels))

        def count(shard: Shard, batch: Batch, alignment: Alignment, own: list[float]) -> Moments:
            sizes = [batch.bounds[span.stop] - batch.bounds[span.start] for _, span in shard.spans()]
            level, size = np.repeat(np.searchsorted(marks[1::2], own), sizes), len(gmm.weights)
            found = alignment.only(held.others(shard)).posteriors(gmm.n_pdfs).of_gaussians(gmm, batch.frames)
            apart = replace(found, index=found.index + size * level[found.frame], size=size * self.levels)
            return apart.moments(batch.frames)

        moments = data.sum(count, data.shards, features_of(system, data), align(system, data), contrasts)
        return {"contrasts": marks[::2], **self.changes(gmm, moments)}

    def changes(self, gmm: Gmm, moments: Moments) -> dict[str, Array]:
        """For each level, by MAP: shifts of the means, and factors of the variances and weights.

        `moments` has all the Gaussians of the first level, then those of the second, and so on.
        """
        update = Map(prior_frames=self.prior_frames, variances=True, weights=True).update
        parts = [
            a.reshape(self.levels, -1, *a.shape[1:]) for a in (moments.counts, moments.sums, moments.squares)
        ]

        def pooled(shares: Array) -> Moments:
            counts, sums, squares = (np.tensordot(shares, part, 1) for part in parts)
            return Moments(counts, sums, squares)

        shared, steps = update(gmm, pooled(np.ones(self.levels))), np.arange(self.levels)
        models = [update(shared, pooled(NEIGHBOUR ** (steps - level) ** 2)) for level in steps]
        return {
            "means": np.array([own.means - shared.means for own in models], np.float32),
            "variances": np.array([own.variances / shared.variances for own in models], np.float32),
            "weights": np.array([own.weights / shared.weights for own in models], np.float32),
        }

    def check_params(self, system: System, params: Params) -> None:
        size, dim = system.model.gmm.means.shape
        expect(params["contrasts"], self.levels)
        expect(params["weights"], self.levels, size)
        for name in ("means", "variances"):
            expect(params[name], self.levels, size, dim)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        head = system.frontend.first(0)
        return system.with_gmm(
            moved(system.model.gmm, contrast(data.speech.features(head), head.info), params)
        )


def moved(gmm: Gmm, measured: float, params: Params) -> Gmm:
    """The GMM for a speaker whose contrast is `measured`, interpolated between the two nearest levels."""
    steps = np.arange(len(params["contrasts"]))
    shares = np.maximum(1 - np.abs(steps - np.interp(measured, params["contrasts"], steps)), 0)
    shifts, widths, factors = (np.tensordot(shares, params[k], 1) for k in ("means", "variances", "weights"))
    weights = gmm.weights * factors
    old, new = (np.add.reduceat(own, gmm.offsets[:-1]) for own in (gmm.weights, weights))
    weights *= (old / new)[gmm.pdf]
    return replace(gmm, means=gmm.means + shifts, variances=gmm.variances * widths, weights=weights)
