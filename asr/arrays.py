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
