"""From what a user has, files or an array, to speakers whose utterances are short enough to search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asr.arrays import Array
from asr.corpus.survey import refuse_long
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.results import Segment, Transcript
from asr.runtime.pool import Pool
from asr.runtime.progress import track
from asr.segmentation.bic import cluster_scatters, scatter
from asr.segmentation.pauses import PER_SECOND, cut_at_pauses, levels_of
from asr.system.frontend import Frontend
from asr.system.speech import FeatureReader, Speaker, Speech, group_speakers

LONGEST_WHOLE = 30.0
"""Seconds. A longer recording is cut at pauses, and may have several speakers."""
_LONE_MARGIN = 3 * PER_SECOND // 2
_BLOCK = 60  # seconds of samples in memory at a time

Work = Callable[[Speech, Sequence[Utterance]], list[Segment]]
"""Transcribes or aligns one speaker's utterances."""


@dataclass(frozen=True, eq=False)
class Recordings:
    """Reads utterances from their files or, if it is given `samples`, as spans of those."""

    frontend: Frontend
    pool: Pool
    samples: Array | None = None

    def speech(self, utterances: Sequence[Utterance]) -> Speech:
        if self.samples is None:
            return Speech(Speaker("", tuple(utterances)))
        rate = self.frontend.rate
        spans = ((u.audio.start, u.audio.start + u.seconds) for u in utterances)
        return Speech([self.samples[round(start * rate) : round(end * rate)] for start, end in spans])

    def all(
        self,
        work: Work,
        utterances: Sequence[Utterance],
        in_parts: Callable[[Utterance], Transcript],
        long: Sequence[Utterance],
    ) -> Iterator[Transcript]:
        """In no set order. Those that are `long` go to `in_parts`, unless their features are precomputed."""
        if isinstance(self.frontend.audio.stage, FeatureReader):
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
            speech = self.speech(speaker.utterances)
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

    def trimmed(self, whole: Utterance) -> Utterance | None:
        """Without padding or long silence at its ends, which would skew normalisation. None if all silent."""
        levels = self._levels(whole)
        if not (spans := cut_at_pauses(levels, _LONE_MARGIN)):
            return None
        start, stop = spans[0][0], spans[-1][1]
        return whole if stop - start == len(levels) else span_of(whole, start / PER_SECOND, stop / PER_SECOND)

    def cut(self, whole: Utterance) -> list[Utterance]:
        """The recording's parts in order, each labelled with the speaker that clustering finds for it."""
        parts = [
            span_of(whole, a / PER_SECOND, b / PER_SECOND) for a, b in cut_at_pauses(self._levels(whole))
        ]
        head = self.frontend.first(0)
        statics = (self.speech([part]).features(head).frames for part in parts)
        labels = cluster_scatters(np.array([scatter(frames) for frames in statics])).tolist()
        names: dict[int, str] = {}
        return [
            replace(
                part,
                id=f"{whole.id}-{number:06d}",
                speaker=names.setdefault(label, f"{whole.id}-speaker{len(names) + 1}"),
            )
            for number, (part, label) in enumerate(zip(parts, labels, strict=True), 1)
        ]

    def _levels(self, whole: Utterance) -> Array:
        starts = range(0, int(whole.seconds) + 1, _BLOCK)
        blocks = (span_of(whole, start, min(start + _BLOCK, whole.seconds)) for start in starts)
        return np.concatenate([levels_of(self._samples(block), self.frontend.rate) for block in blocks])

    def _samples(self, utterance: Utterance) -> Array:
        speech = self.speech([utterance])
        (samples,) = speech.samples(self.frontend.rate)
        if speech.unreadable:
            raise AsrError(*speech.unreadable.values())
        return samples


def span_of(whole: Utterance, start: float, end: float) -> Utterance:
    """Times are counted from the start of `whole`."""
    audio = replace(whole.audio, start=whole.audio.start + start, end=whole.audio.start + end)
    recording = whole.recording or whole.id
    return replace(whole, audio=audio, seconds=end - start, recording=recording, words=None, features=None)


def blank_segment(utterance: Utterance) -> Segment:
    start = utterance.audio.start
    return Segment(round(start, 6), round(start + utterance.seconds, 6), utterance.speaker)
