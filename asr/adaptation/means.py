"""A speaker's statistics for each Gaussian's mean, shared by MLLR and the eigenvoice adapters."""

from dataclasses import dataclass, replace

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.adaptation.rows import RowStats
from asr.arrays import Array
from asr.system.adaptation_data import AdaptationData
from asr.system.system import System


@dataclass(frozen=True, eq=False)
class MeanStats:
    """Zeroth- and first-order statistics of the N Gaussians that the adaptation data occupies.

    Shifting their means by s, (N, D), raises the auxiliary function by sum(gradients s - precisions s^2 / 2).
    """

    gaussians: Array
    """(N,) indices into the model's Gaussians."""
    counts: Array
    """(N,) occupancies."""
    precisions: Array
    """(N, D) count / variance."""
    gradients: Array
    """(N, D) the sum of (frame - mean) / variance."""

    @classmethod
    def of(cls, gmm: Gmm, frames: Array, posteriors: Posteriors) -> "MeanStats":
        """Accumulate from `frames`, (T, D), and their Gaussian-level posteriors."""
        seen, index = np.unique(posteriors.index, return_inverse=True)
        moments = replace(posteriors, index=index, size=len(seen)).moments(frames)
        counts, variances = moments.counts[:, None], gmm.variances[seen]
        return cls(
            seen, moments.counts, counts / variances, (moments.sums - counts * gmm.means[seen]) / variances
        )

    @classmethod
    def gather(cls, system: System, data: AdaptationData, silence_weight: float = 0.0) -> "MeanStats":
        return cls.of(system.model.gmm, data.frames(system), data.posteriors(system, silence_weight))

    def rows(self, gmm: Gmm, member: Array) -> RowStats:
        """MLLR statistics for the Gaussians where `member`, (G,), is true. They solve for W - [I 0]."""
        own = member[self.gaussians]
        means = gmm.means[self.gaussians[own]]
        return RowStats.of(self.counts[own].sum(), means, self.precisions[own], self.gradients[own])


def transform_shifts(means: Array, classes: Array, changes: Array) -> Array:
    """(G, D) the shift of each mean under its regression class's MLLR transform.

    `changes`, (C, D, D+1), holds W - [I 0] for each class. Means whose entry in `classes`, (G,), is -1 do not
    move.
    """
    shifts = np.zeros_like(means)
    for number, change in enumerate(changes):
        own = np.flatnonzero(classes == number)
        shifts[own] = means[own] @ change[:, :-1].T + change[:, -1]
    return shifts


def shifted(system: System, shifts: Array) -> System:
    gmm = system.model.gmm
    return system.with_gmm(replace(gmm, means=gmm.means + shifts))
