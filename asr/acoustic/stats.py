"""Posteriors, and the additive statistics that every estimator solves from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from asr.acoustic.gmm import Gmm, lanes, score_block
from asr.acoustic.lanes import LANES, add, divide, load, multiply, splat, store, zero_below
from asr.arrays import Array
from asr.runtime.jit import bare_kernel

SMALLEST_SHARE = 1e-3
"""A Gaussian with less than this share of the best one's likelihood gets no posterior."""
_u: Any = np.uint64  # numba skips its check for negative indices when they are unsigned


class _Entries(NamedTuple):
    """The entries of `Posteriors`, as kernels take them."""

    frame: Array
    label: Array
    weight: Array


class Additive:
    """Base of dataclasses whose fields add up, such as the statistics of two shards."""

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]  # type: ignore[arg-type]
        return type(self)(**{name: getattr(self, name) + getattr(other, name) for name in names})


@dataclass(frozen=True, eq=False)
class Moments(Additive):
    """Weighted sums of frames for each of N classes, in float64."""

    counts: Array
    """(N,)."""
    sums: Array
    squares: Array
    """(N, D)."""
    log_likelihood: float = 0.0


@dataclass(frozen=True, eq=False)
class Posteriors:
    """A sparse matrix of frames by `size` classes (pdfs or Gaussians), as its entries in any order."""

    frame: Array
    index: Array
    weight: Array
    size: int
    log_likelihood: float = 0.0
    """Of the frames under their pdfs, weighted; set by `of_gaussians`."""

    def __post_init__(self) -> None:
        for name, dtype in (("frame", np.int32), ("index", np.int32), ("weight", np.float32)):
            object.__setattr__(self, name, np.require(getattr(self, name), dtype, ("C", "W")))
        if not self.frame.shape == self.index.shape == self.weight.shape:
            raise ValueError("the entries of the posteriors do not agree in number")

    @classmethod
    def of_labels(cls, labels: Array, size: int) -> "Posteriors":
        """Weight 1 on each frame's class. Frames labelled -1 are left out."""
        frame = np.flatnonzero(labels >= 0)
        return cls(frame, labels[frame], np.ones(len(frame), np.float32), size)

    @classmethod
    def join(cls, parts: Sequence["Posteriors"], starts: Sequence[int]) -> "Posteriors":
        """Concatenate the posteriors of several runs of frames, of which run i begins at frame starts[i]."""
        shifted = [
            (part.frame + start, part.index, part.weight) for part, start in zip(parts, starts, strict=True)
        ]
        frame, index, weight = map(np.concatenate, zip(*shifted, strict=True))
        return cls(frame, index, weight, parts[0].size)

    def scaled(self, factors: Array) -> "Posteriors":
        """Each entry times its factor, without those that become zero."""
        keep = np.flatnonzero(factors)
        weight = self.weight[keep] * factors[keep]
        return replace(self, frame=self.frame[keep], index=self.index[keep], weight=weight)

    def _check(self, n_frames: int) -> None:
        for values, limit in ((self.frame, n_frames), (self.index, self.size)):
            if len(values) and values.view(np.uint32).max() >= limit:
                raise ValueError("the posteriors name a frame or class that does not exist")

    def of_gaussians(self, gmm: Gmm, frames: Array) -> "Posteriors":
        """Gaussian-level posteriors: each pdf's weight split among its Gaussians, given frames (T, D)."""
        if self.size != gmm.n_pdfs:
            raise ValueError(f"the posteriors are over {self.size} pdfs; the model has {gmm.n_pdfs}")
        self._check(len(frames))
        per_pdf = np.bincount(self.index, minlength=self.size)
        room = int(per_pdf @ np.diff(gmm.offsets)) + 1
        out = _Entries(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32))
        entries = _Entries(self.frame, self.index, self.weight)
        order = np.cumsum(per_pdf) - per_pdf, np.empty(len(self.index), np.int32)
        buffers = lanes(gmm.dim), lanes(gmm.widest + 1), lanes(1), lanes(1), np.zeros(LANES, np.int32)
        n, total = _gaussian_posteriors(
            gmm.packed, gmm.offsets, gmm.checked(frames), entries, *order, *buffers, out
        )
        return Posteriors(out.frame[:n], out.label[:n], out.weight[:n], len(gmm.weights), total)

    def moments(self, frames: Array) -> Moments:
        """Zeroth, first and second-order statistics of frames (T, D) for each class.

        The frames may be other features than those that gave the posteriors, if their timing is the same.
        """
        self._check(len(frames))
        counts, (sums, squares) = np.zeros(self.size), np.zeros((2, self.size, frames.shape[1]))
        _add_moments(
            self.frame,
            self.index,
            self.weight,
            np.require(frames, np.float32, ("C", "W")),
            counts,
            sums,
            squares,
        )
        return Moments(counts, sums, squares, self.log_likelihood)

    def expect(self, table: Array, n_frames: int) -> Array:
        """(T, K): for each frame, the weighted sum of its classes' rows of `table`, (size, K)."""
        self._check(n_frames)
        if table.ndim != 2 or len(table) != self.size:
            raise ValueError(f"the table is {table.shape}; need ({self.size}, K)")
        out = np.zeros((n_frames, table.shape[1]))
        _add_rows(self.frame, self.index, self.weight, np.require(table, np.float64, ("C", "W")), out)
        return out


@bare_kernel
def _gaussian_posteriors(
    packed: Array,
    offsets: Array,
    frames: Array,
    entries: _Entries,
    cursor: Array,
    order: Array,
    block: Array,
    shares: Array,
    scores: Array,
    weights: Array,
    rows: Array,
    out: _Entries,
) -> tuple[int, float]:
    """Split each entry's weight among its pdf's Gaussians, into `out`.

    `cursor`, (P,), is where each pdf's entries begin once sorted; `order` to `rows` are scratch.
    Returns the number of entries written, and the weighted log-likelihood.
    """
    frame, pdf, weight = entries
    for entry in range(len(pdf)):  # a counting sort by pdf, so that each block of frames has one mixture
        order[cursor[pdf[entry]]] = entry
        cursor[pdf[entry]] += 1
    n, total, begin = 0, 0.0, 0
    for p in range(len(cursor)):
        first, size = offsets[p], offsets[p + 1] - offsets[p]
        for start in range(begin, cursor[p], LANES):
            used = min(LANES, cursor[p] - start)
            for lane in range(used):
                entry = _u(order[_u(start + lane)])
                rows[lane], weights[0, lane] = frame[entry], weight[entry]
            for d in range(len(block)):  # across the frames first, so that their cache misses overlap
                for lane in range(LANES):
                    block[d, lane] = frames[_u(rows[lane]), d]
            score_block(packed, first, first + size, block, shares, scores, np.int64(0))
            for lane in range(used):
                total += np.float64(weights[0, lane]) * scores[0, lane]
            mass, least = splat(0.0), splat(SMALLEST_SHARE)
            for k in range(size):
                mass = add(mass, zero_below(load(shares, k), least))
            scale = divide(load(weights, 0), mass)
            for k in range(size):
                store(shares, k, multiply(zero_below(load(shares, k), least), scale))
                for lane in range(used):
                    share, at = shares[k, lane], _u(n)
                    out.frame[at], out.label[at], out.weight[at] = rows[lane], first + k, share
                    n += share != 0
        begin = cursor[p]
    return n, total


@bare_kernel
def _add_moments(
    frame: Array, index: Array, weight: Array, frames: Array, counts: Array, sums: Array, squares: Array
) -> None:
    for entry in range(len(frame)):
        w, row = np.float64(weight[entry]), frames[frame[entry]]
        first, second = sums[index[entry]], squares[index[entry]]
        counts[index[entry]] += w
        for d in range(len(row)):
            weighted = w * row[d]
            first[d] += weighted
            second[d] += weighted * row[d]


@bare_kernel
def _add_rows(frame: Array, index: Array, weight: Array, table: Array, out: Array) -> None:
    for entry in range(len(frame)):
        w, row, target = np.float64(weight[entry]), table[index[entry]], out[frame[entry]]
        for d in range(len(row)):
            target[d] += w * row[d]
