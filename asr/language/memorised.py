"""Telling whether a back-off language model was estimated from some sentences."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from asr.language.word_graph import WordGraph
from asr.text import fold

MOSTLY, WHOLLY = 0.75, 0.97


class Overlap(NamedTuple):
    order: int
    of_model: float
    """The share of the model's n-grams, unigrams aside, that the sentences use."""
    of_text: float
    """The share of the sentences' distinct n-grams, of the model's order, that the model lists."""

    @property
    def is_most_of_model(self) -> bool:
        return self.of_model > MOSTLY

    @property
    def memorised(self) -> bool:
        """Listing every pair of words is no sign of it, since a bigram of other text may well do that."""
        return self.is_most_of_model or (self.order > 2 and self.of_text > WHOLLY)


def overlap(lm: WordGraph, sentences: Iterable[Sequence[str]]) -> Overlap:
    """Unigrams, word lists and grammars have no back-off, and overlap with nothing."""
    depth, below = np.zeros(len(lm.backoff), np.int16), lm.backoff
    while (below >= 0).any():
        depth += below >= 0
        below = np.append(lm.backoff, np.int32(-1))[below]
    if (order := int(depth.max(initial=0)) + 1) == 1:
        return Overlap(1, 0.0, 0.0)
    used, listed = set[tuple[int, int]](), dict[tuple[int, ...], bool]()
    empty = int(depth.argmin())
    for sentence in sentences:
        state, words = int(lm.starts[0]), [lm.index.get(fold(word), -1) for word in sentence]
        for place, word in enumerate(words):
            sources = _sources(lm, state, word)
            used.update((source, word) for source in sources if depth[source])
            if (
                sources
                and place >= order - 2
                and -1 not in (ngram := words[max(place + 1 - order, 0) : place + 1])
            ):
                listed[tuple(ngram)] = int(depth[sources[0]]) == order - 1
            state = lm.step(state, word)[0] if sources else empty
    longer = int(np.diff(lm.offsets)[depth > 0].sum())
    return Overlap(order, len(used) / max(longer, 1), sum(listed.values()) / max(len(listed), 1))


def _sources(lm: WordGraph, state: int, word: int) -> list[int]:
    """The state and those that it backs off to, if they have an arc for the word."""
    found, key = [], lm.word.dtype.type(word)
    while state >= 0:
        arcs = lm.word[lm.offsets[state] : lm.offsets[state + 1]]
        if (place := arcs.searchsorted(key)) < len(arcs) and arcs[place] == key:
            found.append(state)
        state = int(lm.backoff[state])
    return found
