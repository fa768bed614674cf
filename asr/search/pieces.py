"""The pieces from which a search spells new words: their place in the graph, and joining them again.

In a graph's `word` column, a piece that leaves its word unfinished is labelled -2 - (its index). So only
true word ends are at 0 or above, and only they pay the word penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from asr.arrays import Array, offsets_of, owners
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.open_vocabulary import empty_history
from asr.language.word_graph import WordGraph
from asr.text import nfc


@dataclass(frozen=True)
class Piece(Pronunciation):
    """A subword unit at one kind of place in a word. Its `word` is a name that no real word can have."""

    letters: str = ""
    begins: bool = True
    ends: bool = True


def is_unfinished(entry: Pronunciation) -> bool:
    return isinstance(entry, Piece) and not entry.ends


def other_label(label: Array) -> Array:
    """An unfinished piece's label from its index, or its index from its label."""
    return -2 - label


def with_pieces(lm: WordGraph, lexicon: Lexicon) -> tuple[WordGraph, Lexicon]:
    """A plain graph, in which the subword model's arcs leave the empty history and come back to it."""
    if (model := lm.subwords) is None:
        return lm, lexicon
    pauses = [p.silence_after for p in lexicon.pronunciations if p.silence_after is not None]
    pause, root, size = median(pauses) if pauses else None, empty_history(lm), len(lm.final)
    source = owners(model.offsets)
    kinds, word = np.unique(4 * model.unit + 2 * (source == 0) + (model.target < 0), return_inverse=True)
    pieces = [
        Piece(
            f"{model.letters[kind // 4]} {kind}\n",
            model.phones[kind // 4],
            silence_after=pause if kind & 1 else 0.0,
            letters=model.letters[kind // 4],
            begins=bool(kind & 2),
            ends=bool(kind & 1),
        )
        for kind in kinds.tolist()
    ]
    added = len(model.offsets) - 2
    sources = np.append(owners(lm.offsets), np.where(source == 0, root, size - 1 + source))
    words = np.append(lm.word, len(lm.words) + word)
    order = np.lexsort((words, sources))
    graph = WordGraph(
        (*lm.words, *(piece.word for piece in pieces)),
        offsets_of(np.bincount(sources, minlength=size + added)),
        words[order].astype(np.int32),
        np.append(lm.target, np.where(model.target < 0, root, size - 1 + model.target))[order],
        np.append(lm.logp, model.logp + np.float32(lm.new_word_logp) * (source == 0))[order],
        np.pad(lm.backoff, (0, added), constant_values=-1),
        np.pad(lm.backoff_logp, (0, added)),
        np.pad(lm.final, (0, added), constant_values=-np.inf),
        lm.starts,
    )
    return graph, Lexicon((*lexicon.pronunciations, *pieces))


def spelling(pieces: Sequence[Piece]) -> str:
    return nfc("".join([piece.letters for piece in pieces]))


def whole_words(labels: Array, vocabulary: Sequence[Pronunciation]) -> tuple[Array, list[Pronunciation]]:
    """From the labels along paths, the places where words end and those words.

    Pieces that begin a word and are never finished give nothing, like the first phones of a known word.
    """
    places, words, pieces = [], [], list[Piece]()
    marked = np.flatnonzero(labels != -1)
    indices = np.maximum(labels[marked], other_label(labels[marked]))
    for place, entry in zip(marked.tolist(), map(vocabulary.__getitem__, indices.tolist()), strict=True):
        if isinstance(entry, Piece):
            pieces = [entry] if entry.begins else [*pieces, entry]
            if not entry.ends:
                continue
            entry = Pronunciation(spelling(pieces), tuple([p for piece in pieces for p in piece.phones]))
        places.append(place)
        words.append(entry)
    return np.array(places, np.int64), words
