"""Turning an n-gram model into a back-off word graph."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from asr.arrays import Array, offsets_of, ranges
from asr.language.ngram import BEGIN, END, MARKERS, Ngrams, blocks_of
from asr.language.pruning import prune
from asr.language.word_graph import WordGraph
from asr.runtime.progress import track
from asr.text import fold

log = logging.getLogger(__name__)

SEARCHED_NGRAMS, SEARCHED_WORDS = 1_000_000, 200_000
"""The most that a decoding graph is built from. The n-grams are those beside the unigrams."""


class NgramModel(Ngrams):
    """An n-gram model that can be searched."""

    def word_graph(self) -> WordGraph:
        """The model as a back-off graph over its real words. A large one has a pruned copy for the search."""
        if (small := self.searchable()) is self:
            return ngram_graph(self)
        pruned, whole = ngram_graph(small), ngram_graph(self)
        sizes = (f"{len(graph.word):,} n-grams of {len(graph.words):,} words" for graph in (pruned, whole))
        log.info(
            "The search uses a pruned language model, %s; the whole one, %s, rescores its lattices", *sizes
        )
        return replace(whole, pruned=pruned)

    def searchable(self) -> "NgramModel":
        """Itself, or a pruned copy if it is too large for a decoding graph."""
        longer = sum(len(level.keys) for level in self.levels[1:])
        if longer <= SEARCHED_NGRAMS and len(self.words) - len(MARKERS) <= SEARCHED_WORDS:
            return self
        return NgramModel(self.words, prune(self, SEARCHED_NGRAMS, SEARCHED_WORDS))

    def pruned(self, ngrams: int) -> "NgramModel":
        """With all its words, and at most this many longer n-grams, chosen by relative entropy."""
        return NgramModel(self.words, prune(self, ngrams))


def ngram_graph(model: Ngrams) -> WordGraph:
    """The back-off acceptor (Kaldi's G) of a whole n-gram model.

    State 0 is the empty history. A longer history gets a state only if some n-gram continues it.
    """
    spellings, states = _Spellings(model), _States(model)
    most, filled = sum(len(level.keys) for level in model.levels), 0
    word, target, logp = (np.empty(most, dtype) for dtype in (np.int32, np.int32, np.float32))
    offsets = np.zeros(states.count + 1, np.int64)
    for length, block in track(list(_blocks(model, model.order)), "Preparing the language model"):
        source, *columns = _arcs(model, states, spellings, length - 1, block)
        span = slice(filled, filled := filled + len(source))
        word[span], target[span], logp[span] = columns
        np.add.at(offsets, source + 1, 1)
    backoff = np.full(states.count, -1, np.int32)
    backoff_logp, final = np.zeros((2, states.count), np.float32)
    final[0] = model.levels[0].logp[END]
    for length, block in _blocks(model, model.order - 1):
        positions = block.start + np.flatnonzero(states.number[length][block] >= 0)
        own, rows = states.number[length][positions], model.rows(length, positions)
        shorter, paid = states.resolve(rows[:, 1:])
        paid += model.levels[length - 1].backoff[positions]
        backoff[own], backoff_logp[own] = (
            np.where(paid > -np.inf, shorter, -1),
            np.where(paid > -np.inf, paid, 0),
        )
        final[own] = model.logps(np.column_stack([rows, np.full(len(rows), END)]))
    arcs = np.cumsum(offsets, out=offsets), word[:filled], target[:filled], logp[:filled]
    return WordGraph(
        spellings.words, *arcs, backoff, backoff_logp, final, states.resolve(np.array([[BEGIN]]))[0]
    )


def _blocks(model: Ngrams, longest: int) -> Iterator[tuple[int, slice]]:
    for length, level in enumerate(model.levels[:longest], 1):
        for block in blocks_of(level.keys, len(model.words)):
            yield length, block


class _Spellings:
    """The graph's words: the model's real words that can occur, grouped by `fold`."""

    def __init__(self, model: Ngrams) -> None:
        size = len(model.words)
        possible = np.zeros(size, bool)
        for length, block in _blocks(model, model.order):
            level = model.levels[length - 1]
            possible[level.keys[block][np.isfinite(level.logp[block])] % size] = True
        possible[: len(MARKERS)] = False
        groups: dict[str, list[int]] = {}
        for i in np.flatnonzero(possible).tolist():
            groups.setdefault(fold(model.words[i]), []).append(i)
        unigram = model.levels[0].logp
        self.words = tuple(model.words[max(ids, key=unigram.__getitem__)] for ids in groups.values())
        self.sizes = np.array([len(ids) for ids in groups.values()], np.int64)
        self.members = np.array([i for ids in groups.values() for i in ids], np.int32)
        self.group = np.full(size, -1)
        self.group[self.members] = np.repeat(np.arange(len(groups)), self.sizes)


class _States:
    """The histories that are states."""

    def __init__(self, model: Ngrams) -> None:
        self.model, self.count, size = model, 1, len(model.words)
        self.number = [np.zeros(1, np.int32)]
        """By length, the state of each n-gram, or -1; a trailing -1 makes position -1 (not found) give -1."""
        real = np.arange(size) >= len(MARKERS)
        reachable = real | (np.arange(size) == BEGIN)
        for length in range(1, model.order):
            level, above = model.levels[length - 1 : length + 1]
            wanted, onward = np.zeros(len(level.keys), bool), np.empty(len(above.keys), bool)
            for block in blocks_of(above.keys, size):
                history, word = np.divmod(above.keys[block], size)
                wanted[history[np.isfinite(above.logp[block]) & (real[word] | (word == END))]] = True
                onward[block] = reachable[history] & real[word]
            if length == 1:
                wanted[BEGIN] |= level.backoff[BEGIN] != 0  # no arc leads here to carry this weight
            wanted, reachable = wanted & reachable, onward
            number = np.full(len(wanted) + 1, -1, np.int32)
            number[:-1][wanted] = np.arange(self.count, self.count + wanted.sum(), dtype=np.int32)
            self.number.append(number)
            self.count += int(wanted.sum())

    def resolve(self, rows: Array) -> tuple[Array, Array]:
        """The state of each history's longest suffix that has one, and the back-offs paid to get there."""
        rows = rows[:, max(0, rows.shape[1] - self.model.order + 1) :]
        state = self.number[rows.shape[1]][self.model.find(rows)]
        paid = np.zeros(len(rows))
        if (stateless := state < 0).any():
            state[stateless], further = self.resolve(rows[stateless, 1:])
            paid[stateless] = self.model.backoffs(rows[stateless]) + further
        return state, paid


def _arcs(
    model: Ngrams, states: _States, spellings: _Spellings, length: int, block: slice
) -> tuple[Array, ...]:
    """Source, word, target and weight of a block of arcs from histories of one length, in graph order.

    An arc has the summed probability of its word's spellings, and leads where the likeliest one does.
    """
    level, size = model.levels[length], len(model.words)
    history, word = np.divmod(level.keys[block], size)
    word = spellings.group[word]
    usable = (states.number[length][history] >= 0) & (word >= 0) & np.isfinite(level.logp[block])
    pairs = np.sort(history[usable] * size + word[usable])
    history, word = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], size)
    sizes = spellings.sizes[word]
    members = spellings.members[ranges(offsets_of(spellings.sizes)[word], sizes)]
    rows = np.column_stack([model.rows(length, np.repeat(history, sizes)), members])
    logps, firsts = model.logps(rows), offsets_of(sizes)[:-1]
    best = np.flatnonzero(logps == np.repeat(np.maximum.reduceat(logps, firsts), sizes))
    target, paid = states.resolve(rows[best[best.searchsorted(firsts)]])
    logp = (np.logaddexp.reduceat(logps, firsts) + paid).astype(np.float32)
    columns = states.number[length][history], word.astype(np.int32), target, logp
    return tuple(column[np.isfinite(logp)] for column in columns)
