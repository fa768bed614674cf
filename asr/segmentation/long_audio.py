"""Long-audio alignment: dividing a transcript among a recording's parts, less the text that is not spoken."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from asr.arrays import Array, offsets_of
from asr.corpus.utterance import Utterance
from asr.language.word_forms import Token
from asr.runtime.progress import track
from asr.search.lenient import Match, Penalties, state_costs
from asr.segmentation.following import SURE, follow, runs, word_spans
from asr.segmentation.imperfect import chain_of, passed_over, typed_words
from asr.segmentation.recordings import Recordings, span_of
from asr.system.system import System
from asr.text import Lines

_PARTS_AT_ONCE = 16


class Shared(NamedTuple):
    parts: list[Utterance]
    """In order, each with its words. One with none is a pause, or speech that the transcript leaves out."""
    sure: list[bool]
    """Whether each part has words, all of which belong to anchors."""
    skipped: list[tuple[float, tuple[str, ...]]]
    """Each run of words that is not spoken, after the time at which it would have been."""


def transcribed_parts(system: System, recordings: Recordings, whole: Utterance) -> Shared:
    words = typed_words(system.text.tokens(whole.words or (), system.lexicon))
    return find_words(system, recordings, whole, recordings.cut(whole), words)


def find_words(
    system: System,
    recordings: Recordings,
    whole: Utterance,
    parts: Sequence[Utterance],
    words: Sequence[Sequence[Token]],
) -> Shared:
    """For a recording that is already cut at its pauses."""
    model, sizes = system.model_in_use, list[int]()

    def costs() -> Iterator[Array]:
        turns = groupby(enumerate(parts), lambda pair: (pair[1].speaker, pair[0] // _PARTS_AT_ONCE))
        for turn in track([[part for _, part in turn] for _, turn in turns], "finding the words"):
            for frames in recordings.speech(turn).features(system.frontend).split():
                sizes.append(len(frames))
                yield state_costs(model, frames)

    found = follow(costs(), *chain_of(system, words, model.tying), model.tying, Penalties())
    typed = [tokens[0].typed for tokens in words]
    return share_out(whole, parts, offsets_of(sizes), found, typed, system.frontend.info.hop_seconds)


def share_out(
    whole: Utterance,
    parts: Sequence[Utterance],
    bounds: Array,
    found: Match,
    typed: Sequence[str],
    hop: float,
) -> Shared:
    """Give each part its words, given the owners of the frames of all the parts end to end.

    A cut inside a word moves to its nearer edge, and speech that is passed over gets parts of its own.
    """
    word, start, stop = word_spans(found.owner)
    edges = np.array(passed_over(found.owner, hop), np.int64).ravel()
    shares = list[Utterance]()
    ends = list[int]()
    moved = _between_words(parts, bounds, start, stop, hop)
    for part, old, (first, last) in zip(moved, parts, pairwise(bounds.tolist()), strict=True):
        cuts = edges[np.searchsorted(edges, first + 0.2 / hop) : np.searchsorted(edges, last - 0.2 / hop)]
        times = (cuts - first) * hop + old.audio.start - part.audio.start
        inside = (times > 0) & (times < part.seconds)
        shares += [span_of(part, a, b) for a, b in pairwise([0, *times[inside].tolist(), part.seconds])]
        ends += [*cuts[inside].tolist(), last]
    counts = np.searchsorted((start + stop) / 2, [0, *ends]).tolist()
    filled = [
        replace(part, id=f"{whole.id}-{number:06d}", words=Lines(typed[w] for w in word[a:b].tolist()))
        for number, (part, (a, b)) in enumerate(zip(shares, pairwise(counts), strict=True), 1)
    ]
    home = np.searchsorted(bounds, stop - 1, side="right") - 1
    origins = np.array([part.audio.start for part in parts])
    after = [whole.audio.start, *(origins[home] + (stop - bounds[home]) * hop).tolist()]
    gaps = zip(after, pairwise([-1, *word.tolist(), len(typed)]), strict=True)
    anchored = runs(found)[1] >= SURE
    sure = [b > a and bool(anchored[a:b].all()) for a, b in pairwise(counts)]
    kept = [i for i, part in enumerate(filled) if part.words or part.seconds > 0.1]
    return Shared(
        [filled[i] for i in kept],
        [sure[i] for i in kept],
        [(round(time, 6), tuple(typed[a + 1 : b])) for time, (a, b) in gaps if b > a + 1],
    )


def _between_words(
    parts: Sequence[Utterance], bounds: Array, start: Array, stop: Array, hop: float
) -> list[Utterance]:
    """The parts, with any cut that falls inside a word moved to the word's nearer edge."""
    moved = list(parts)
    for i, cut in enumerate(bounds[1:-1].tolist()):
        before, after, w = moved[i], moved[i + 1], np.searchsorted(stop, cut, side="right")
        touching = after.audio.start - before.audio.start - before.seconds < hop
        if touching and w < len(start) and start[w] < cut:
            edge = start[w] if start[w] + stop[w] >= 2 * cut else stop[w]
            shift = float(np.clip((edge - cut) * hop, -before.seconds, after.seconds))
            moved[i : i + 2] = (
                span_of(before, 0, before.seconds + shift),
                span_of(after, shift, after.seconds),
            )
    return moved
