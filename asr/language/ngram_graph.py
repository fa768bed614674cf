"""Turning an n-gram model into a back-off word graph."""

import numpy as np

from asr.arrays import Array, offsets_of, ranges
from asr.language.ngram import BEGIN, END, MARKERS, Ngrams
from asr.language.word_graph import WordGraph
from asr.text import fold


class NgramModel(Ngrams):
    """An n-gram model that can be searched."""

    def word_graph(self) -> WordGraph:
        """The model as a back-off graph over its real words."""
        return ngram_graph(self)


def ngram_graph(model: Ngrams) -> WordGraph:
    """The back-off acceptor (Kaldi's G) of an n-gram model.

    State 0 is the empty history. A longer history gets a state only if some n-gram continues it.
    """
    spellings, states = _Spellings(model), _States(model)
    arcs = [_arcs(model, states, spellings, length) for length in range(model.order)]
    source, word, target, logp = (np.concatenate(column) for column in zip(*arcs, strict=True))
    falls = [states.resolve(rows[:, 1:]) for rows in states.histories[1:]]
    backoff = np.concatenate([[-1], *(state for state, _ in falls)])
    own = np.concatenate([[0], *(model.backoffs(rows) for rows in states.histories[1:])])
    backoff_logp = own + np.concatenate([[0], *(paid for _, paid in falls)])
    closed = np.isneginf(backoff_logp)
    ends = [model.logps(np.column_stack([rows, np.full(len(rows), END)])) for rows in states.histories]
    return WordGraph(
        words=spellings.words,
        offsets=offsets_of(np.bincount(source, minlength=len(backoff))),
        word=word,
        target=target,
        logp=logp,
        backoff=np.where(closed, -1, backoff).astype(np.int32),
        backoff_logp=np.where(closed, 0, backoff_logp).astype(np.float32),
        final=np.concatenate(ends).astype(np.float32),
        starts=states.resolve(np.array([[BEGIN]]))[0],
    )


class _Spellings:
    """The graph's words: the model's real words that can occur, grouped by `fold`."""

    def __init__(self, model: Ngrams) -> None:
        size = len(model.words)
        possible = np.zeros(size, bool)
        for level in model.levels:
            possible[level.keys[np.isfinite(level.logp)] % size] = True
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
    """The histories that are states. Each list is indexed by the history's length."""

    def __init__(self, model: Ngrams) -> None:
        self.model = model
        self.histories = [np.empty((1, 0), np.int32)]
        self.number = [np.zeros(1, np.int32)]
        """The state of each n-gram of a level, or -1; a trailing -1 makes position -1 (not found) give -1."""
        for length in range(1, model.order):
            level, above = model.levels[length - 1 : length + 1]
            history, word = np.divmod(above.keys, len(model.words))
            wanted = np.zeros(len(level.keys), bool)
            wanted[history[np.isfinite(above.logp) & ((word >= len(MARKERS)) | (word == END))]] = True
            if length == 1:
                wanted[BEGIN] |= level.backoff[BEGIN] != 0  # no arc leads here to carry this weight
            positions = np.flatnonzero(wanted)
            rows = model.rows(length, positions)
            real = rows >= len(MARKERS)
            real[:, 0] |= rows[:, 0] == BEGIN
            reachable = real.all(axis=1)
            number = np.full(len(wanted) + 1, -1, np.int32)
            number[positions[reachable]] = sum(map(len, self.histories)) + np.arange(reachable.sum())
            self.number.append(number)
            self.histories.append(rows[reachable])

    def resolve(self, rows: Array) -> tuple[Array, Array]:
        """The state of each history's longest suffix that has one, and the back-offs paid to get there."""
        rows = rows[:, max(0, rows.shape[1] - self.model.order + 1) :]
        state = self.number[rows.shape[1]][self.model.find(rows)]
        paid = np.zeros(len(rows))
        if (stateless := state < 0).any():
            state[stateless], further = self.resolve(rows[stateless, 1:])
            paid[stateless] = self.model.backoffs(rows[stateless]) + further
        return state, paid


def _arcs(model: Ngrams, states: _States, spellings: _Spellings, length: int) -> tuple[Array, ...]:
    """Source, word, target and weight of the arcs that leave histories of one length, in graph order.

    An arc has the summed probability of its word's spellings, and leads where the likeliest one does.
    """
    level, size = model.levels[length], len(model.words)
    history, word = np.divmod(level.keys, size)
    word = spellings.group[word]
    usable = (states.number[length][history] >= 0) & (word >= 0) & np.isfinite(level.logp)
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
