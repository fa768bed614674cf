"""Back-off n-gram models of any order, stored as a trie of sorted arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.text import fold

MARKERS = ("<s>", "</s>", "<unk>")
BEGIN, END, UNKNOWN = range(3)
"""The markers are the first three words of every model; one that it never predicts has weight -inf."""


class Level(NamedTuple):
    """The N n-grams of one order. Weights are natural logs."""

    keys: Array
    """(N,) sorted int64: (position of the history in the level below) * len(words) + last word."""
    logp: Array
    backoff: Array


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
        padding = [-1] * (self.order - 1)
        ids = [i for words in sentences for i in (*padding, BEGIN, *map(self._id, words), END)]
        if not ids:
            raise ValueError("perplexity needs at least one sentence")
        rows = np.lib.stride_tricks.sliding_window_view(np.array(ids), self.order)
        last = rows[:, -1]
        scored = (last > BEGIN) & ((last != UNKNOWN) | np.isfinite(self.levels[0].logp[UNKNOWN]))
        return float(np.exp(-self.logps(rows[scored]).mean()))

    def rows(self, length: int, positions: Array) -> Array:
        """(N, length) word ids of the n-grams at these positions of their level."""
        rows = np.empty((len(positions), length), np.int32)
        for k in reversed(range(length)):
            positions, rows[:, k] = np.divmod(self.levels[k].keys[positions], len(self.words))
        return rows

    def find(self, rows: Array) -> Array:
        """(N,) the position of each row of word ids in its level, or -1. The empty history is at 0."""
        found = np.zeros(len(rows), np.int64)
        for level, column in zip(self.levels, rows.T, strict=False):
            if not len(level.keys):
                return np.full(len(rows), -1)
            keys = found * len(self.words) + column
            nearest = np.minimum(level.keys.searchsorted(keys), len(level.keys) - 1)
            found = np.where((level.keys[nearest] == keys) & (column >= 0), nearest, -1)
        return found

    def backoffs(self, histories: Array) -> Array:
        """(N,) the back-off weight of each history; 0 for one that is not listed."""
        return np.append(self.levels[histories.shape[1] - 1].backoff, 0)[self.find(histories)]

    def logps(self, rows: Array) -> Array:
        """(N,) ln P(last word | the others) of each row of at most `order` word ids."""
        found = self.find(rows)
        logp = np.append(self.levels[rows.shape[1] - 1].logp, -np.inf)[found]
        if rows.shape[1] > 1 and len(unlisted := rows[found < 0]):
            logp[found < 0] = self.backoffs(unlisted[:, :-1]) + self.logps(unlisted[:, 1:])
        return logp

    @cached_property
    def _ids(self) -> dict[str, int]:
        exact = {word: i for i, word in enumerate(self.words)}
        return {fold(word): i for word, i in exact.items()} | exact

    def _id(self, word: str) -> int:
        return self._ids.get(word if word in self._ids else fold(word), UNKNOWN)
