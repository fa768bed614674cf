"""Decoding a set whose speakers each give some utterances to enrolment, and the rest to scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asr.adaptation.enrolment import enrol
from asr.config.speakers import SpeakerOptions
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.experiment.language import LanguageSource
from asr.language.lexicon import Lexicon
from asr.runtime.digest import digest, source_digest
from asr.runtime.store import Store
from asr.system.dataset import Dataset
from asr.system.recogniser import Recogniser, Recognition
from asr.system.speech import Speaker, Speech

Passes = dict[str, Sequence[tuple[str, ...]]]
"""For each pass in turn, by name, the words of each utterance. Under REJECTED, its reason or none."""
REJECTED = "rejected"


def rejections(recognition: Recognition) -> Passes:
    return {REJECTED: [(v.rejected,) if v.rejected else () for v in recognition.verdicts]}


@dataclass(frozen=True)
class Enrolment:
    options: SpeakerOptions
    language: LanguageSource
    lexicon: Lexicon

    def scored(self, data: Dataset, name: str) -> list[Utterance]:
        """They depend on neither the seconds nor the supervision, so that results can be compared."""
        if not any(map(self._set_aside, data.speakers)):
            raise AsrError(f"{name}: enrolment needs speakers with several utterances; remove enrol_seconds")
        return [u for speaker in data.speakers for u in speaker.utterances[self._set_aside(speaker) :]]

    def key(self, data: Dataset) -> str:
        given = [list(self._transcripts(speaker).values()) for speaker in data.speakers]
        return digest(self.options.model_dump(), given)

    def decoder(self, recogniser: Recogniser, store: Store) -> Callable[[Speaker], Passes]:
        plain = replace(recogniser, system=replace(recogniser.system, adapters=()))
        plain_key = digest(plain.first_pass_key, plain.system.decode.model_dump(), source_digest(__name__))

        def decode(speaker: Speaker) -> Passes:
            speech, scored = Speech(speaker, store), range(self._set_aside(speaker), len(speaker.utterances))

            def transcribe(ready: Recogniser, name: str) -> Passes:
                recognition = ready.recognise(speech.select(scored))
                return rejections(recognition) | {name: recognition.transcripts()}

            key = digest(plain_key, speaker.key, scored.start)
            before = store.fetch(key, lambda: transcribe(plain, "unadapted"))
            if not recogniser.system.adapters:
                return before
            system = enrol(recogniser, speech, self._transcripts(speaker), self._seconds)
            return before | transcribe(replace(recogniser, system=system), "enrolled")

        return decode

    @property
    def _seconds(self) -> float | None:
        return None if self.options.enrol_seconds == "all" else self.options.enrol_seconds

    def _set_aside(self, speaker: Speaker) -> int:
        count = len(speaker.utterances)
        return min(max(round(count * self.options.enrol_share), 1), count - 1)

    def _transcripts(self, speaker: Speaker) -> dict[int, Sequence[str] | None]:
        aside = speaker.utterances[: self._set_aside(speaker)]
        starts = np.cumsum([0, *(u.seconds for u in aside)])
        return {
            place: self.language.reference(u, self.lexicon) if self.options.supervised else None
            for place, u in enumerate(aside)
            if self._seconds is None or starts[place] < self._seconds
        }
