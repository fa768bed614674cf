"""Back-off n-gram models of any order, stored as a trie of sorted arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.text import fold

MARKERS = ("<s>", "</s>", "<unk>")
BEGIN, END, UNKNOWN = range(3)
"""The markers are the first three words of every model; one that it never predicts has weight -inf."""
BLOCK = 1 << 19
"""N-grams that are worked on at once, so that a large model needs little memory beside its own."""
_SENTENCES = 20_000


class Level(NamedTuple):
    """The N n-grams of one order. Weights are natural logs."""

    keys: Array
    """(N,) sorted int64: (position of the history in the level below) * len(words) + last word."""
    logp: Array
    backoff: Array


def blocks_of(keys: Array, size: int) -> Iterator[slice]:
    """A level's positions in blocks, none of which parts a history's n-grams. `size` counts the words."""
    start = 0
    while start < len(keys):
        last = keys[min(start + BLOCK, len(keys)) - 1]
        stop = int(keys.searchsorted((last // size + 1) * size))
        yield slice(start, stop)
        start = stop


def sums_by_history(history: Array, values: Array) -> Array:
    """For each n-gram of a block, the sum of the values of all that share its history."""
    local = history - history[0]
    return np.bincount(local, values)[local]


def positions_of(keys: Array, wanted: Array) -> Array:
    """The position of each wanted key among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1, np.int32)
    nearest = np.empty(len(wanted), np.int32)
    # In a table too large for the processor's cache, it pays to look keys up in order.
    order = np.argsort(wanted) if len(keys) > BLOCK and (wanted[1:] < wanted[:-1]).any() else slice(None)
    wanted = wanted[order]
    found = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    nearest[order] = np.where(keys[found] == wanted, found, -1)
    return nearest


def suffixes_of(keys: Array, below: Array, below_suffixes: Array, size: int) -> Array:
    """The position in the level below of each n-gram without its first word, or -1. Unigrams have 0."""
    suffixes = np.empty(len(keys), np.int32)
    for block in blocks_of(keys, size):
        history, word = np.divmod(keys[block], size)
        suffixes[block] = positions_of(below, below_suffixes[history].astype(np.int64) * size + word)
    return suffixes


class Perplexity(NamedTuple):
    value: float
    words: int
    unknown: int
    """The words that the model lacks."""


@dataclass(frozen=True, eq=False)
class Ngrams:
    """Every word is a unigram, and every n-gram's history is an n-gram too."""

    words: tuple[str, ...]
    levels: tuple[Level, ...]

    @property
    def order(self) -> int:
        return len(self.levels)

    def logp(self, word: str, history: Sequence[str] = ()) -> float:
        """ln P(word | history), oldest word first. An unknown word counts as <unk>."""
        row = [self._id(w) for w in (*history, word)][-self.order :]
        return float(self.logps(np.array([row]))[0])

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> float:
        """Per word and sentence end. Unknown words are left out of the mean unless the model has <unk>."""
        return self.measure(sentences).value

    def measure(self, sentences: Iterable[Sequence[str]]) -> Perplexity:
        """The perplexity, and what it was measured on."""
        total, scored, words, unknown, rest = 0.0, 0, 0, 0, iter(sentences)
        while batch := list(islice(rest, _SENTENCES)):
            rows = self._rows_of(batch)
            known = rows[:, -1] != UNKNOWN
            logps = self.logps(rows[known | np.isfinite(self.levels[0].logp[UNKNOWN])])
            total, scored = total + logps.sum(), scored + len(logps)
            words, unknown = words + len(rows) - len(batch), unknown + int((~known).sum())
        if not scored:
            raise ValueError("perplexity needs at least one sentence")
        return Perplexity(float(np.exp(-total / scored)), words, unknown)

    def word_logps(self, sentences: Iterable[Sequence[str]]) -> Array:
        """Of each word and sentence end in turn; -inf for an unknown word, whether or not there is <unk>."""
        rows = self._rows_of(sentences)
        return np.where(rows[:, -1] == UNKNOWN, -np.inf, self.logps(rows))

    def _rows_of(self, sentences: Iterable[Sequence[str]]) -> Array:
        """Each word and sentence end after its history. The text's own <s> and </s> are passed over."""
        padding, ids = [-1] * self.order, list[int]()
        for words in sentences:
            ids += *padding, BEGIN, *(i for i in map(self._id, words) if i > END), END
        rows = np.lib.stride_tricks.sliding_window_view(np.array(ids or padding), self.order)
        return rows[rows[:, -1] > BEGIN]

    def rows(self, length: int, positions: Array) -> Array:
        """(N, length) word ids of the n-grams at these positions of their level."""
        rows = np.empty((len(positions), length), np.int32)
        for k in reversed(range(length)):
            positions, rows[:, k] = np.divmod(self.levels[k].keys[positions], len(self.words))
        return rows

    def find(self, rows: Array) -> Array:
        """(N,) the position of each row of word ids in its level, or -1. The empty history is at 0."""
        found = rows[:, 0].astype(np.int64) if rows.shape[1] else np.zeros(len(rows), np.int64)
        for level, column in zip(self.levels[1:], rows.T[1:], strict=False):
            keys = np.where(column >= 0, found * len(self.words) + column, -1)
            found = positions_of(level.keys, keys).astype(np.int64)
        return found

    def backoffs(self, histories: Array) -> Array:
        """(N,) the back-off weight of each history; 0 for one that is not listed."""
        return _taken(self.levels[histories.shape[1] - 1].backoff, self.find(histories), 0.0)

    def logps(self, rows: Array) -> Array:
        """(N,) ln P(last word | the others) of each row of at most `order` word ids."""
        found = self.find(rows)
        logp = _taken(self.levels[rows.shape[1] - 1].logp, found, -np.inf)
        if rows.shape[1] > 1 and len(unlisted := rows[found < 0]):
            logp[found < 0] = self.backoffs(unlisted[:, :-1]) + self.logps(unlisted[:, 1:])
        return logp

    @cached_property
    def _ids(self) -> dict[str, int]:
        exact = {word: i for i, word in enumerate(self.words)}
        return {fold(word): i for word, i in exact.items()} | exact

    def _id(self, word: str) -> int:
        return self._ids.get(word if word in self._ids else fold(word), UNKNOWN)


def _taken(values: Array, positions: Array, missing: float) -> Array:
    return (
        np.where(positions >= 0, values[positions], missing)
        if len(values)
        else np.full(len(positions), missing)
    )
