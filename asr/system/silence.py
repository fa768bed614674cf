"""Telling speech, pauses and digital silence apart by the frames alone, before there is a model."""

import numpy as np

from asr.arrays import Array

QUIET = 0.3
"""Frames in this lowest share of an utterance's range of levels are taken for pauses."""


def repeats(frames: Array) -> Array:
    """(T,) which frames, or levels, equal the one before. That is the mark of digital silence."""
    same = np.zeros(len(frames), bool)
    same[1:] = (frames[1:] == frames[:-1]).all(axis=tuple(range(1, frames.ndim)))
    return same


def loud_frames(levels: Array) -> Array:
    """(T,) which of an utterance's frames are probably speech. Digital silence counts as one frame."""
    if not len(distinct := np.sort(levels[~repeats(levels)])):
        return np.zeros(0, bool)
    low, high = distinct[[len(distinct) // 20, -1 - len(distinct) // 20]]
    return levels > low + QUIET * (high - low)
