"""Cutting a recording, from a file or an array, into parts that are short enough to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.segmentation.bic import cluster_if_mixed, cluster_scatters
from asr.segmentation.levels import Sound, gains, sound_of, true_levels
from asr.segmentation.pauses import PER_SECOND, cut_at_pauses, levels_of
from asr.segmentation.speakers import speaker_scatters
from asr.system.frontend import Frontend
from asr.system.speech import Speaker, Speech, amplified

LONGEST_WHOLE = 30.0
"""Seconds. A longer recording is cut at pauses, and may have several speakers."""
_LONE_MARGIN = 3 * PER_SECOND // 2
_BLOCK = 60  # seconds of samples in memory at a time


@dataclass(frozen=True, eq=False)
class Recordings:
    """Reads utterances from their files or, if it is given `samples`, as spans of those."""

    frontend: Frontend
    samples: Array | None = None

    def speech(self, utterances: Sequence[Utterance]) -> Speech:
        if self.samples is None:
            return Speech(Speaker("", tuple(utterances)))
        rate = self.frontend.rate
        spans = ((u.audio.start * rate, (u.audio.start + u.seconds) * rate, u.gain) for u in utterances)
        return Speech([amplified(self.samples[round(a) : round(b)], gain) for a, b, gain in spans])

    def sound(self, whole: Utterance) -> Sound | None:
        """None if it is silent or cannot be read, which is reported when it is searched."""
        try:
            return sound_of(self._levels(whole, true_levels))
        except AsrError:
            return None

    def trimmed(self, whole: Utterance) -> Utterance | None:
        """Trim padding and long silence, which skew normalisation, from both ends. None if all silent."""
        levels = self._levels(whole)
        if not (spans := cut_at_pauses(levels, _LONE_MARGIN)):
            return None
        start, stop = spans[0][0], spans[-1][1]
        return whole if stop - start == len(levels) else span_of(whole, start / PER_SECOND, stop / PER_SECOND)

    def cut(self, whole: Utterance) -> list[Utterance]:
        """The recording's parts in order, each labelled with the speaker that clustering finds for it."""
        parts, scatters = self._parts(whole)
        labels = cluster_scatters(scatters).tolist()
        names: dict[int, str] = {}
        return [
            replace(
                part,
                id=f"{whole.id}-{number:06d}",
                speaker=names.setdefault(label, f"{whole.id}-speaker{len(names) + 1}"),
            )
            for number, (part, label) in enumerate(zip(parts, labels, strict=True), 1)
        ]

    def has_several_voices(self, whole: Utterance) -> bool:
        """False too if it cannot be read, which is reported when it is searched."""
        if not (self.frontend.source.stage.reads_audio and (sound := self.sound(whole))):
            return False
        return bool(
            cluster_if_mixed(self._parts(replace(whole, gain=gains([sound])[0]), pauses=False)[1]).any()
        )

    def _parts(self, whole: Utterance, pauses: bool = True) -> tuple[list[Utterance], Array]:
        """The spans between pauses, and what clustering needs of each."""
        spans, head = cut_at_pauses(self._levels(whole)), self.frontend.first(0)
        parts = [span_of(whole, a / PER_SECOND, b / PER_SECOND) for a, b in spans]
        scatters = [
            speaker_scatters(self.speech([part]).features(head), head.info, pauses)[0] for part in parts
        ]
        return parts, np.array(scatters)

    def _levels(self, whole: Utterance, measure: Callable[[Array, int], Array] = levels_of) -> Array:
        starts = range(0, int(whole.seconds) + 1, _BLOCK)
        spans = (span_of(whole, start, min(start + _BLOCK, whole.seconds)) for start in starts)
        blocks = spans if whole.seconds > _BLOCK else [whole]
        return np.concatenate([measure(self._samples(block), self.frontend.rate) for block in blocks])

    def _samples(self, utterance: Utterance) -> Array:
        speech = self.speech([utterance])
        samples = next(speech.signals(self.frontend.rate)).samples
        if speech.unreadable:
            raise AsrError(*speech.unreadable.values())
        return samples


def span_of(whole: Utterance, start: float, end: float) -> Utterance:
    """Times are counted from the start of `whole`."""
    audio = replace(whole.audio, start=whole.audio.start + start, end=whole.audio.start + end)
    recording = whole.recording or whole.id
    return replace(whole, audio=audio, seconds=end - start, recording=recording, words=None, features=None)
