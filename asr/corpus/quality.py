"""Faults of recordings that cost accuracy without stopping anything: damage, clipping and a narrow band."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.corpus.audio import load_channels, mix_down, name_of, open_audio
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, some
from asr.runtime.progress import track

CLIPPED = 0.02
"""The share of samples at the ceiling from which audio is called clipped. Clean speech has up to 0.015."""
_EDGE = 4000  # hertz: where the band of a telephone, or of any 8 kHz recording, ends
_CLIFF = 38.0  # decibels
_WINDOWS, _WINDOW = 12, 2.5  # of a long recording, so many stretches of so many seconds are measured


class Quality(NamedTuple):
    clipped: float = 0.0
    """The share of samples at the ceiling, in the worst channel."""
    narrow: bool = False
    """Whether there is next to nothing above the telephone band, though the sample rate has room."""


def measure(samples: Array, rate: int) -> Quality:
    """Of (samples, channels) at any level."""
    if len(samples) < rate // 4 or not np.isfinite(samples).all():
        return Quality()
    return Quality(
        max(map(_clipped_share, samples.T)), _has_room(rate) and _is_narrow(mix_down(samples), rate)
    )


def _clipped_share(samples: Array) -> float:
    """Lossy coding and resampling make a ceiling ripple, so it is a band, below the very highest peaks."""
    sizes = np.abs(samples - samples.mean())
    ceiling = np.partition(sizes, rank := len(sizes) - 1 - len(sizes) // 1000)[rank]
    return float(np.mean(sizes > 0.85 * ceiling)) if ceiling > 1e-3 else 0.0


def _has_room(rate: int) -> bool:
    return rate > 2.5 * _EDGE


def _is_narrow(samples: Array, rate: int) -> bool:
    size = 1 << int(np.log2(rate / 40))
    frames = samples[: len(samples) // size * size].reshape(-1, size) * np.hanning(size).astype(np.float32)
    power, hertz = (np.abs(np.fft.rfft(frames)) ** 2).mean(axis=0), np.fft.rfftfreq(size, 1 / rate)
    inside = power[(hertz > 0.6 * _EDGE) & (hertz < 0.85 * _EDGE)].mean()
    return bool(power[(hertz > 1.15 * _EDGE) & (hertz < 7500)].mean() * 10 ** (_CLIFF / 10) < inside)


def quality_warnings(utterances: Sequence[Utterance], rate: int, most: int | None = None) -> list[str]:
    """Of surveyed utterances, for a model at `rate`. At most `most`, evenly spread, are listened to."""
    heard = [u for u in utterances if not u.audio.absent]
    files = dict.fromkeys(AudioSource(u.audio.path) for u in heard if u.audio.path)
    damaged = [
        f"{name_of(file)} ({fault})" for file in files for fault in open_audio(file, None).header.faults
    ]
    warnings = [f"damaged audio files, of which what is there is used: {some(damaged)}"] if damaged else []
    chosen = heard[:: -(-len(heard) // most)] if most and heard else heard
    among = f"{len(chosen)} sampled" if len(chosen) < len(heard) else str(len(heard))
    return warnings + describe({u.id: _measured(u) for u in track(chosen, "Measuring audio")}, rate, among)


def describe(qualities: dict[str, Quality], rate: int, among: str = "1") -> list[str]:
    """Warnings about utterances, by id, for a model at `rate`."""
    warnings = []
    if clipped := sorted((-q.clipped, key) for key, q in qualities.items() if q.clipped >= CLIPPED):
        listing = some(f"{key} ({-share:.0%} of samples)" for share, key in clipped)
        warnings.append(
            f"clipping in {len(clipped)} of {among} utterances, which costs accuracy: {listing};"
            " record with less gain"
        )
    if narrow := [key for key, q in qualities.items() if q.narrow and _has_room(rate)]:
        warnings.append(
            f"narrow-band content (nothing above {_EDGE} Hz) in {len(narrow)} of {among} utterances, which"
            f" costs a {rate} Hz model accuracy: {some(narrow)}; `sample_rate: {2 * _EDGE}` suits them"
        )
    return warnings


def measure_array(samples: Array, rate: int) -> Quality:
    """Of mono samples of any length."""
    parts = [samples[round(a * rate) : round(b * rate)] for a, b in _stretches(len(samples) / rate)]
    return measure(np.concatenate(parts)[:, None], rate)


def _stretches(seconds: float) -> list[tuple[float, float]]:
    if seconds <= _WINDOWS * _WINDOW:
        return [(0.0, seconds)]
    return [(start, start + _WINDOW) for start in np.linspace(0, seconds - _WINDOW, _WINDOWS).tolist()]


@lru_cache(maxsize=1 << 13)
def _measured(utterance: Utterance) -> Quality:
    """Remembered, since every variant of an ablation asks. `content` tells a changed file apart."""
    audio, stretches = utterance.audio, _stretches(utterance.seconds)
    spans = [replace(audio, start=audio.start + a, end=audio.start + b) for a, b in stretches]
    whole = replace(utterance, recording=utterance.recording or utterance.id)  # so a command runs once
    try:
        parts = [load_channels(replace(whole, audio=span))[0] for span in spans]
    except AsrError:  # whatever uses the audio reports it
        return Quality()
    return measure(np.concatenate(parts), utterance.rate)
