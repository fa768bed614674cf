"""Estimating interpolated n-gram models from text.

Both smoothings take a discount d from each count c and give it to the shorter history h':

    P(w | h) = (c(h w) - d(h w)) / total(h) + spare(h) / total(h) * P(w | h')

Unigrams are interpolated with the uniform distribution, so every word of the vocabulary is possible.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError, suggest
from asr.language.ngram import BEGIN, END, MARKERS, UNKNOWN, Level
from asr.language.ngram_graph import NgramModel
from asr.text import fold, nfc

MAX_ORDER = 12
_FIXED_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])
_MIN_COUNT_OF_COUNTS = 5
_MIN_DISCOUNT = 0.1


class _Counts(NamedTuple):
    keys: Array
    """As in `Level`."""
    counts: Array
    suffix: Array
    """The position in the level below of each n-gram without its first word."""


def estimate_ngram(
    sentences: Iterable[Sequence[str]],
    *,
    order: int = 3,
    smoothing: Literal["kneser_ney", "witten_bell"] = "kneser_ney",
    vocabulary: Iterable[str] = (),
    max_words: int | None = None,
) -> NgramModel:
    """The model knows `vocabulary` and the text's `max_words` commonest words; others become <unk>."""
    if not 1 <= order <= MAX_ORDER:
        raise AsrError(f"the n-gram order must be from 1 to {MAX_ORDER}, not {order}")
    if smoothing not in (known := ("kneser_ney", "witten_bell")):
        raise AsrError(f"unknown smoothing '{smoothing}'; {suggest(smoothing, known)}")
    if max_words is not None and max_words < 1:
        raise AsrError(f"max_words must be at least 1, not {max_words}")
    words, tokens = _encode(sentences, vocabulary, max_words)
    tables = _count(tokens, len(words), order)
    predicted = np.arange(len(words)) != BEGIN
    predicted[UNKNOWN] = tables[0].counts[UNKNOWN] > 0
    lower = predicted / predicted.sum()
    levels: list[Level] = []
    for k, table in enumerate(tables):
        history, histories = table.keys // len(words), len(levels[-1].keys) if levels else 1
        if smoothing == "kneser_ney":
            counts = table.counts if k + 1 == order else _continuation_counts(table, tables[k + 1])
            discount = _discounts(counts)[np.minimum(counts, 3)]
        else:  # Witten-Bell: each distinct word adds one to the total, and that mass goes to the lower order.
            discount = np.minimum(table.counts, 1)
            counts = table.counts + discount
        total, spare = (np.bincount(history, weights, histories) for weights in (counts, discount))
        backoff = np.divide(spare, total, out=np.ones(histories), where=total > 0)
        lower = (counts - discount) / total[history] + backoff[history] * lower[table.suffix]
        if levels:
            levels[-1] = levels[-1]._replace(backoff=np.log(backoff))
        with np.errstate(divide="ignore"):
            levels.append(Level(table.keys, np.log(lower), np.zeros(len(lower))))
    return NgramModel(words, tuple(levels))


def _encode(
    sentences: Iterable[Sequence[str]], vocabulary: Iterable[str], max_words: int | None
) -> tuple[tuple[str, ...], Array]:
    """The model's words, each in its commonest spelling, and the text as their ids with <s> and </s>."""
    ids: dict[str, int] = defaultdict(count(len(MARKERS)).__next__)
    stream = array("i")
    for sentence in sentences:
        if isinstance(sentence, str):
            raise TypeError("each sentence must be a sequence of words; split it first")
        stream.extend((BEGIN, *map(ids.__getitem__, sentence), END))
    raw = np.asarray(stream)
    seen = dict(zip(ids, np.bincount(raw)[len(MARKERS) :].tolist(), strict=True))
    spelling: dict[str, str] = {}
    totals: dict[str, int] = defaultdict(int)
    for word in sorted(seen, key=lambda word: (-seen[word], word)):
        if (key := fold(word)) not in MARKERS:
            spelling.setdefault(key, word)
            totals[key] += seen[word]
    if not totals:
        raise AsrError("there are no words to estimate a language model from; give it some sentences")
    kept = set(sorted(totals, key=lambda key: (-totals[key], key))[:max_words])
    for word in vocabulary:
        spelling.setdefault(fold(word), word)
        kept.add(fold(word))
    keys = sorted(kept - set(MARKERS))
    # The text's own <s> and </s> get -1 and are dropped, since every sentence has been given them.
    number = {key: i for i, key in enumerate(keys, len(MARKERS))} | {MARKERS[BEGIN]: -1, MARKERS[END]: -1}
    tokens = np.array([BEGIN, END, UNKNOWN, *(number.get(fold(word), UNKNOWN) for word in ids)], np.int32)[
        raw
    ]
    return (*MARKERS, *(nfc(spelling[key]) for key in keys)), tokens[tokens >= 0]


def _count(tokens: Array, size: int, order: int) -> list[_Counts]:
    inside = tokens != BEGIN
    tables = [_Counts(np.arange(size), np.bincount(tokens[inside], minlength=size), np.arange(size))]
    ending = tokens.astype(np.int64)  # the n-gram that ends at each token, or -1
    for _ in range(1, order):
        ends = np.flatnonzero(inside[1:] & (ending[:-1] >= 0)) + 1
        keys, position, counts = np.unique(
            ending[ends - 1] * size + tokens[ends], return_inverse=True, return_counts=True
        )
        suffix = np.empty(len(keys), np.int64)
        suffix[position] = ending[ends]
        tables.append(_Counts(keys, counts, suffix))
        ending = np.full(len(tokens), -1, np.int64)
        ending[ends] = position
    return tables


def _continuation_counts(table: _Counts, above: _Counts) -> Array:
    """How many distinct words precede each n-gram. None can precede <s>, so those keep their counts."""
    preceded = np.bincount(above.suffix, minlength=len(table.keys))
    return np.where(preceded > 0, preceded, table.counts)


def _discounts(counts: Array) -> Array:
    """Modified Kneser-Ney discounts of the counts 0, 1, 2 and 3 or more (Chen and Goodman).

    With n_c n-grams seen c times, D_c = c - (c + 1) Y n_(c+1) / n_c and Y = n_1 / (n_1 + 2 n_2). That
    presumes a long tail of rare n-grams, so tiny or repetitive texts get fixed discounts.
    """
    n = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    if n.min() < _MIN_COUNT_OF_COUNTS:
        return _FIXED_DISCOUNTS
    c = np.arange(1, 4)
    discounts = c - (c + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.append(0, discounts) if discounts.min() >= _MIN_DISCOUNT else _FIXED_DISCOUNTS
