"""Aligning an utterance whose transcript has words that nobody said, or lacks some that were."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asr.acoustic.filler import with_filler
from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array
from asr.language.word_forms import Token
from asr.search.alignment import Alignment
from asr.search.beam import Beam
from asr.search.compile import transcript_graph
from asr.search.lenient import PASSED, Chain, Penalties, state_costs
from asr.segmentation.following import follow, word_spans
from asr.system.aligning import force
from asr.system.frames import Batch
from asr.system.system import System

SHORTEST_PASSED, MARGIN = 0.4, 0.1
"""Seconds: the least untranscribed speech that is cut out, and the room that the words beside it keep."""
LEAST_GAIN = 0.25
"""The mean gain of a frame of the words that are kept. With less, the transcript is another utterance's."""


class Mended(NamedTuple):
    alignment: Alignment
    spoken: list[Token]
    skipped: tuple[str, ...]


def typed_words(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """The tokens of each word as it was typed, since `27` is skipped or placed as a whole."""
    starts = [i for i, token in enumerate(tokens) if token.typed]
    return [tokens[a:b] for a, b in pairwise([*starts, len(tokens)])]


def chain_of(system: System, words: Sequence[Sequence[Token]], tying: Tying) -> tuple[Chain, Array]:
    """By each word's likeliest pronunciation, and whether that is missing or guessed."""

    @cache
    def said(word: str) -> tuple[list[int], bool]:
        found = system.text.pronounce(word, system.lexicon)
        known = [p for p in found if p.phones and tying.inventory.keys() >= set(p.phones)]
        if (best := max(known, key=lambda p: p.probability, default=None)) is None:
            return [GARBAGE_ID], True
        return [tying.inventory[phone][0] for phone in best.phones], best.guessed

    phones = [[p for token in word for p in said(token.word)[0]] for word in words]
    return Chain.of(phones, tying), np.array([any(said(t.word)[1] for t in word) for word in words], bool)


def passed_over(owner: Array, hop: float) -> list[tuple[int, int]]:
    """The (start, stop) frames of each stretch between words that holds untranscribed speech."""
    (_, start, stop), margin = word_spans(owner), round(MARGIN / hop)
    passed = np.append(0, np.cumsum(owner == PASSED))
    first, last = np.append(0, stop), np.append(start, len(owner))
    wanted = passed[last] - passed[first] >= SHORTEST_PASSED / hop
    return [
        (a and a + margin, b if b == len(owner) else b - margin)
        for a, b in zip(first[wanted].tolist(), last[wanted].tolist(), strict=True)
    ]


def mend(system: System, frames: Array, tokens: Sequence[Token], beam: Beam) -> Mended | None:
    """The alignment of the words that are spoken, in which untranscribed speech is a pause.

    None if the transcript has no such fault, or if too little of it fits to tell.
    """
    model, words = system.model_in_use, typed_words(tokens)
    if not (words and len(frames)):
        return None
    owner, gain = follow(
        [state_costs(model, frames)], *chain_of(system, words, model.tying), model.tying, Penalties()
    )
    (kept, start, _), passed = word_spans(owner), passed_over(owner, system.frontend.info.hop_seconds)
    if not len(kept) or (len(kept) == len(words) and not passed) or gain[owner >= 0].mean() < LEAST_GAIN:
        return None
    bounds = np.unique([0, *np.ravel(passed), len(frames)]).astype(np.int64)
    pieces = np.split(kept, np.searchsorted(start, bounds[1:-1]))
    texts = [tuple(token.word for w in piece.tolist() for token in words[w]) for piece in pieces]
    graph = transcript_graph(texts, system.lexicon_for(token.word for token in tokens), model.tying)
    aligned = force(graph, with_filler(model), Batch(frames, bounds), beam)
    if not aligned.found.all():
        return None
    return Mended(
        replace(aligned, bounds=bounds[[0, -1]]),
        [token for w in kept.tolist() for token in words[w]],
        tuple(words[w][0].typed for w in np.setdiff1d(np.arange(len(words)), kept).tolist()),
    )
