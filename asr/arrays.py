"""Array aliases, and helpers for ragged arrays stored flat.

Axes in docstrings: T frames, D dimensions, G Gaussians, P pdfs (tied states), U utterances.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Params = Mapping[str, Array]
"""What a stage has learnt: named arrays, which is all that a model file can hold."""


def offsets_of(sizes: Sequence[int] | Array) -> Array:
    """(N+1,) boundaries of N consecutive runs with these sizes."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def owners(offsets: Array) -> Array:
    """The run that each element belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Array, sizes: Array) -> Array:
    """The concatenation of arange(start, start + size) over all runs."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def expect(array: Array, *shape: int | None) -> tuple[int, ...]:
    """The shape of an array of finite floats. Raises ValueError unless it is `shape`; None is any size."""
    if array.dtype.kind != "f" or not np.isfinite(array).all() or not _has_shape(array, shape):
        raise ValueError(f"an array of {array.dtype} {array.shape} should be of floats {shape}")
    return array.shape


def expect_indices(array: Array, size: int, low: int, high: int) -> None:
    """Raise ValueError unless the array is `size` integers, each at least `low` and below `high`."""
    if array.dtype.kind != "i" or array.shape != (size,) or not ((low <= array) & (array < high)).all():
        raise ValueError(f"an array should be {size} integers from {low} to {high - 1}")


def _has_shape(array: Array, shape: Sequence[int | None]) -> bool:
    return array.ndim == len(shape) and all(
        n in (None, own) for n, own in zip(shape, array.shape, strict=True)
    )
