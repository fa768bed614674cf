"""Pairs of classes: their distance, their errors, and the curve that relates the two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import Polynomial

from asr.arrays import Array


@dataclass(frozen=True, eq=False)
class Pairs:
    distances: Array
    """(C, C) Mahalanobis."""
    confusions: Array
    """(C, C) frames of class i that were taken for class j, the correct ones included."""
    silent: Array
    """(C,) whether the class is silence."""

    @cached_property
    def frames(self) -> Array:
        return self.confusions.sum(axis=1)

    @cached_property
    def error_rates(self) -> Array:
        """(C, C): (e_ij + e_ji) / (N_i + N_j)."""
        return (self.confusions + self.confusions.T) / np.maximum(self.frames[:, None] + self.frames, 1)

    def group(self, silences: int) -> Array:
        """(C, C) marks the pairs i < j that have frames, and of which 0, 1 or 2 classes are silence."""
        seen, silent = self.frames > 0, self.silent.astype(np.int8)
        return np.triu((silent[:, None] + silent == silences) & seen[:, None] & seen, 1)

    def curve(self, silences: int, degree: int) -> Polynomial:
        """Error rate as a function of distance, within a group."""
        chosen = self.group(silences)
        return fit_polynomial(self.distances[chosen], self.error_rates[chosen], degree)


def fit_polynomial(x: Array, y: Array, degree: int) -> Polynomial:
    """Least squares from power sums of x mapped to [-1, 1], since there may be millions of points."""
    if not len(x):
        return Polynomial([0.0])
    low, span = x.min(), np.ptp(x) or 1.0
    mapped, power = (x - low) * (2 / span) - 1, np.ones(len(x))
    sums = np.empty((2 * degree + 1, 2))
    for row in sums:
        row[:] = power.sum(), power @ y
        power *= mapped
    orders = np.arange(degree + 1)
    return Polynomial(
        np.linalg.lstsq(sums[orders[:, None] + orders, 0], sums[orders, 1])[0], (low, low + span)
    )


def falling(curve: Polynomial, x: Array) -> Array:
    """Evaluate the curve's running minimum at `x`, floored at 0, so that weights never rise with distance."""
    low, high = curve.domain
    x = np.clip(x, low, high)
    values = curve(x)
    for point in (low, *np.clip(curve.deriv().roots().real, low, high)):
        np.minimum(values, curve(point), out=values, where=x >= point)
    return np.maximum(values, 0)
