"""One speaker's speech, and its frames under any front-end."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.runtime.digest import digest, source_digest
from asr.runtime.store import Store
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.source import Signal
from asr.system.speaker_state import SpeakerState
from asr.system.streams import Packed

LONGEST_SPEAKER = 600.0
"""Seconds. A speaker with more is normalised and adapted in parts, which bounds memory."""


T = TypeVar("T")
REMEMBERED = 8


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
    """By speaker, voice and condition. An utterance with no speaker label stands alone."""
    groups: dict[tuple[str, str, bool], list[Utterance]] = {}
    for u in sorted(utterances, key=lambda u: u.id):
        name = f"{u.speaker} (voice {u.voice})" if u.voice else u.speaker or u.id
        groups.setdefault((name, u.condition, u.speaker is None), []).append(u)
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


def amplified(samples: Array, decibels: float) -> Array:
    return samples * np.float32(10 ** (decibels / 20)) if decibels else samples


class Speech:
    """One speaker's audio, with no transcript and no name for its condition: all that recognition may see.

    Recent frames are remembered, so a front-end that extends one already used costs only its new steps.
    """

    def __init__(self, audio: Speaker | Sequence[Array], store: Store | None = None) -> None:
        """`audio` may be arrays of samples at the model's rate."""
        self._audio, self._store = audio, store
        self._recent: dict[str, Batch] = {}
        self._normalised: dict[str, Batch] = {}
        self._streams: dict[str, Batch] = {}
        self._packed: dict[str, list[Packed]] = {}
        self._joined: dict[str, Array] = {}
        self._whole: Speech | None = None
        self.places = tuple(range(len(audio.utterances if isinstance(audio, Speaker) else audio)))
        """Which of the speaker's utterances these are."""
        self.unreadable: dict[int, str] = {}
        """By place, why an utterance's audio could not be read. Such audio counts as empty."""

    def __len__(self) -> int:
        return len(self.places)

    @property
    def store(self) -> Store | None:
        return self._store

    def select(self, utterances: Sequence[int]) -> "Speech":
        """Some of the utterances. They are still normalised with the statistics of the whole speaker."""
        part = copy(self)
        part._whole = self if self._whole is None else self._whole
        part._recent, part.places = {}, tuple(self.places[u] for u in utterances)
        return part

    def signals(self, rate: int) -> Iterator[Signal]:
        for place in self.places:
            utterance = self._audio.utterances[place] if isinstance(self._audio, Speaker) else None
            yield Signal(rate, partial(self._load, place, rate), utterance)

    def features(self, frontend: Frontend) -> Batch:
        keys = frontend.keys
        done = next((n for n in reversed(range(len(keys))) if keys[n] in self._recent), None)
        done, batch = self._begin(frontend) if done is None else (done, self._recent[keys[done]])
        joining = partial(self.joining, frontend, batch.bounds)
        # Adapters come back to the statics, and to the input of the first speaker transform.
        for stop in sorted({done, len(frontend.statics().steps), frontend.shared_steps, len(frontend.steps)}):
            if stop >= done:
                done, batch = stop, frontend.transform(batch, done, stop, joining)
                self._recent.pop(keys[done], None)
                self._recent[keys[done]] = batch
        self._recent = dict(list(self._recent.items())[-REMEMBERED:])
        return batch

    def joining(self, frontend: Frontend, bounds: Array, place: int) -> Array:
        """The columns that the front-end's `Join` at `place` adds to utterances of these bounds."""
        if not frontend.steps[place].params:
            return frontend.joining(place, bounds, self._stream)
        if (key := frontend.for_speaker(SpeakerState()).keys[place + 1]) not in self._joined:
            self._joined = {key: frontend.joining(place, bounds, self._stream)}
        return self._joined[key]

    def wide_frames(self, frontend: Frontend, stream: Frontend) -> Batch:
        """One of the front-end's wide streams, normalised, and on its own clock."""
        return frontend.normalised(stream, self._stream(stream))

    def cached(self, key: Callable[[], str], compute: Callable[[], T]) -> T:
        """The result of some work on this speech, through the store if there is one."""
        if self._store is None or not isinstance(self._audio, Speaker):
            return compute()
        return self._store.fetch(digest(key(), self._audio.key, self.places), compute)

    def _begin(self, frontend: Frontend) -> tuple[int, Batch]:
        """How many steps are done, and the frames after them, for a front-end of which none is remembered.

        A selection takes the whole speaker's frames after the last step that may look at all of them.
        """
        if self._whole is None:
            return 0, self._extract(frontend)
        shared = frontend.steps[: frontend.shared_steps]
        done = max((n for n, step in enumerate(shared, 1) if step.stage.reach() is None), default=0)
        if (key := frontend.keys[done]) not in self._normalised:
            self._normalised[key] = self._whole.features(frontend.first(done))
        return done, self._normalised[key].select(np.array(self.places, np.int64))

    def _stream(self, stream: Frontend) -> Batch:
        if stream.source.stage.spectral or stream.source.stage.wide:
            return self._extract(stream)
        if stream.key not in self._streams:
            self._streams[stream.key] = self._extract(stream)
        return self._streams[stream.key]

    def _pack(self, frontend: Frontend, place: int, signal: Signal) -> Packed:
        """Wide frames are slow to make, so they are kept by utterance, however speakers are grouped."""

        def compute() -> tuple[Packed, str | None]:
            return Packed.of(frontend.extract(signal)), self.unreadable.get(place)

        if self._store is None or (u := signal.utterance) is None or not frontend.source.stage.reads_audio:
            return compute()[0]
        code = [source_digest(part.__module__) for part in (load_audio, Packed)]
        audio = u.content, u.gain, [effect.key for effect in u.effects]
        packed, problem = self._store.fetch(digest(frontend.rate, frontend.source.key, audio, code), compute)
        self.unreadable.update({place: problem} if problem else {})
        return Packed(*packed)

    def _extract(self, frontend: Frontend) -> Batch:
        if frontend.source.stage.wide:
            if (source := frontend.source.key) not in self._packed:
                signals = zip(self.places, self.signals(frontend.rate), strict=True)
                self._packed[source] = [self._pack(frontend, place, signal) for place, signal in signals]
            return Batch.of([packed.frames() for packed in self._packed[source]])

        def compute() -> tuple[Array, Array, list[tuple[int, str]]]:
            batch = Batch.of([frontend.extract(signal) for signal in self.signals(frontend.rate)])
            return batch.frames, batch.bounds, list(self.unreadable.items())

        def key() -> str:
            return digest("frames", frontend.keys[0], source_digest(__name__))

        frames, bounds, unreadable = (
            self.cached(key, compute) if frontend.source.stage.reads_audio else compute()
        )
        self.unreadable.update(unreadable)
        return Batch(frames, bounds)

    def _load(self, place: int, rate: int) -> Array:
        if not isinstance(self._audio, Speaker):
            return self._audio[place]
        if (utterance := self._audio.utterances[place]).audio.absent:
            raise AsrError(
                f"{utterance.origin}: '{utterance.id}' has features but no audio;"
                " add a wav.scp, or begin the front-end with 'precomputed'"
            )
        try:
            return amplified(load_audio(utterance, rate), utterance.gain)
        except AsrError as error:
            self.unreadable[place] = str(error)
            return np.zeros(0, np.float32)
