"""Additive noise at chosen signal-to-noise ratios."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from asr.arrays import Array
from asr.corpus.files import files_below, is_audio
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from asr.runtime.digest import digest, source_digest
from asr.system.stage import AugmentStage
from compensation.augment.copying import ONE_OR_MORE, copy_of, seed_of, session
from compensation.augment.signals import band_power, unclipped
from compensation.augment.sounds import Babble, Disguised, Recording, Sound, Synthetic, loop_of, stretch_of

BuiltIn = Literal["white", "pink", "modulated", "varied", "babble"]
Source = Annotated[BuiltIn | Path, Field(union_mode="left_to_right")]
TRAINING_COPIES = 3
BABBLE_SECONDS = 240.0
"""Seconds of training speech that babble is made from, over all its talkers."""
SHORTEST_RECORDING = 0.2


@dataclass(frozen=True)
class Mixed:
    sound: Sound
    snr_db: float
    seed: int
    stretch = 1.0

    @property
    def key(self) -> str:
        return digest(source_digest(__name__), self.sound.key, self.snr_db, self.seed)

    def __call__(self, samples: Array, rate: int) -> Array:
        if not len(samples):
            return samples
        noise = stretch_of(loop_of(self.sound, rate), len(samples), np.random.default_rng(self.seed))
        wanted, power = band_power(samples, rate) / 10 ** (self.snr_db / 10), band_power(noise, rate)
        return unclipped(samples + (wanted / power) ** 0.5 * noise) if power else samples


class Noise(AugmentStage):
    """Adds noise, at an SNR measured over each utterance between 300 and 3400 Hz.

    Test sets hear the second half of a recording, and other sets the first. Built-in noise is drawn afresh
    for each.
    """

    name = "noise"

    source: Annotated[tuple[Source, ...], *ONE_OR_MORE] = Field(
        default=("varied",),
        description="Recordings, folders of them, or white, pink, modulated (pink that swells and fades),"
        " babble (of training speakers) and varied (a random colour and rhythm for each speaker).",
    )
    snr_db: Annotated[tuple[Annotated[float, Field(ge=-30, le=100)], ...], *ONE_OR_MORE] = Field(
        default=(20.0, 15.0, 10.0, 5.0, 0.0), description="Signal-to-noise ratios."
    )
    per_speaker: int | None = Field(
        default=None,
        ge=1,
        description="How many of the noise and SNR pairs each speaker is copied in."
        f" Left out: {TRAINING_COPIES} in a training set, and all in any other.",
    )
    disguise: bool = Field(
        default=True,
        description="In a training set, change a recording's speed and colour a little for each speaker,"
        " so that a short one is not learnt by heart.",
    )
    seed: int = Field(default=0, description="Another number gives other stretches and pairings.")

    @model_validator(mode="after")
    def _usable_sources(self) -> Self:
        self._named()
        return self

    def copies(
        self, utterances: Sequence[Utterance], train: Sequence[Utterance], role: str
    ) -> list[Utterance]:
        named = self._named()
        grid = list(product(named, self.snr_db))
        count = self.per_speaker or (TRAINING_COPIES if role == "train" else len(grid))
        fixed = cache(lambda name: self._fixed_sound(named[name], train, role))

        def sound(name: str, seed: int) -> Sound:
            if (same := fixed(name)) is None:
                return Synthetic(name, seed)
            return Disguised(same, seed) if self.disguise and role == "train" else same

        @cache
        def conditions(who: tuple[str, str]) -> list[tuple[str, float, Sound]]:
            order = np.random.default_rng(seed_of(self.seed, role, who)).permutation(len(grid))
            return [
                (name, snr, sound(name, seed_of(self.seed, role, who, snr)))
                for name, snr in (grid[i] for i in order[:count])
            ]

        return [
            copy_of(u, Mixed(sound, snr, seed_of(self.seed, role, u.id, name, snr)), f"{name}_{snr:g}dB")
            for u in utterances
            for name, snr, sound in conditions(session(u))
        ]

    def _named(self) -> dict[str, str | Utterance]:
        named: dict[str, str | Utterance] = {}
        for source in self.source:
            for name, noise in _recordings(source) if isinstance(source, Path) else [(source, source)]:
                if name in named:
                    raise ValueError(f"two noises are called '{name}'; rename one of the files")
                named[name] = noise
        return named

    def _fixed_sound(self, noise: str | Utterance, train: Sequence[Utterance], role: str) -> Sound | None:
        """The noise that all speakers share, or None if it is synthesised for each speaker."""
        if isinstance(noise, Utterance):
            return _half(noise, second=role == "test")
        return _babble(train, role == "test", self.seed) if noise == "babble" else None


def _recordings(path: Path) -> list[tuple[str, Utterance]]:
    if not path.exists():
        raise ValueError(f"{path} is no file or folder, nor one of {', '.join(get_args(BuiltIn))}")
    root = path if path.is_dir() else path.parent
    files = [path] if path.is_file() else list(filter(is_audio, files_below(path)))
    usable, skipped = survey([Utterance(str(file), AudioSource(file)) for file in files])
    problems = [s.reason for s in skipped]
    problems += [
        f"{u.id} is under {SHORTEST_RECORDING} s long" for u in usable if u.seconds < SHORTEST_RECORDING
    ]
    if problems or not usable:
        raise ValueError(problems[0] if problems else f"{path} holds no audio files")
    return [(re.sub(r"\W", "_", str(Path(u.id).relative_to(root).with_suffix(""))), u) for u in usable]


def _half(noise: Utterance, second: bool) -> Recording:
    middle = noise.seconds / 2
    span = replace(noise.audio, start=middle) if second else replace(noise.audio, end=middle)
    half = Recording(replace(noise, audio=span))
    if not half.loop(noise.rate).any():
        raise AsrError(
            f"{noise.id}: its {'second' if second else 'first'} half is silent; cut the silence off"
        )
    return half


def _babble(train: Sequence[Utterance], second: bool, seed: int) -> Babble:
    """Babble from one half of the training utterances: the `second` for test sets, else the first.

    The seed orders a half but does not choose it, so no seed puts the test's babble into training.
    """
    half = sorted((u for u in train if u.source is None), key=lambda u: seed_of(0, u.id))[second::2]
    shuffled = sorted(half, key=lambda u: seed_of(seed, u.id))
    if not shuffled:
        raise AsrError("babble is made of the training speech, and needs two utterances or more")
    enough = int(np.searchsorted(np.cumsum([u.seconds for u in shuffled]), BABBLE_SECONDS))
    return Babble(tuple(shuffled[: enough + 1]))
