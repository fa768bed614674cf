"""Estimating interpolated n-gram models from text.

Both smoothings take a discount d from each count c and give it to the shorter history h':

    P(w | h) = (c(h w) - d(h w)) / total(h) + spare(h) / total(h) * P(w | h')

Unigrams are interpolated with the uniform distribution, so every word of the vocabulary is possible.
An n-gram that was too rare to keep gives its whole count to the shorter history.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError, suggest
from asr.language.counting import Counts, count_ngrams
from asr.language.ngram import BEGIN, UNKNOWN, Level, blocks_of, sums_by_history
from asr.language.ngram_graph import NgramModel

MAX_ORDER = 12
_FIXED_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])
_MIN_COUNT_OF_COUNTS = 5
_MIN_DISCOUNT = 0.1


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
    words, tables = count_ngrams(sentences, order, vocabulary, max_words)
    size = len(words)
    predicted = np.arange(size) != BEGIN
    predicted[UNKNOWN] = tables[0].counts[UNKNOWN] > 0
    levels: list[Level] = []
    lower, histories = np.empty(0), np.empty(0)
    while tables:
        table = tables.pop(0)
        counts = (
            _continuation_counts(table, tables[0]) if tables and smoothing == "kneser_ney" else table.counts
        )
        counts = counts if levels else counts * predicted
        discounts = _discounts(counts, table.left_out)
        chance = np.empty(len(counts))
        for block in blocks_of(table.keys, size):
            history, own = table.keys[block] // size, counts[block]
            if smoothing == "kneser_ney":
                discount = discounts[np.minimum(own, 3)]
            else:  # Witten-Bell: each distinct word adds one to the total, which goes to the lower order.
                discount = np.minimum(own, 1)
                own = own + discount
            lost = histories[history] - sums_by_history(history, table.counts[block]) if table.cutoff else 0
            total, spare = (sums_by_history(history, values) + lost for values in (own, discount))
            shorter = lower[table.suffix[block]] if levels else predicted / predicted.sum()
            chance[block] = (own - discount) / total + spare / total * shorter
            if levels:
                levels[-1].backoff[history] = np.log(spare / total)
        lower, histories = chance, table.counts
        levels.append(Level(table.keys, chance, np.zeros(len(chance))))
        del table, counts
    with np.errstate(divide="ignore"):
        for level in levels:
            np.log(level.logp, out=level.logp)
    return NgramModel(words, tuple(levels))


def _continuation_counts(table: Counts, above: Counts) -> Array:
    """How many distinct words precede each n-gram.

    Occurrences that no listed n-gram extends count one each: those after a rare word, and those of <s>.
    """
    counts = table.counts.copy()
    np.subtract.at(counts, above.suffix, above.counts - 1)
    return counts


def _discounts(counts: Array, singletons: int) -> Array:
    """Modified Kneser-Ney discounts of the counts 0, 1, 2 and 3 or more (Chen and Goodman).

    With n_c n-grams seen c times, D_c = c - (c + 1) Y n_(c+1) / n_c and Y = n_1 / (n_1 + 2 n_2). That
    presumes a long tail of rare n-grams, so tiny or repetitive texts get fixed discounts. `singletons` are
    further n-grams, which were left out.
    """
    n = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    n[0] += singletons
    if n.min() < _MIN_COUNT_OF_COUNTS:
        return _FIXED_DISCOUNTS
    c = np.arange(1, 4)
    discounts = c - (c + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.append(0, discounts) if discounts.min() >= _MIN_DISCOUNT else _FIXED_DISCOUNTS
