"""Sharing transcription or alignment among threads, speaker by speaker, with long recordings in parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from asr.corpus.survey import refuse_long
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.results import Interval, Segment, Transcript
from asr.language.lexicon import SILENCE
from asr.runtime.pool import Pool
from asr.runtime.progress import track
from asr.segmentation.conditioning import levelled, with_voices
from asr.segmentation.recordings import Recordings
from asr.system.speech import Speaker, Speech, group_speakers

Work = Callable[[Speech, Sequence[Utterance]], list[Segment]]
"""Transcribes or aligns one speaker's utterances."""


@dataclass(frozen=True, eq=False)
class Dispatcher:
    recordings: Recordings
    pool: Pool

    def all(
        self,
        work: Work,
        utterances: Sequence[Utterance],
        in_parts: Callable[[Utterance], Transcript],
        long: Sequence[Utterance],
    ) -> Iterator[Transcript]:
        """In no set order. Those that are `long` go to `in_parts`, unless their features are precomputed."""
        given, ready = {u.id: u for u in utterances}, levelled(utterances, self.recordings, self.pool)
        if not self.recordings.frontend.source.stage.reads_audio:
            refuse_long(long)
            long = []
        ids = {u.id for u in long}
        short = with_voices([u for u in ready if u.id not in ids], self.recordings, self.pool)
        for done in self._each(work, short, "speakers"):
            yield _as_given(done, given[done.id])
        for whole in (u for u in ready if u.id in ids):
            try:
                yield _as_given(in_parts(whole), given[whole.id])
            except AsrError as error:
                yield Transcript(given[whole.id], (), problem=str(error))

    def _each(self, work: Work, utterances: Sequence[Utterance], description: str) -> Iterator[Transcript]:
        """One transcript of one segment for each utterance, speaker by speaker."""

        def do(speaker: Speaker) -> list[Transcript]:
            speech = self.recordings.speech(speaker.utterances)
            pairs = enumerate(zip(speaker.utterances, work(speech, speaker.utterances), strict=True))
            return [Transcript(u, (done,), problem=speech.unreadable.get(i, "")) for i, (u, done) in pairs]

        speakers = group_speakers(utterances)
        for transcripts in track(self.pool.map(do, speakers), description, len(speakers)):
            yield from transcripts

    def joined(self, work: Work, whole: Utterance, parts: Sequence[Utterance]) -> Transcript:
        """One transcript of a recording, from the parts that it was cut into."""
        done = sorted(self._each(work, parts, whole.id), key=lambda part: part.id)
        problem = next((part.problem for part in done if part.problem), "")
        return Transcript(whole, tuple(part.segments[0] for part in done), problem=problem)


def _as_given(done: Transcript, given: Utterance) -> Transcript:
    """Of the utterance as the user gave it. Among phones, room tone that was cut is silence."""
    if len(done.segments) != 1 or done.utterance.seconds == given.seconds:
        return replace(done, utterance=given)
    (part,), whole = done.segments, blank_segment(given)
    phones = list(part.phones)
    if phones and whole.start < part.start:
        end = phones.pop(0).end if phones[0].text == SILENCE else part.start
        phones.insert(0, Interval(SILENCE, whole.start, end))
    if phones and part.end < whole.end:
        last = phones.pop().start if phones[-1].text == SILENCE else phones[-1].end
        phones.append(Interval(SILENCE, last, whole.end))
    return replace(done, utterance=given, segments=(replace(part, phones=tuple(phones)),))


def blank_segment(utterance: Utterance) -> Segment:
    start = utterance.audio.start
    return Segment(round(start, 6), round(start + utterance.seconds, 6), utterance.speaker)
