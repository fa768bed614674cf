"""Long-audio alignment: dividing a transcript among a recording's parts, by one search through them all."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from asr.acoustic.filler import with_filler
from asr.arrays import Array, offsets_of
from asr.corpus.utterance import Utterance
from asr.runtime.progress import track
from asr.search.alignment import Alignment, Spans
from asr.search.beam import Beam
from asr.search.compile import transcript_graph
from asr.search.stream import Search
from asr.segmentation.recordings import Recordings, span_of
from asr.system.system import System
from asr.text import Lines

LONG = Beam(lm_weight=5.0, width=1000.0, max_active=3000)
"""So wide that the search finds its way back after a stretch that the transcript has wrong."""
_PARTS_AT_ONCE = 16


def transcribed_parts(
    system: System, recordings: Recordings, whole: Utterance
) -> tuple[list[Utterance], tuple[str, ...]]:
    """The recording's parts, each with its words, and the words at the end that found no place."""
    parts, tokens = recordings.cut(whole), system.text.tokens(whole.words or (), system.lexicon)
    bounds, words = _locate(system, recordings, parts, tuple(token.word for token in tokens))
    words = _as_typed(words, np.array([bool(token.typed) for token in tokens], bool))
    shares = np.searchsorted((words.start + words.stop) / 2, bounds).tolist()
    typed = tuple(token.typed for token in tokens if token.typed)
    parts = _between_words(parts, bounds, words, system.frontend.info.hop_seconds)
    parts = [replace(part, words=Lines(typed[shares[i] : shares[i + 1]])) for i, part in enumerate(parts)]
    return [part for part in parts if part.words or part.seconds > 0.1], typed[shares[-1] :]


def _as_typed(words: Spans, begins: Array) -> Spans:
    """One span for each typed word, so that no cut falls inside `27`. `begins` marks their first tokens."""
    begins = begins[: len(words.start)]
    return Spans(*(column[begins] for column in words))._replace(stop=words.stop[np.roll(begins, -1)])


def _locate(
    system: System, recordings: Recordings, parts: Sequence[Utterance], transcript: tuple[str, ...]
) -> tuple[Array, Spans]:
    """Where the parts and the words begin and end, in the frames of all the parts end to end."""
    model, sizes = system.model_in_use, list[int]()
    graph = transcript_graph([transcript], system.lexicon_for(transcript), model.tying)
    search = Search(graph, with_filler(model), LONG)
    turns = groupby(enumerate(parts), lambda pair: (pair[1].speaker, pair[0] // _PARTS_AT_ONCE))
    for turn in track([[part for _, part in turn] for _, turn in turns], "finding the words"):
        batch = recordings.speech(turn).features(system.frontend)
        search.feed(batch.frames)
        sizes += np.diff(batch.bounds).tolist()
    bounds = offsets_of(sizes)
    return bounds, Alignment.of_path(graph, search.path(), bounds[[0, -1]]).words(model.tying)


def _between_words(parts: Sequence[Utterance], bounds: Array, words: Spans, hop: float) -> list[Utterance]:
    """The parts, with any cut that falls inside a word moved to the word's nearer edge."""
    moved = list(parts)
    for i, cut in enumerate(bounds[1:-1].tolist()):
        before, after, w = moved[i], moved[i + 1], np.searchsorted(words.stop, cut, side="right")
        touching = after.audio.start - before.audio.start - before.seconds < hop
        if touching and w < len(words.start) and words.start[w] < cut:
            edge = words.start[w] if words.start[w] + words.stop[w] >= 2 * cut else words.stop[w]
            shift = float(np.clip((edge - cut) * hop, -before.seconds, after.seconds))
            moved[i : i + 2] = (
                span_of(before, 0, before.seconds + shift),
                span_of(after, shift, after.seconds),
            )
    return moved
