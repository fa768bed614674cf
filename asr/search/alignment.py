"""A state for every frame, and the phones and words that follow from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asr.acoustic.stats import Posteriors
from asr.acoustic.tying import BEGINS, ENDS, N_POSITIONS, SILENCE_ID, Tying
from asr.arrays import Array, offsets_of, ranges
from asr.language.lexicon import Pronunciation
from asr.search.graph import Graph
from asr.search.pieces import Piece, whole_words


class Spans(NamedTuple):
    """Phones or words in time order. Frames are counted from the start of the batch."""

    label: Array
    start: Array
    stop: Array
    utterance: Array


def run_ends(states: Array) -> Array:
    """(T,) whether each frame is the last of a run of one state. Runs of -1 have no end."""
    return (np.diff(states, append=-1) != 0) & (states >= 0)


@dataclass(frozen=True, eq=False)
class Alignment:
    """The state alignment, forced or decoded, of U utterances with T frames in all."""

    pdf: Array
    """(T,) or -1 throughout an utterance that has no path."""
    leaves: Array
    """(T,) whether the frame is the last of its state."""
    word: Array
    """(T,) the word that ends with the frame, as an index into `vocabulary`, or -1."""
    bounds: Array
    vocabulary: tuple[Pronunciation, ...]

    @classmethod
    def of_path(cls, graph: Graph, path: Array, bounds: Array) -> "Alignment":
        found, leaves = path >= 0, run_ends(path)
        leaves[bounds[1:][np.diff(bounds) > 0] - 1] = True
        leaves &= found
        pdf, word = np.where(found, graph.pdf[path], -1), np.where(leaves, graph.word[path], -1)
        if not (graph.words and isinstance(graph.words[-1], Piece)):  # pieces come after the words
            return cls(pdf, leaves, word, bounds, graph.words)
        ends, words = whole_words(word, graph.words)
        word[:] = -1
        word[ends] = np.arange(len(ends))
        return cls(pdf, leaves, word, bounds, tuple(words))

    @property
    def found(self) -> Array:
        """(U,) whether each utterance has a path."""
        return np.append(self.pdf, -1)[np.where(np.diff(self.bounds) > 0, self.bounds[:-1], -1)] >= 0

    def select(self, chosen: Sequence[int] | Array) -> "Alignment":
        utterances = np.asarray(chosen, np.int64)
        sizes = np.diff(self.bounds)[utterances]
        at = ranges(self.bounds[utterances], sizes)
        return Alignment(self.pdf[at], self.leaves[at], self.word[at], offsets_of(sizes), self.vocabulary)

    def part(self, utterances: slice) -> "Alignment":
        return self.select(np.arange(utterances.start, utterances.stop))

    def only(self, keep: Array) -> "Alignment":
        """A copy in which the utterances where `keep`, (U,), is false have no path."""
        mask = np.repeat(keep, np.diff(self.bounds))
        pdf, word = np.where(mask, self.pdf, -1), np.where(mask, self.word, -1)
        return replace(self, pdf=pdf, leaves=self.leaves & mask, word=word)

    def posteriors(self, n_pdfs: int) -> Posteriors:
        return Posteriors.of_labels(self.pdf, n_pdfs)

    def transcripts(self) -> list[tuple[str, ...]]:
        ends = np.flatnonzero(self.word >= 0)
        words = [self.vocabulary[word].word for word in self.word[ends].tolist()]
        return [tuple(words[a:b]) for a, b in pairwise(np.searchsorted(ends, self.bounds).tolist())]

    def phones(self, tying: Tying) -> Spans:
        """Labels index `tying.phones`. A long pause may be several silences."""
        enters = np.append(True, self.leaves[:-1] | (self.pdf[:-1] < 0))[: len(self.pdf)]
        start = np.flatnonzero(enters & (self.pdf >= 0) & (tying.pdf_state[self.pdf] == 0))
        utterance = np.searchsorted(self.bounds, start, side="right") - 1
        stop = np.minimum(np.append(start[1:], len(self.pdf))[: len(start)], self.bounds[utterance + 1])
        return Spans(tying.pdf_phone[self.pdf[start]], start, stop, utterance)

    def words(self, tying: Tying) -> Spans:
        """Labels index `vocabulary`. Pauses between words are left out."""
        phones = self.phones(tying)
        last = np.flatnonzero(self.word[phones.stop - 1] >= 0)
        label = self.word[phones.stop[last] - 1]
        sizes = np.array([len(self.vocabulary[word].phones) for word in label.tolist()], np.int64)
        return Spans(label, phones.start[last - sizes + 1], phones.stop[last], phones.utterance[last])

    def marks(self, tying: Tying) -> Array:
        """The tone or length mark of each of `phones`, as an index into `tying.marks`."""
        start = self.phones(tying).start
        marks = np.zeros(len(start), np.int64)
        if len(tying.marks) > 1:
            words = self.words(tying)
            spoken = [self.vocabulary[word].phones for word in words.label.tolist()]
            within = ranges(np.searchsorted(start, words.start), np.array(list(map(len, spoken)), np.int64))
            marks[within] = [tying.inventory[phone][1] for phones in spoken for phone in phones]
        return marks

    def contexts(self, tying: Tying, cross_word: bool) -> Array:
        """(frames that have a path, 4): root, left phone, right phone and position, as the trees ask."""
        label, start, stop, utterance = self.phones(tying)
        words = self.words(tying)
        begins, ends = np.isin(start, words.start), np.isin(stop, words.stop)
        left, right = np.roll(label, 1), np.roll(label, -1)
        left[(start == self.bounds[utterance]) | (begins & (not cross_word))] = SILENCE_ID
        right[(stop == self.bounds[utterance + 1]) | (ends & (not cross_word))] = SILENCE_ID
        position = BEGINS * begins + ENDS * ends + N_POSITIONS * self.marks(tying)
        around = np.repeat(np.stack([left, right, position], axis=1), stop - start, axis=0)
        return np.column_stack([tying.pdf_root[self.pdf[self.pdf >= 0]], around])
