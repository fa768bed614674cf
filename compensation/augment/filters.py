"""Linear distortions: a microphone or line, and a room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.runtime.digest import digest, source_digest
from asr.system.stage import AugmentStage
from compensation.augment.copying import ONE_OR_MORE, copy_of, seed_of, session
from compensation.augment.signals import SPEECH_BAND, convolved, filtered, ripple, unclipped

Response = Literal["telephone", "muffled", "thin", "random"]
_PASS_BANDS = {"telephone": (*SPEECH_BAND, 4), "muffled": (0.0, 1000.0, 1), "thin": (1000.0, np.inf, 1)}
"""Butterworth edges in Hz, and order."""


@dataclass(frozen=True)
class Filtered:
    response: Response
    seed: int
    stretch = 1.0

    @property
    def key(self) -> str:
        return digest(source_digest(__name__), self.response, self.seed)

    def gain(self, hz: Array) -> Array:
        if self.response == "random":
            return ripple(hz, np.random.default_rng(self.seed), 6.0)
        low, high, order = _PASS_BANDS[self.response]
        return ((1 + (low / np.maximum(hz, 1)) ** (2 * order)) * (1 + (hz / high) ** (2 * order))) ** -0.5

    def __call__(self, samples: Array, rate: int) -> Array:
        return unclipped(filtered(samples, rate, self.gain)) if len(samples) else samples


class Channel(AugmentStage):
    """Passes speech through a fixed filter, as a microphone or a telephone line does."""

    name = "channel"

    response: Annotated[tuple[Response, ...], *ONE_OR_MORE] = Field(
        default=("telephone",),
        description="One copy for each. telephone keeps 300 to 3400 Hz; muffled falls by 6 dB an octave above"
        " 1 kHz, and thin below it; random gives each speaker a response of their own.",
    )
    seed: int = Field(default=0, description="Another number gives other random responses.")

    def copies(
        self, utterances: Sequence[Utterance], train: Sequence[Utterance], role: str
    ) -> list[Utterance]:
        return [
            copy_of(u, Filtered(response, seed_of(self.seed, role, session(u))), response)
            for response in self.response
            for u in utterances
        ]


@dataclass(frozen=True)
class Room:
    rt60: float
    direct_db: float
    seed: int
    stretch = 1.0

    @property
    def key(self) -> str:
        return digest(source_digest(__name__), self.rt60, self.direct_db, self.seed)

    def impulse_response(self, rate: int) -> Array:
        """A unit-energy room response: the direct sound, then noise that decays 60 dB in `rt60` seconds."""
        seconds = np.arange(1, int(self.rt60 * rate)) / rate
        tail = np.random.default_rng(self.seed).normal(size=len(seconds)) * 1000 ** (-seconds / self.rt60)
        response = np.r_[10 ** (self.direct_db / 20), tail / np.linalg.norm(tail)]
        return (response / np.linalg.norm(response)).astype(np.float32)

    def __call__(self, samples: Array, rate: int) -> Array:
        return unclipped(convolved(samples, self.impulse_response(rate))) if len(samples) else samples


class Reverb(AugmentStage):
    """Puts each speaker in a simulated room of their own, whose echoes die away exponentially."""

    name = "reverb"

    rt60: Annotated[tuple[Annotated[float, Field(ge=0.01, le=10)], ...], *ONE_OR_MORE] = Field(
        default=(0.4,), description="Seconds in which echoes fall by 60 dB. One copy for each."
    )
    direct_db: float = Field(
        default=0.0, ge=-40, le=40, description="Energy of the direct sound over that of the echoes."
    )
    seed: int = Field(default=0, description="Another number gives other rooms.")

    def copies(
        self, utterances: Sequence[Utterance], train: Sequence[Utterance], role: str
    ) -> list[Utterance]:
        return [
            copy_of(u, Room(rt60, self.direct_db, seed_of(self.seed, role, session(u))), f"reverb_{rt60:g}s")
            for rt60 in self.rt60
            for u in utterances
        ]
