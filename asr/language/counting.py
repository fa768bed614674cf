"""Counting the n-grams of a text of any length, in bounded memory.

The text lies in a temporary file and is counted a block at a time, one order after another. The blocks'
sorted counts are then merged a range of histories at a time.
"""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError
from asr.language.ngram import BEGIN, END, MARKERS, UNKNOWN, positions_of, suffixes_of
from asr.runtime.progress import track
from asr.runtime.spool import Spool, Spooled, spool
from asr.text import fold, nfc

log = logging.getLogger(__name__)

BLOCK = 1 << 22
"""Words of text that are in memory at once."""
MOST_NGRAMS = 50_000_000
"""A text that has more loses its rarest."""
_HIGHEST_CUTOFF = 1 << 12


class Counts(NamedTuple):
    """The n-grams of one order."""

    keys: Array
    """As in `Level`."""
    counts: Array
    suffix: Array
    """The position in the level below of each n-gram without its first word."""
    cutoff: int = 0
    """N-grams that occur this often or less were left out."""
    left_out: int = 0
    """How often those, and the shorter ones that were left out, occur in all."""


def count_ngrams(
    sentences: Iterable[Sequence[str]], order: int, vocabulary: Iterable[str], max_words: int | None
) -> tuple[tuple[str, ...], list[Counts]]:
    """The words, each in its commonest spelling, and the counts of each order. <s> is counted too."""
    with spool() as disk:
        words, unigrams, text = _encode(sentences, vocabulary, max_words, disk)
        size, endings = len(words), text
        tables = [Counts(np.arange(size), unigrams, np.zeros(size, np.int32))]
        for length in track(range(2, order + 1), "Counting n-grams"):
            room = (MOST_NGRAMS - sum(len(table.keys) for table in tables[1:])) // (order + 1 - length)
            blocks = list(zip(text, endings, strict=True))
            tables.append(_count((_keys(*block, size) for block in blocks), tables[-1], size, room))
            if length < order:
                endings = [disk.add(positions_of(tables[-1].keys, _keys(*block, size))) for block in blocks]
    if cut := [f"{n}-grams seen under {t.cutoff + 1} times" for n, t in enumerate(tables, 1) if t.cutoff]:
        log.info("To keep within %s n-grams, the model leaves out %s", f"{MOST_NGRAMS:,}", ", ".join(cut))
    return words, tables


def _encode(
    sentences: Iterable[Sequence[str]], vocabulary: Iterable[str], max_words: int | None, disk: Spool
) -> tuple[tuple[str, ...], Array, list[Spooled]]:
    """The words, their counts, and blocks of whole sentences as word ids with <s> and </s>."""
    ids: dict[str, int] = defaultdict(count(len(MARKERS)).__next__)
    typed, seen = [], np.zeros(len(MARKERS), np.int64)
    for block in _blocks(sentences, ids):
        typed.append(disk.add(block))
        seen = np.pad(seen, (0, len(MARKERS) + len(ids) - len(seen)))
        seen += np.bincount(block, minlength=len(seen))
    spelling = _choose_words(
        dict(zip(ids, seen[len(MARKERS) :].tolist(), strict=True)), vocabulary, max_words
    )
    # The text's own <s> and </s> get -1 and are dropped, since every sentence has been given them.
    number = {key: i for i, key in enumerate(spelling, len(MARKERS))} | {MARKERS[BEGIN]: -1, MARKERS[END]: -1}
    final = np.array([BEGIN, END, UNKNOWN, *(number.get(fold(word), UNKNOWN) for word in ids)], np.int32)
    counts = np.bincount(final[final >= 0], seen[final >= 0], len(MARKERS) + len(spelling)).astype(np.int64)
    text = [disk.add(tokens[tokens >= 0]) for tokens in (final[block.read()] for block in typed)]
    return (*MARKERS, *map(nfc, spelling.values())), counts, text


def _blocks(sentences: Iterable[Sequence[str]], ids: dict[str, int]) -> Iterator[Array]:
    stream = array("i")
    for sentence in sentences:
        if isinstance(sentence, str):
            raise TypeError("each sentence must be a sequence of words; split it first")
        if len(stream) >= BLOCK:
            yield np.asarray(stream)
            stream = array("i")
        stream.extend((BEGIN, *map(ids.__getitem__, sentence), END))
    yield np.asarray(stream)


def _choose_words(seen: dict[str, int], vocabulary: Iterable[str], max_words: int | None) -> dict[str, str]:
    """The commonest spelling of each word that is kept, by its folded form and in the order of those."""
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
    return {key: spelling[key] for key in sorted(kept - set(MARKERS))}


def _keys(text: Spooled, endings: Spooled, size: int) -> Array:
    """The key of the n-gram that ends at each word, or -1. `endings` places those that are a word shorter."""
    tokens, history = text.read(), np.append(-1, endings.read()[:-1]).astype(np.int64)
    return np.where((history >= 0) & (tokens != BEGIN), history * size + tokens, -1)


def _count(blocks: Iterable[Array], below: Counts, size: int, room: int) -> Counts:
    """With the lowest cutoff that leaves at most `room`. Being no lower than the last, it keeps suffixes."""
    with spool() as disk:
        merged, times, total = [], np.zeros(_HIGHEST_CUTOFF + 1, np.int64), 0
        for keys, counts in _merged(blocks, below.counts, size, disk):
            merged.append((disk.add(keys), disk.add(counts)))
            times += np.bincount(np.minimum(counts, _HIGHEST_CUTOFF), minlength=len(times))
            total += int(counts.sum())
        left = times.sum() - np.cumsum(times)
        cutoff = max(int(np.argmax(left <= room)), below.cutoff)
        keys, counts = (
            np.concatenate([part[column].read()[part[1].read() > cutoff] for part in merged])
            for column in (0, 1)
        )
    suffix = suffixes_of(keys, below.keys, below.suffix, size)
    return Counts(keys, counts, suffix, cutoff, below.left_out + total - int(counts.sum()))


def _merged(
    blocks: Iterable[Array], histories: Array, size: int, disk: Spool
) -> Iterator[tuple[Array, Array]]:
    """The distinct keys in order and their counts, in parts. `histories` counts the order below."""
    inner = np.cumsum(histories).searchsorted(np.arange(BLOCK, histories.sum(), BLOCK))
    bounds, runs = np.array([0, *inner, len(histories)]) * size, []
    for block in blocks:
        keys, counts = np.unique(block[block >= 0], return_counts=True)
        runs.append((disk.add(keys), disk.add(counts), list(pairwise(keys.searchsorted(bounds).tolist()))))
    for part in range(len(bounds) - 1):
        keys = np.concatenate([run.read(*spans[part]) for run, _, spans in runs])
        counts = np.concatenate([run.read(*spans[part]) for _, run, spans in runs])
        if len(runs) > 1:
            order = np.argsort(keys, kind="stable")
            firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
            keys, counts = keys[order[firsts]], np.add.reduceat(counts[order], firsts)
        yield keys, counts
