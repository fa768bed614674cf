"""What a speaker's speech says about each Gaussian's mean: the statistics of every model-space adapter."""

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
    """Moving the means by s gains sum(pulls s - precisions s^2 / 2). Only N occupied Gaussians are listed."""

    gaussians: Array
    counts: Array
    """(N,)."""
    precisions: Array
    """(N, D) count / variance."""
    pulls: Array
    """(N, D) the sum of (frame - mean) / variance."""

    @classmethod
    def of(cls, gmm: Gmm, frames: Array, posteriors: Posteriors) -> "MeanStats":
        """`posteriors` are of Gaussians."""
        seen, index = np.unique(posteriors.index, return_inverse=True)
        moments = replace(posteriors, index=index, size=len(seen)).moments(frames)
        counts, variances = moments.counts[:, None], gmm.variances[seen]
        return cls(
            seen, moments.counts, counts / variances, (moments.sums - counts * gmm.means[seen]) / variances
        )

    @classmethod
    def heard(cls, system: System, evidence: AdaptationData, silence_weight: float = 0.0) -> "MeanStats":
        return cls.of(system.model.gmm, evidence.frames(system), evidence.posteriors(system, silence_weight))

    def rows(self, gmm: Gmm, member: Array) -> RowStats:
        """For the change W - [I 0] in a transform of the means where `member`, (G,), is true."""
        own = member[self.gaussians]
        means = gmm.means[self.gaussians[own]]
        return RowStats.of(self.counts[own].sum(), means, self.precisions[own], self.pulls[own])


def transform_shifts(means: Array, classes: Array, changes: Array) -> Array:
    """(G, D) how far means move under their classes' changes W - [I 0], (C, D, D+1). Class -1 stays."""
    shifts = np.zeros_like(means)
    for number, change in enumerate(changes):
        own = np.flatnonzero(classes == number)
        shifts[own] = means[own] @ change[:, :-1].T + change[:, -1]
    return shifts


def shifted(system: System, shifts: Array) -> System:
    gmm = system.model.gmm
    return system.with_gmm(replace(gmm, means=gmm.means + shifts))
