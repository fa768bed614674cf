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
_EDGES = (4000, 5500)  # hertz: half of the usual low sample rates
_CLIFF = 38.0  # decibels
_WINDOWS, _WINDOW = 12, 2.5  # of a long recording, so many stretches of so many seconds are measured


class Quality(NamedTuple):
    clipped: float = 0.0
    """The share of samples at the ceiling, in the worst channel."""
    edge: int | None = None
    """The frequency above which there is next to nothing, if that is well below half of the sample rate."""


def measure(samples: Array, rate: int) -> Quality:
    """Of (samples, channels) at any level."""
    if len(samples) < rate // 4 or not np.isfinite(samples).all():
        return Quality()
    return Quality(max(map(_clipped_share, samples.T)), _band_edge(mix_down(samples), rate))


def _clipped_share(samples: Array) -> float:
    """Lossy coding and resampling make a ceiling ripple, so it is a band, below the very highest peaks."""
    sizes = np.abs(samples - samples.mean())
    ceiling = np.partition(sizes, rank := len(sizes) - 1 - len(sizes) // 1000)[rank]
    return float(np.mean(sizes > 0.85 * ceiling)) if ceiling > 1e-3 else 0.0


def _band_edge(samples: Array, rate: int) -> int | None:
    size = 1 << int(np.log2(rate / 40))
    frames = samples[: len(samples) // size * size].reshape(-1, size) * np.hanning(size).astype(np.float32)
    power, hertz = (np.abs(np.fft.rfft(frames)) ** 2).mean(axis=0), np.fft.rfftfreq(size, 1 / rate)
    for edge in (edge for edge in _EDGES if 2.5 * edge < rate):
        inside = power[(hertz > 0.6 * edge) & (hertz < 0.85 * edge)].mean()
        if power[(hertz > 1.15 * edge) & (hertz < 7500)].mean() * 10 ** (_CLIFF / 10) < inside:
            return edge
    return None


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
    if narrow := {key: q.edge for key, q in qualities.items() if q.edge and 2.5 * q.edge < rate}:
        listing = some(f"{key} (nothing above {edge} Hz)" for key, edge in narrow.items())
        warnings.append(
            f"narrow-band content in {len(narrow)} of {among} utterances, which costs a {rate} Hz model"
            f" accuracy: {listing}; training with `sample_rate: {2 * min(narrow.values())}` suits them"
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
