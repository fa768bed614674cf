"""One speaker's speech, and its frames under any front-end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.runtime.digest import digest, source_digest
from asr.runtime.store import Store
from asr.system.frames import Batch
from asr.system.frontend import Frontend

LONGEST_SPEAKER = 600.0
"""Seconds. A speaker with more is normalised and adapted in parts, which bounds memory."""


@runtime_checkable
class FeatureReader(Protocol):
    """An audio stage whose frames are read from the corpus, and not computed from samples."""

    def read(self, utterance: Utterance) -> Array: ...


@dataclass(frozen=True, eq=False)
class Speaker:
    """Utterances that are normalised and adapted together."""

    name: str
    utterances: tuple[Utterance, ...]

    @cached_property
    def key(self) -> str:
        """Of the audio alone."""
        return digest([(u.content, [effect.key for effect in u.effects]) for u in self.utterances])

    @cached_property
    def seconds(self) -> float:
        return sum(utterance.seconds for utterance in self.utterances)


def group_speakers(utterances: Sequence[Utterance]) -> list[Speaker]:
    """By speaker and condition. An utterance with no speaker label stands alone."""
    groups: dict[tuple[str, str, bool], list[Utterance]] = {}
    for u in sorted(utterances, key=lambda u: u.id):
        groups.setdefault((u.speaker or u.id, u.condition, u.speaker is None), []).append(u)
    speakers = []
    for (name, _, _), group in sorted(groups.items()):
        count = int(sum(u.seconds for u in group) // LONGEST_SPEAKER) + 1
        speakers += [
            Speaker(name, tuple(group[part])) for part in even_parts([u.seconds for u in group], count)
        ]
    return speakers


def even_parts(sizes: Sequence[float], count: int) -> list[slice]:
    """At most `count` runs of consecutive items with nearly equal totals."""
    ends = np.cumsum(sizes)
    part = (ends - np.divide(sizes, 2)) * count // max(ends[-1], 1e-9) if len(ends) else ends
    starts = np.flatnonzero(np.diff(part, prepend=-1)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(ends)], strict=False)]


class Speech:
    """Audio with no transcript and no name for its condition: all that recognition may see.

    Frames are remembered, so a front-end that extends one already used costs only its new steps.
    """

    def __init__(self, audio: Speaker | Sequence[Array], store: Store | None = None) -> None:
        """`audio` may be arrays of samples at the model's rate."""
        self._audio, self._store = audio, store
        self._known: list[tuple[Frontend, Batch]] = []
        self.unreadable: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._audio.utterances if isinstance(self._audio, Speaker) else self._audio)

    def samples(self, rate: int) -> Iterator[Array]:
        """Audio that turns out to be unreadable is empty, and is listed in `unreadable`."""
        if not isinstance(self._audio, Speaker):
            yield from self._audio
            return
        for index, utterance in enumerate(self._audio.utterances):
            if utterance.audio.absent:
                raise AsrError(
                    f"{utterance.origin}: '{utterance.id}' has features but no audio;"
                    " add a wav.scp, or begin the front-end with 'precomputed'"
                )
            try:
                yield load_audio(utterance, rate)
            except AsrError as error:
                self.unreadable[index] = str(error)
                yield np.zeros(0, np.float32)

    def features(self, frontend: Frontend) -> Batch:
        usable = [(len(known.steps), batch) for known, batch in self._known if _begins(frontend, known)]
        done, batch = (
            max(usable, key=lambda pair: pair[0]) if usable else (0, self._extract(frontend.first(0)))
        )
        for part in (frontend.statics(), frontend):
            if len(part.steps) > done:
                done, batch = len(part.steps), self.remember(part, part.transform(batch, done))
        return batch

    def remember(self, frontend: Frontend, batch: Batch) -> Batch:
        self._known = [*self._known[-7:], (frontend, batch)]
        return batch

    def _extract(self, head: Frontend) -> Batch:
        def compute() -> tuple[Batch, list[tuple[int, str]]]:
            frames = [head.extract(head.spectrum(samples)) for samples in self.samples(head.rate)]
            return Batch.of(frames), list(self.unreadable.items())

        if isinstance(self._audio, Speaker) and isinstance(reader := head.audio.stage, FeatureReader):
            return self.remember(head, Batch.of([reader.read(u) for u in self._audio.utterances]))
        if self._store is None or not isinstance(self._audio, Speaker):
            return self.remember(head, compute()[0])
        key = digest("frames", head.key, self._audio.key, source_digest(__name__))
        batch, unreadable = self._store.fetch(key, compute)
        self.unreadable |= dict(unreadable)
        return self.remember(head, batch)

    def select(self, utterances: Sequence[int]) -> "Speech":
        """Some of the utterances. Frames already made are kept, with the whole speaker's normalisation."""
        if isinstance(self._audio, Speaker):
            part = Speech(Speaker(self._audio.name, tuple(self._audio.utterances[u] for u in utterances)))
        else:
            part = Speech([self._audio[u] for u in utterances])
        part._known = [(frontend, batch.select(np.asarray(utterances))) for frontend, batch in self._known]
        return part


def _begins(frontend: Frontend, prefix: Frontend) -> bool:
    same_head = (frontend.audio, frontend.filters, frontend.warp) == (
        prefix.audio,
        prefix.filters,
        prefix.warp,
    )
    return same_head and frontend.steps[: len(prefix.steps)] == prefix.steps
