"""Forced alignment of users' transcripts, adapted to each speaker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from asr.acoustic.filler import with_filler
from asr.acoustic.misfit import Gaps, measure_gaps
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.inference.boundaries import refined
from asr.inference.dispatch import Dispatcher, blank_segment
from asr.inference.fit import as_suspect, judged_together, with_fits
from asr.inference.results import Interval, Segment, Transcript, timed, timed_words
from asr.language.lexicon import SILENCE
from asr.language.word_forms import Token
from asr.search.alignment import Alignment
from asr.search.beam import Beam
from asr.search.compile import transcript_graph
from asr.segmentation.imperfect import mend
from asr.segmentation.long_audio import transcribed_parts
from asr.segmentation.recordings import LONGEST_WHOLE
from asr.system.adaptation_data import AdaptationData
from asr.system.adapting import Pass, adapt_and_search
from asr.system.aligning import force
from asr.system.speech import Speech
from asr.system.system import System

SHORT = Beam(lm_weight=5.0, width=80.0, max_active=4000, retries=2)


@dataclass(frozen=True, eq=False)
class Aligner:
    system: System
    dispatcher: Dispatcher
    observe: Callable[[System, Array, Alignment], None] | None = None
    """Is given the speaker's system, the frames and the path of each segment that fits, on any thread."""

    def align(self, utterances: Sequence[Utterance]) -> Iterator[Transcript]:
        """Of surveyed utterances with transcripts, in no set order."""
        long = [u for u in utterances if u.seconds > LONGEST_WHOLE]
        return map(self._annotated, self.dispatcher.all(self._speaker, utterances, self._long, long))

    def _annotated(self, done: Transcript) -> Transcript:
        """Unspoken words are no problem, unless they are all the words."""
        u, left = done.utterance, [word for segment in done.segments for word in segment.unaligned]
        if done.problem or done.words or not left:
            return done
        return replace(
            done,
            problem=f"{u.origin or u.id}: {len(left)} words, from '{' '.join(left[:5])}' on, do not fit into"
            f" the audio ({u.seconds:.2f} s); check that the transcript belongs to it and that the model is"
            " of its language (with no model, `asr align` trains one)",
        )

    def _tokens(self, utterance: Utterance) -> list[Token]:
        return self.system.text.tokens(utterance.words or (), self.system.lexicon)

    def _speaker(self, speech: Speech, utterances: Sequence[Utterance]) -> list[Segment]:
        transcripts = [tuple(token.word for token in self._tokens(u)) for u in utterances]
        lexicon = self.system.lexicon_for(word for words in transcripts for word in words)
        graph = transcript_graph(transcripts, lexicon, self.system.model.tying)

        def align(number: int, system: System, part: Speech, before: Pass | None) -> Pass:
            own, batch = graph.starting_at(graph.starts[list(part.places)]), part.features(system.frontend)
            return Pass(system, AdaptationData(part, force(own, _with_filler(system), batch, SHORT)))

        rows = [
            (done.system, utterances[done.speech.places[i]], frames, done.alignment.select([i]))
            for done in adapt_and_search(self.system, speech, align)[-1]
            for i, frames in enumerate(done.speech.features(done.system.frontend).split())
        ]
        aligned = [self._segment(*row, self._tokens(row[1])) for row in rows]
        for i, first in enumerate(with_fits(aligned)):
            system, u, frames, _ = rows[i]
            doubtful = first.fit is None or first.fit.suspect
            if doubtful and (mended := mend(system, frames, self._tokens(u), SHORT)):
                segment, gaps = self._segment(system, u, frames, mended.alignment, mended.spoken)
                aligned[i] = replace(segment, unaligned=mended.skipped), gaps
                rows[i] = system, u, frames, mended.alignment
        segments = [as_suspect(segment) if segment.unaligned else segment for segment in with_fits(aligned)]
        filled, signals = lru_cache(1)(_with_filler), speech.signals(self.system.frontend.rate)
        for i, (signal, (system, _, frames, path)) in enumerate(zip(signals, rows, strict=True)):
            if (fit := segments[i].fit) and not fit.suspect and self.observe:
                self.observe(system, frames, path)
            if fit and system.fine_boundaries:
                segments[i] = refined(segments[i], system.frontend, filled(system), signal, frames, path)
        return segments

    def _segment(
        self, system: System, utterance: Utterance, frames: Array, alignment: Alignment, spoken: list[Token]
    ) -> tuple[Segment, Gaps | None]:
        tying = system.model.tying
        missing = (
            word for _, word in spoken if not system.text.is_pronounced(word, system.lexicon, tying.inventory)
        )
        guesses = (p for _, word in spoken for p in system.text.pronounce(word, system.lexicon) if p.guessed)
        segment = replace(blank_segment(utterance), missing=tuple(missing), guesses=tuple(guesses))
        if not alignment.found[0]:
            return replace(segment, unaligned=tuple(typed for typed, _ in spoken if typed)), None
        clock = segment.start, system.frontend.info.hop_seconds
        words = _as_typed(timed_words(alignment, tying, *clock), spoken)
        gaps = measure_gaps(system.model_in_use, frames, alignment.pdf, system.frontend.info.hop_seconds)
        segment = replace(segment, states=alignment.pdf, speaker_state=system.frontend.speaker)
        return replace(segment, words=words, phones=_timed_phones(alignment, tying, *clock)), gaps

    def _long(self, whole: Utterance) -> Transcript:
        """One pass shares the words out among the recording's parts, which are then aligned as usual."""
        shared = transcribed_parts(self.system, self.dispatcher.recordings, whole)
        done = self.dispatcher.joined(self._speaker, whole, shared.parts)
        skipped = [Segment(time, time, None, unaligned=words) for time, words in shared.skipped]
        segments = [*judged_together(done.segments, shared.sure), *skipped]
        return replace(done, segments=tuple(sorted(segments, key=lambda part: (part.start, part.end))))


def _with_filler(system: System) -> AcousticModel:
    return with_filler(system.model_in_use)


def _as_typed(found: Iterable[Interval], spoken: Sequence[Token]) -> tuple[Interval, ...]:
    """In the user's spelling. What was typed as one word, such as `27`, is one interval."""
    words: list[Interval] = []
    for interval, (typed, _) in zip(found, spoken, strict=True):
        words.append(interval._replace(text=typed) if typed else words.pop()._replace(end=interval.end))
    return tuple(words)


def _timed_phones(alignment: Alignment, tying: Tying, origin: float, hop: float) -> tuple[Interval, ...]:
    """A long pause is one silence."""
    phones: list[Interval] = []
    columns = *alignment.phones(tying)[:3], alignment.marks(tying)
    for label, start, stop, mark in zip(*(column.tolist() for column in columns), strict=True):
        phone = timed(tying.name(label, mark), start, stop, origin, hop)
        if phones and phones[-1].text == phone.text == SILENCE:
            phone = phone._replace(start=phones.pop().start)
        phones.append(phone)
    return tuple(phones)
