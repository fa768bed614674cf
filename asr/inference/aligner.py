"""Forced alignment of users' transcripts, adapted to each speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from asr.acoustic.filler import with_filler
from asr.acoustic.tying import Tying
from asr.arrays import Array, offsets_of
from asr.corpus.utterance import Utterance
from asr.inference.fit import fit_of
from asr.inference.recordings import LONGEST_WHOLE, Recordings, blank_segment, span_of
from asr.inference.results import Interval, Segment, Transcript, timed, timed_words
from asr.inference.spelling import is_pronounced, spoken_words
from asr.language.lexicon import SILENCE
from asr.runtime.progress import track
from asr.search.alignment import Alignment, Spans
from asr.search.beam import Beam
from asr.search.compile import transcript_graph
from asr.search.graph import Graph
from asr.search.stream import Search
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import force
from asr.system.frontend import Step
from asr.system.recogniser import adapted
from asr.system.speech import Speech
from asr.system.stage import AdaptStage
from asr.system.system import System

SHORT = Beam(lm_weight=5.0, width=80.0, max_active=4000, retries=2)
LONG = Beam(lm_weight=5.0, width=1000.0, max_active=3000)
"""So wide that the search finds its way back after a stretch that the transcript has wrong."""
_PARTS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Aligner:
    system: System
    recordings: Recordings

    def align(self, utterances: Sequence[Utterance]) -> Iterator[Transcript]:
        """Of surveyed utterances with transcripts, in no set order."""
        long = [u for u in utterances if u.seconds > LONGEST_WHOLE]
        return map(self._annotated, self.recordings.all(self._speaker, utterances, self._long, long))

    def _annotated(self, done: Transcript) -> Transcript:
        u, left = done.utterance, [word for segment in done.segments for word in segment.unaligned]
        if done.problem or not left:
            return done
        return replace(
            done,
            problem=f"{u.origin or u.id}: {len(left)} words, from '{' '.join(left[:5])}' on, do not fit into"
            f" the audio ({u.seconds:.2f} s); check that the transcript belongs to it",
        )

    def _spoken(self, utterance: Utterance) -> list[tuple[str, str]]:
        return spoken_words(utterance.words or (), self.system.lexicon)

    def _speaker(self, speech: Speech, utterances: Sequence[Utterance]) -> list[Segment]:
        return self._adapting(self.system, self.system.adapters, speech, utterances)

    def _adapting(
        self,
        system: System,
        steps: Sequence[Step[AdaptStage]],
        speech: Speech,
        utterances: Sequence[Utterance],
    ) -> list[Segment]:
        transcripts = [tuple(key for _, key in self._spoken(u)) for u in utterances]
        graph = transcript_graph(transcripts, self.system.lexicon, system.model.tying)
        alignment = _forced(graph, system, speech)
        for done, step in enumerate(steps):
            if step.stage.per_utterance() and len(utterances) > 1:
                alone = ((speech.select([i]), [u]) for i, u in enumerate(utterances))
                return [self._adapting(system, steps[done:], *one)[0] for one in alone]
            system = adapted(system, step, AdaptationData(speech, alignment))
            alignment = _forced(graph, system, speech)
        frames = speech.features(system.frontend).split()
        return [
            self._segment(system.unadapted(), u, frames[i], alignment.select([i]))
            for i, u in enumerate(utterances)
        ]

    def _segment(self, system: System, utterance: Utterance, frames: Array, alignment: Alignment) -> Segment:
        spoken, tying = self._spoken(utterance), system.model.tying
        missing = tuple(key for _, key in spoken if not is_pronounced(key, system.lexicon, tying.phones))
        segment = replace(blank_segment(utterance), missing=missing)
        if not alignment.found[0]:
            return replace(segment, unaligned=tuple(word for word, _ in spoken))
        clock = segment.start, system.frontend.info.hop_seconds
        pairs = zip(timed_words(alignment, tying, *clock), spoken, strict=True)
        words = tuple(found._replace(text=word) for found, (word, _) in pairs)
        fit = fit_of(system.model, frames, alignment.pdf, *clock)
        return replace(segment, words=words, phones=_timed_phones(alignment, tying, *clock), fit=fit)

    def _long(self, whole: Utterance) -> Transcript:
        """One pass shares the words out among the recording's parts, which are then aligned as usual."""
        parts, spoken = self.recordings.cut(whole), self._spoken(whole)
        bounds, words = self._locate(parts, tuple(key for _, key in spoken))
        shares = np.searchsorted((words.start + words.stop) / 2, bounds).tolist()
        parts = [
            replace(part, words=tuple(word for word, _ in spoken[shares[i] : shares[i + 1]]))
            for i, part in enumerate(
                _between_words(parts, bounds, words, self.system.frontend.info.hop_seconds)
            )
        ]
        done = self.recordings.joined(self._speaker, whole, [p for p in parts if p.words or p.seconds > 0.1])
        if left := tuple(word for word, _ in spoken[shares[-1] :]):
            end = blank_segment(whole).end
            return replace(done, segments=(*done.segments, Segment(end, end, None, unaligned=left)))
        return done

    def _locate(self, parts: Sequence[Utterance], transcript: tuple[str, ...]) -> tuple[Array, Spans]:
        """Where the parts and the words begin and end, in the frames of all the parts end to end."""
        model, sizes = self.system.unadapted().model, list[int]()
        graph = transcript_graph([transcript], self.system.lexicon, model.tying)
        search = Search(graph, with_filler(model), LONG)
        turns = groupby(enumerate(parts), lambda pair: (pair[1].speaker, pair[0] // _PARTS_AT_ONCE))
        for turn in track([[part for _, part in turn] for _, turn in turns], "finding the words"):
            batch = self.recordings.speech(turn).features(self.system.frontend)
            search.feed(batch.frames)
            sizes += np.diff(batch.bounds).tolist()
        bounds = offsets_of(sizes)
        return bounds, Alignment.of_path(graph, search.path(), bounds[[0, -1]]).words(model.tying)


def _forced(graph: Graph, system: System, speech: Speech) -> Alignment:
    return force(graph, with_filler(system.unadapted().model), speech.features(system.frontend), SHORT)


def _timed_phones(alignment: Alignment, tying: Tying, origin: float, hop: float) -> tuple[Interval, ...]:
    """A long pause is one silence."""
    phones: list[Interval] = []
    for label, start, stop in zip(*(column.tolist() for column in alignment.phones(tying)[:3]), strict=True):
        phone = timed(tying.phones[label], start, stop, origin, hop)
        if phones and phones[-1].text == phone.text == SILENCE:
            phone = phone._replace(start=phones.pop().start)
        phones.append(phone)
    return tuple(phones)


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
