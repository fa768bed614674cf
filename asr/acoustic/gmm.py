"""Diagonal Gaussian mixtures, and the kernel that scores them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.acoustic.lanes import LANES, add, exp2, fma, load, log2, maximum, multiply, splat, store, subtract
from asr.arrays import Array, owners
from asr.runtime.jit import bare_kernel, inner_kernel

_LN2 = math.log(2)


@dataclass(frozen=True, eq=False)
class Gmm:
    """P mixtures (pdfs) of G Gaussians in all. A codebook is the case P = 1."""

    offsets: Array
    """(P+1,) pdf p owns the Gaussians offsets[p]:offsets[p+1], at least one."""
    weights: Array
    """(G,) summing to 1 in each pdf. An adapter may fold a Jacobian into them."""
    means: Array
    variances: Array
    """(G, D)."""
    counts: Array
    """(G,) frames that each Gaussian was trained on."""

    def __post_init__(self) -> None:
        sizes = np.diff(self.offsets)
        if not (
            self.offsets.dtype == np.int64
            and self.offsets.ndim == 1
            and len(sizes)
            and self.offsets[0] == 0
            and sizes.min() >= 1
            and self.means.ndim == 2
            and self.means.shape == self.variances.shape
            and self.weights.shape == self.counts.shape == (self.offsets[-1],) == self.means.shape[:1]
        ):
            raise ValueError("the arrays of the Gaussian mixtures do not agree in shape")

    @classmethod
    def single(cls, means: Array, variances: Array, counts: Array | None = None) -> "Gmm":
        """One Gaussian for each pdf."""
        ones = np.ones(len(means))
        return cls(np.arange(len(means) + 1), ones, means, variances, ones if counts is None else counts)

    @property
    def n_pdfs(self) -> int:
        return len(self.offsets) - 1

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @cached_property
    def pdf(self) -> Array:
        """(G,) the pdf that each Gaussian belongs to."""
        return owners(self.offsets)

    @cached_property
    def widest(self) -> int:
        return int(np.diff(self.offsets).max())

    @cached_property
    def packed(self) -> Array:
        """(G, 2D+1) rows [a, b, c] such that log2(weight N(x)) = c - sum((a x + b)^2)."""
        scale = np.sqrt(0.5 / _LN2 / self.variances, dtype=np.float32)
        packed = np.empty((len(scale), 2 * self.dim + 1), np.float32)
        packed[:, : self.dim] = scale
        packed[:, self.dim : -1] = -scale * self.means
        normaliser = np.log2(scale).sum(axis=1) + 0.5 * self.dim * math.log2(_LN2 / math.pi)
        packed[:, -1] = np.log2(np.maximum(self.weights, 1e-300)) + normaliser
        if not np.isfinite(packed).all():
            raise ValueError(
                "the Gaussians have parameters that are not finite, or variances that are not positive"
            )
        return packed

    def checked(self, frames: Array) -> Array:
        """The frames as contiguous float32 for kernels. Raises ValueError unless they are (T, D)."""
        if frames.ndim != 2 or frames.shape[1] != self.dim:
            raise ValueError(f"frames are {frames.shape}; the model needs (T, {self.dim})")
        return np.require(frames, np.float32, ("C", "W"))

    def log_likelihoods(self, frames: Array) -> Array:
        """(T, P) log-likelihoods of frames (T, D) under every pdf. A search scores only those it reaches."""
        out = np.empty((len(frames), self.n_pdfs), np.float32)
        buffers = lanes(self.dim), lanes(self.widest + 1), lanes(1)
        _score_all(self.packed, self.offsets, self.checked(frames), *buffers, out)
        return out


def lanes(rows: int) -> Array:
    """Zeroed (rows, LANES) scratch space, each row on a cache line of its own."""
    raw = np.zeros((rows + 1) * LANES, np.float32)
    skip = -raw.ctypes.data % 64 // 4
    return raw[skip : skip + rows * LANES].reshape(rows, LANES)


@inner_kernel
def load_block(frames: Array, start: int, stop: int, block: Array) -> None:
    """Transpose up to LANES frames into `block`, (D, LANES)."""
    for lane in range(min(LANES, stop - start)):
        for d in range(frames.shape[1]):
            block[d, lane] = frames[start + lane, d]


@inner_kernel
def score_block(
    packed: Array, first: int, stop: int, block: Array, shares: Array, out: Array, row: int
) -> None:
    """Set out[row] to the log-likelihoods of LANES frames under the mixture of Gaussians first:stop.

    Leaves in shares[k] the likelihood under the k-th Gaussian, relative to the best one's.
    """
    dim = block.shape[0]
    best = splat(-np.inf)
    for g in range(first, stop, 2):  # two at a time fill the processor's multiply-add pipelines
        one, two = packed[g], packed[min(g + 1, stop - 1)]
        scale_one, shift_one, scale_two, shift_two = one[:dim], one[dim:], two[:dim], two[dim:]
        a = b = splat(0.0)
        for d in range(dim):
            x = load(block, d)
            u = fma(x, splat(scale_one[d]), splat(shift_one[d]))
            v = fma(x, splat(scale_two[d]), splat(shift_two[d]))
            a, b = fma(u, u, a), fma(v, v, b)
        a, b = subtract(splat(shift_one[dim]), a), subtract(splat(shift_two[dim]), b)
        store(shares, g - first, a)
        store(shares, g - first + 1, b)
        best = maximum(best, maximum(a, b))
    total = splat(0.0)
    for k in range(stop - first):
        share = exp2(subtract(load(shares, k), best))
        store(shares, k, share)
        total = add(total, share)
    store(out, row, multiply(add(best, log2(total)), splat(_LN2)))


@bare_kernel
def _score_all(
    packed: Array, offsets: Array, frames: Array, block: Array, shares: Array, scores: Array, out: Array
) -> None:
    for start in range(0, len(frames), LANES):
        load_block(frames, start, len(frames), block)
        for pdf in range(len(offsets) - 1):
            score_block(packed, offsets[pdf], offsets[pdf + 1], block, shares, scores, np.int64(0))
            for lane in range(min(LANES, len(frames) - start)):
                out[start + lane, pdf] = scores[0, lane]
