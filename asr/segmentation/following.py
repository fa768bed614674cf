"""Following a transcript of any length through its recording, a block at a time, in linear time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from asr.acoustic.tying import Tying
from asr.arrays import Array, ranges
from asr.search.lenient import PASSED, Chain, Match, Penalties, calibrated, match

BLOCK, UNSETTLED = 3000, 600
"""Frames that are searched at once, and those at their end that are searched again with the next block."""
WINDOW = 4000
"""States of the transcript that a block is searched for: about three times as many as it can hold."""
SURE = 60.0
"""The gain that makes a run of words an anchor. It takes about two seconds of speech that fits."""
SCANS, WINDOWS_PER_BLOCK = 16, 2
"""A lost search may look through the whole text this often, and through this many more windows a block."""
FEW_WORDS, WORD_FRAMES = 3, 60


def follow(
    costs: Iterable[Array], chain: Chain, unjudged: Array, tying: Tying, penalties: Penalties
) -> Match:
    """The owner of every frame, given `state_costs` in pieces of any size.

    Each block is searched for the text that follows the last anchor. A block that has no anchor there is
    looked for in the rest of the text, nearest first, and also backwards in case that anchor was false.
    `unjudged` marks the words whose pronunciations are missing or guessed.
    """
    follower, pieces = _Follower(chain, penalties, SCANS * (1 + len(chain.states) // WINDOW)), iter(costs)
    waiting, done = np.zeros((0, tying.roots[-1]), np.float32), [Match(np.zeros(0, np.int32), np.zeros(0))]
    while True:
        while len(waiting) <= BLOCK and (piece := next(pieces, None)) is not None:
            waiting = np.concatenate([waiting, piece])
        if not len(waiting):
            found = _in_order(Match(*map(np.concatenate, zip(*done, strict=True))))
            return _unless_by_chance(_with_unjudged(found, unjudged))
        block = calibrated(waiting[:BLOCK], tying, follower.window(follower.word), penalties)
        done.append(follower.advance(block, last=len(waiting) <= BLOCK))
        waiting = waiting[len(done[-1].owner) :]


def word_spans(owner: Array) -> tuple[Array, Array, Array]:
    """The words that own frames, in time order, with each one's first frame and the frame after its last."""
    edges = np.flatnonzero(np.diff(owner, prepend=PASSED - 1, append=PASSED - 1))
    start, stop = edges[:-1], edges[1:]
    is_word = owner[start] >= 0
    return owner[start[is_word]], start[is_word], stop[is_word]


def runs(found: Match) -> tuple[Array, Array]:
    """For each of `word_spans`, the number and the gain of its run: words with no fault between them."""
    word, start, stop = word_spans(found.owner)
    passed, gained = (np.append(0, np.cumsum(column)) for column in (found.owner == PASSED, found.gain))
    run = np.cumsum((np.diff(word, prepend=-2) != 1) | (np.diff(passed[start], prepend=0) > 0)) - 1
    return run, np.bincount(run, gained[stop] - gained[start])[run]


@dataclass
class _Follower:
    chain: Chain
    penalties: Penalties
    credit: int
    """How many more windows may be searched for lost blocks."""
    word: int = 0
    """The next that is expected."""

    def window(self, first: int) -> Chain:
        offsets = self.chain.offsets
        return self.chain.part(first, int(np.searchsorted(offsets, offsets[first] + WINDOW)))

    def advance(self, block: Array, last: bool) -> Match:
        """The settled beginning of the block."""
        self.credit += WINDOWS_PER_BLOCK
        found = self._search(block, self.word, last)
        if runs(found)[1].max(initial=0) < SURE:
            found = self._scan(block, last) or found
        if last:
            return found
        (word, _, stop), limit = word_spans(found.owner), BLOCK - UNSETTLED
        anchors = np.flatnonzero((runs(found)[1] >= SURE) & (stop <= limit))
        if len(anchors):
            self.word, end = int(word[anchors[-1]]) + 1, int(stop[anchors[-1]])
            if end >= UNSETTLED:
                return Match(found.owner[:end], found.gain[:end])
        # What is placed here is unsure, so the same words are still looked for in the next block.
        end = int(stop[stop <= limit].max(initial=0))
        end = end if end >= limit - UNSETTLED else limit
        return Match(found.owner[:end], found.gain[:end])

    def _search(self, block: Array, first: int, last: bool) -> Match:
        window = self.window(first)
        ends = last and first + len(window) == len(self.chain)
        owner, gain = match(block, window, self.penalties, open_end=not ends)
        return Match(np.where(owner >= 0, owner + first, owner), gain)

    def _scan(self, block: Array, last: bool) -> Match | None:
        for first in self._elsewhere():
            if self.credit <= 0:
                break
            self.credit -= 1
            found = self._search(block, first, last)
            if (gain := runs(found)[1]).max(initial=0) >= 2 * SURE:
                anchor = self.chain.offsets[word_spans(found.owner)[0][gain.argmax()]]
                first = int(np.searchsorted(self.chain.offsets, anchor - WINDOW // 2))
                return self._search(block, max(first, self.word) if anchor >= self._place else first, last)
        return None

    @property
    def _place(self) -> int:
        return int(self.chain.offsets[self.word])

    def _elsewhere(self) -> Iterator[int]:
        """The first words of overlapping windows. Those behind count as four times as far."""
        step, offsets = 3 * WINDOW // 4, self.chain.offsets
        ahead = np.arange(step, offsets[-1] - self._place - WINDOW + step, step)
        behind = np.arange(step, self._place + step, step)
        order = np.argsort(np.append(ahead, 4 * behind), kind="stable")
        yield from np.searchsorted(offsets, self._place + np.append(ahead, -behind)[order]).tolist()


def _in_order(found: Match) -> Match:
    """Keep the longest sequence of words that follows the text, and pass over the frames of the others."""
    word = word_spans(found.owner)[0]
    tails, ends, previous = list[int](), list[int](), list[int]()
    for i, w in enumerate(word.tolist()):
        length = bisect_left(tails, w)
        previous.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [w], [i]
    dropped, i = np.ones(len(word), bool), ends[-1] if ends else -1
    while i >= 0:
        dropped[i], i = False, previous[i]
    return _without(found, dropped)


def _with_unjudged(found: Match, unjudged: Array) -> Match:
    """Put back a few skipped words if one of them, or one beside them, is unjudged."""
    word, start, stop = word_spans(found.owner)
    if not len(word):
        return found
    first, last = np.append(0, word + 1), np.append(word, len(unjudged))
    # Each gap may take half of the words beside it, in case they have absorbed its speech.
    middle = (start + stop) // 2
    since, until = np.append(0, middle + 1), np.append(middle, len(found.owner))
    opens, closes = np.append(start[0], stop), np.append(start, len(found.owner))
    for i in np.flatnonzero((last > first) & (last - first <= FEW_WORDS)).tolist():
        count = last[i] - first[i]
        if unjudged[max(first[i] - 1, 0) : last[i] + 1].any():
            a = max(since[i], opens[i] - count * (1 if i else WORD_FRAMES))
            b = min(until[i], closes[i] + count, opens[i] + count * WORD_FRAMES)
            found.owner[a:b], found.gain[a:b] = first[i] + np.arange(b - a) * count // max(b - a, 1), 0
    return found


def _unless_by_chance(found: Match) -> Match:
    """Some words of any text fit somewhere. If most speech is passed over, only anchors are believed."""
    if np.count_nonzero(found.owner == PASSED) <= np.count_nonzero(found.owner >= 0):
        return found
    return _without(found, runs(found)[1] < SURE)


def _without(found: Match, dropped: Array) -> Match:
    """With the frames of some of the `word_spans` passed over."""
    _, start, stop = word_spans(found.owner)
    frames = ranges(start[dropped], (stop - start)[dropped])
    found.owner[frames], found.gain[frames] = PASSED, 0
    return found
