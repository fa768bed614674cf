"""Sufficient statistics of an affine transform W = [A b], for MLLR and fMLLR alike (Gales 1998).

With diagonal covariances the auxiliary function is a sum over the rows w_i of W, apart from the Jacobian
term, which only fMLLR has:

    Q(W) = count log|A| + sum_i (w_i k_i' - w_i G_i w_i' / 2)
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from asr.acoustic.stats import Additive
from asr.arrays import Array, Params
from asr.runtime.jit import bare_kernel

Structure = Literal["full", "diagonal"]
CHUNK = 128
"""Vectors in one float32 matrix product; few enough for their outer products to fit the CPU's cache."""


@dataclass(frozen=True, eq=False)
class RowStats(Additive):
    count: float
    linear: Array
    """(D, D+1) the k_i."""
    quadratic: Array
    """(D, D+1, D+1) the G_i."""

    @classmethod
    def of(cls, count: float, inputs: Array, precisions: Array, targets: Array) -> "RowStats":
        """G_i = sum_n precisions_ni z_n z_n' and k_i = sum_n targets_ni z_n, where z = [input; 1]."""
        size = inputs.shape[1] + 1
        extended = np.ones((size, len(inputs)), np.float32)
        extended[:-1] = inputs.T
        return cls(count, (extended @ targets).T, _weighted_outer_products(extended, precisions))

    @classmethod
    def from_params(cls, params: Params) -> "RowStats":
        return cls(1.0, params["linear"], params["quadratic"])

    def as_params(self) -> Params:
        """The statistics scaled to a count of one frame, for storing as a prior."""
        return {"linear": self.linear / self.count, "quadratic": self.quadratic / self.count}

    def __mul__(self, factor: float) -> "RowStats":
        return RowStats(factor * self.count, factor * self.linear, factor * self.quadratic)

    def through(self, square: Array) -> "RowStats":
        """The statistics after every extended input z is replaced by `square` @ z. `square` is (D+1, D+1)."""
        return RowStats(self.count, self.linear @ square.T, square @ self.quadratic @ square.T)

    def gradient(self, matrix: Array) -> Array:
        """(D, D+1) the gradient of Q at W = `matrix`, without the Jacobian term."""
        return self.linear - (self.quadratic @ matrix[:, :, None])[:, :, 0]

    def solve(self, right: Array, free: Array) -> Array:
        """G_i^-1 right_i, (D, D+1, K), within the columns where free[i] is true, and zero elsewhere."""
        within = np.where(free[:, :, None] & free[:, None, :], self.quadratic, np.eye(free.shape[1]))
        return np.linalg.solve(within, right * free[:, :, None])


def further_prior(frames: float, ample: float) -> float:
    """Extra frames of prior for a speaker with fewer than `ample` frames of adaptation data.

    Short speech covers few phones, so it supports a transform less than its frame count suggests.
    """
    return 400 * max(ample / max(frames, 1) - 1, 0)


def identity(dim: int) -> Array:
    return np.eye(dim, dim + 1)


def squared(matrix: Array) -> Array:
    """[A b; 0 1], so that transforms compose and invert as matrices."""
    return np.vstack([matrix, np.eye(len(matrix) + 1)[-1]])


def free_entries(dim: int, structure: Structure) -> Array:
    """(D, D+1) which entries of [A b] are estimated."""
    free = (identity(dim) > 0) | (structure == "full")
    free[:, -1] = True
    return free


def _weighted_outer_products(columns: Array, weights: Array) -> Array:
    """(D, Z, Z) sum_n weights[n, i] z_n z_n', for `columns` z_n, (Z, N), and `weights`, (N, D).

    Only the upper triangles are computed, packed so that a chunk takes one matrix product.
    """
    size, total = columns.shape
    place, weights = _packed_places(size), weights.astype(np.float32, copy=False)
    packed = np.zeros((size * (size + 1) // 2, weights.shape[1]))
    pairs = np.empty((len(packed), CHUNK), np.float32)
    for first in range(0, total, CHUNK):
        count = min(CHUNK, total - first)
        _multiply_pairs(columns, first, count, pairs)
        packed += pairs[:, :count] @ weights[first : first + count]
    return np.ascontiguousarray(packed.T).take(place, axis=1)


@lru_cache(8)
def _packed_places(size: int) -> Array:
    upper, place = np.triu_indices(size), np.empty((size, size), np.int64)
    place[upper] = place.T[upper] = np.arange(len(upper[0]))
    return place


@bare_kernel
def _multiply_pairs(columns: Array, first: int, count: int, pairs: Array) -> None:
    row = 0
    for i in range(len(columns)):
        for j in range(i, len(columns)):
            one, other, out = columns[i, first:], columns[j, first:], pairs[row]
            for t in range(count):
                out[t] = one[t] * other[t]
            row += 1
