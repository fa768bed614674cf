"""Sharing transcription or alignment among threads, speaker by speaker, with long recordings in parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from asr.corpus.survey import refuse_long
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.results import Segment, Transcript
from asr.runtime.pool import Pool
from asr.runtime.progress import track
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
        if not self.recordings.frontend.source.stage.reads_audio:
            refuse_long(long)
            long = []
        ids = {u.id for u in long}
        yield from self._each(work, [u for u in utterances if u.id not in ids], "speakers")
        for whole in long:
            try:
                yield in_parts(whole)
            except AsrError as error:
                yield Transcript(whole, (), problem=str(error))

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


def blank_segment(utterance: Utterance) -> Segment:
    start = utterance.audio.start
    return Segment(round(start, 6), round(start + utterance.seconds, 6), utterance.speaker)
