"""Sources of noise. Each gives a loop of samples, from which every utterance takes a stretch."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
import soxr
from scipy import fft

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.runtime.digest import digest
from compensation.augment.signals import filtered, octaves, ripple

LOOP_SECONDS = 8
TALKERS = 8
"""Simultaneous talkers in babble."""


class Sound(Hashable, Protocol):
    @property
    def key(self) -> str: ...

    def loop(self, rate: int) -> Array: ...


@lru_cache(16)
def loop_of(sound: Sound, rate: int) -> Array:
    return sound.loop(rate).astype(np.float32, copy=False)


def stretch_of(loop: Array, size: int, rng: np.random.Generator) -> Array:
    """`size` samples from a random place in the loop, wrapping around. All-zero stretches are redrawn."""
    for start in rng.integers(len(loop), size=100).tolist():
        head = loop[start : start + size]
        stretch = np.concatenate([head, np.resize(loop[: size - len(head)], size - len(head))])
        if stretch.any():
            break
    return stretch


@dataclass(frozen=True)
class Recording:
    span: Utterance

    @property
    def key(self) -> str:
        return digest(self.span.content, self.span.audio.start, self.span.audio.end)

    def loop(self, rate: int) -> Array:
        return load_audio(self.span, rate)


@dataclass(frozen=True)
class Babble:
    speech: tuple[Utterance, ...]

    @cached_property
    def key(self) -> str:
        return digest([u.content for u in self.speech])

    def loop(self, rate: int) -> Array:
        """Join the utterances at equal power, cut the result into TALKERS equal parts, and add those up."""
        parts = [samples for u in self.speech if (samples := load_audio(u, rate)).any()]
        stream = np.concatenate([np.zeros(TALKERS), *(part / np.sqrt(np.mean(part**2)) for part in parts)])
        return stream[len(stream) % TALKERS :].reshape(TALKERS, -1).sum(axis=0)


@dataclass(frozen=True)
class Disguised:
    """A random stretch of another sound, resampled and filtered at random so that it is not memorised."""

    sound: Sound
    seed: int

    @property
    def key(self) -> str:
        return digest(self.sound.key, self.seed)

    def loop(self, rate: int) -> Array:
        rng, whole = np.random.default_rng(self.seed), loop_of(self.sound, rate)
        part = stretch_of(whole, 2 * LOOP_SECONDS * rate, rng)
        part = soxr.resample(part, rate * 2 ** rng.uniform(-0.3, 0.3), rate, "MQ")
        return filtered(part, rate, lambda hz: ripple(hz, rng, 3.0))


@dataclass(frozen=True)
class Synthetic:
    kind: str
    seed: int

    @property
    def key(self) -> str:
        return digest(self.kind, self.seed)

    def loop(self, rate: int) -> Array:
        rng = np.random.default_rng(self.seed)
        if self.kind == "varied":
            return _scene(rng, rate)
        noise = _coloured(rng, rate, 0.0 if self.kind == "white" else -3.0, 0.0)
        return noise * _envelope(rng, rate, 4.0, 6.0) if self.kind == "modulated" else noise


def _coloured(rng: np.random.Generator, rate: int, tilt: float, ripple_db: float) -> Array:
    """Gaussian noise of unit power around 1 kHz, whose spectrum rises by `tilt` dB an octave."""
    hz = fft.rfftfreq(LOOP_SECONDS * rate, 1 / rate).astype(np.float32)
    gains = (10 ** (tilt * octaves(hz) / 20) * ripple(hz, rng, ripple_db)).astype(np.float32)
    gains /= np.sqrt(np.mean(gains[np.abs(octaves(hz)) < 1.75] ** 2))
    return fft.irfft(rng.standard_normal(2 * len(hz), np.float32).view(np.complex64) * gains)


def _envelope(rng: np.random.Generator, rate: int, hz: float, decibels: float) -> Array:
    """A random amplitude envelope for one loop, with `hz` knots a second of deviation `decibels`."""
    knots = 10 ** (rng.normal(0, decibels, (max(2, round(hz * LOOP_SECONDS)), 1)).astype(np.float32) / 20)
    ramp = np.linspace(0, 1, LOOP_SECONDS * rate // len(knots) + 1, endpoint=False, dtype=np.float32)
    return (knots + (np.roll(knots, -1) - knots) * ramp).ravel()[: LOOP_SECONDS * rate]


def _scene(rng: np.random.Generator, rate: int) -> Array:
    """The `varied` noise: a slowly modulated background and two weaker, more strongly modulated sources.

    Each of the three has its own random spectrum.
    """
    tilt = rng.uniform(-10, 1)
    scene = _coloured(rng, rate, tilt, 4.0) * _envelope(rng, rate, 1.0, rng.uniform(0, 3))
    for _ in range(2):
        envelope = _envelope(rng, rate, 2 ** rng.uniform(0, 4.5), rng.uniform(3, 10))
        level = 10 ** (rng.uniform(-18, 0) / 20) / np.sqrt(np.mean(envelope**2))
        scene += level * envelope * _coloured(rng, rate, tilt + rng.normal(0, 3), 8.0)
    return scene
