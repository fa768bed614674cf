"""Energy-based segmentation: finding the pauses at which to cut a long recording."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from asr.arrays import Array

PER_SECOND = 100
"""Levels are measured this often, and the lengths below are counted in those steps."""
SHORTEST_PAUSE, SHORTEST, LONGEST = 30, 150, 2000
MARGIN = 50
_DEAD_DB = -94.0
"""Levels below this, the rounding noise of 16-bit audio, are digital padding and not recorded silence."""
_NEARBY = 300
_STILL_DB, _QUIET_DB, _QUIET_SHARE = 3.0, 5.0, 0.25


def levels_of(samples: Array, rate: int) -> Array:
    """The energy in dB of the pre-emphasised samples, for each whole 10 ms step."""
    edges = np.arange(len(samples) * PER_SECOND // rate + 1) * rate // PER_SECOND
    if len(edges) < 2:
        return np.zeros(0, np.float32)
    power = np.square(samples[1:] - np.float32(0.95) * samples[:-1])[: edges[-1]]
    return (10 * np.log10(np.add.reduceat(power, edges[:-1]) / np.diff(edges) + 1e-10)).astype(np.float32)


def cut_at_pauses(levels: Array, margin: int = MARGIN) -> list[tuple[int, int]]:
    """Cut a recording into (start, stop) segments of at most LONGEST steps, given its `levels_of`.

    Cuts fall in pauses, which are judged against the local noise floor. Only digital padding, and steady
    silence more than `margin` steps from any sound, are left out of the segments.
    """
    if not len(levels):
        return []
    brief, smooth = windows(levels, 2).mean(axis=1), windows(levels, 7).mean(axis=1)
    alive = levels > _DEAD_DB
    floor = windows(np.where(windows(alive, 7).all(axis=1), smooth, np.inf), _NEARBY).min(axis=1)
    floor, peak = np.where(floor < np.inf, floor, _DEAD_DB), windows(smooth, _NEARBY).max(axis=1)
    quiet = brief < floor + np.maximum(_QUIET_DB, _QUIET_SHARE * (peak - floor))
    spans = []
    for start, stop in _runs(windows(smooth > floor + _STILL_DB, margin).max(axis=1)):
        pauses = [(a, b) for a, b in _runs(quiet[start:stop]) if a > 0 and b < stop - start]
        cuts = [start + cut for cut in _cut_points(pauses, stop - start)]
        spans += [part for a, b in pairwise([start, *cuts, stop]) for part in _split_long(smooth, a, b)]
    inside = (start + np.flatnonzero(alive[start:stop]) for start, stop in spans)
    return [(int(steps[0]), int(steps[-1]) + 1) for steps in inside if len(steps)]


def windows(values: Array, reach: int) -> Array:
    """(N, 2 reach + 1) a sliding window centred on each value, reflected at the ends."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1)


def _runs(mask: Array) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _cut_points(pauses: list[tuple[int, int]], length: int) -> list[int]:
    """The middles of pauses, longest first, that leave no span shorter than SHORTEST."""
    free, cuts = np.zeros(length, bool), []
    free[SHORTEST:-SHORTEST] = True
    for start, stop in sorted(pauses, key=lambda pause: pause[0] - pause[1]):
        if stop - start >= SHORTEST_PAUSE and free[middle := (start + stop) // 2]:
            free[middle - SHORTEST : middle + SHORTEST] = False
            cuts.append(middle)
    return sorted(cuts)


def _split_long(smooth: Array, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Split a segment longer than LONGEST at its quietest points, for speech that has no pause."""
    while stop - start > LONGEST:
        first = start + LONGEST // 4
        cut = first + int(smooth[first : min(start + LONGEST, stop - LONGEST // 4)].argmin())
        yield start, cut
        start = cut
    yield start, stop
