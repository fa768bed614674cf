"""The piecewise linear mapping x = y + sum_k P(k | y) W_k z, shared by SPLICE, SDCN, POF and their kin.

y is a noisy frame, x the estimate of the clean one, and k a region of the feature space. z holds the frame's
regressors; in methods that have none, z = 1 and W_k is a bias.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from asr.acoustic.stats import Additive, Posteriors
from asr.arrays import Array, Params, offsets_of
from asr.system.frames import Batch, FrameInfo
from frontends.batched import BatchedStage


class PiecewiseStage(BatchedStage):
    """A stage that applies the mapping. `params["table"]` is (K, D) biases, or (K, Z, D) matrices."""

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        raise NotImplementedError

    def regressors(self, batch: Batch, info: FrameInfo) -> Array:
        """(T, Z) each frame's regressors z, of which the last is a constant 1."""
        return np.column_stack([batch.frames, np.ones(len(batch.frames), np.float32)])

    def corrections(self, batch: Batch, info: FrameInfo, params: Params) -> Array:
        """(T, D) the correction x - y to add to each frame."""
        posteriors, table = self.regions(batch, info, params), params["table"]
        if table.ndim == 2:
            return posteriors.expect(table, len(batch.frames))
        total, regressors = np.zeros_like(batch.frames), self.regressors(batch, info)
        for region, frame, weight in by_region(posteriors):
            total[frame] += weight[:, None] * (regressors[frame] @ table[region].astype(np.float32))
        return total

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        return batch.with_frames(batch.frames + self.corrections(batch, info, params))


def by_region(posteriors: Posteriors) -> Iterator[tuple[int, Array, Array]]:
    """Yield (region, frame indices, posteriors) for each region that has frames."""
    order = np.argsort(posteriors.index, kind="stable")
    bounds = offsets_of(np.bincount(posteriors.index)).tolist()
    for region, (start, stop) in enumerate(pairwise(bounds)):
        if stop > start:
            yield region, posteriors.frame[order[start:stop]], posteriors.weight[order[start:stop]]


@dataclass(frozen=True, eq=False)
class Regression(Additive):
    """The weighted normal equations of each region."""

    gram: Array
    """(K, Z, Z)."""
    cross: Array
    """(K, Z, D)."""

    @classmethod
    def of(cls, posteriors: Posteriors, regressors: Array, targets: Array) -> "Regression":
        size = regressors.shape[1]
        both = np.hstack([regressors, targets], dtype=np.float64)
        products = np.zeros((posteriors.size, size, both.shape[1]))
        for region, frame, weight in by_region(posteriors):
            rows = both[frame]
            products[region] = (rows[:, :size] * weight[:, None]).T @ rows
        return cls(products[:, :, :size], products[:, :, size:])

    def solve(self, ridge: float) -> Array:
        """(K, Z, D) each region's ridge regression. `ridge` is the weight, in frames, of a prior of zero.

        The prior is scaled by each regressor's variance, and does not apply to the bias.
        """
        total = self.gram.sum(axis=0)
        variances = np.diag(total) / total[-1, -1] - (total[-1] / total[-1, -1]) ** 2
        damping = np.append(ridge * np.maximum(variances[:-1], 1e-6), 0) + 1e-6
        return np.linalg.solve(self.gram + np.diag(damping), self.cross)
