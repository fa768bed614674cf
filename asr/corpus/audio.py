"""Loading a recording, or converting a user's array, as mono float32 samples at the model's rate."""

import math
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from numbers import Real

import numpy as np
import soxr

from asr.arrays import Array
from asr.corpus.recording import Header, Recording
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError

_MAX_CHANNELS = 64
_LOWEST_RATE, _HIGHEST_RATE = 1000, 1_000_000
_INVERTED = -0.1  # the correlation below which a channel counts as inverted


def load_audio(utterance: Utterance, rate: int) -> Array:
    """The utterance's samples: mono float32 in [-1, 1] at `rate`, with its effects applied."""
    samples = _mono_resampled(*load_channels(utterance), rate, name_of(utterance.audio))
    for effect in utterance.effects:
        samples = effect(samples, rate)
    return np.clip(samples, -1, 1).astype(np.float32, copy=False) if utterance.effects else samples


def load_channels(utterance: Utterance) -> tuple[Array, int]:
    """The utterance's (samples, channels) as they are stored, and their rate."""
    source = utterance.audio
    recording = open_audio(source, _output_for(utterance))
    span = frame_span(source, recording.header)
    with _naming(source):
        samples = recording.read(*span)
    return samples if source.channel is None else samples[:, [source.channel]], recording.header.rate


def to_mono_rate(samples: Array, rate: int, target_rate: int) -> Array:
    """Mono float32 in [-1, 1] from (samples,), (samples, channels) or (channels, samples).

    Integers are scaled by their type's range. Wider ones that all fit in 16 bits count as 16-bit, and 64-bit
    ones, which is what a list becomes, as 32-bit at most.
    """
    check_rate(rate)
    try:
        samples = np.asarray(samples)
    except (ValueError, TypeError, RuntimeError) as error:
        raise AsrError(f"audio must be a 1-D or 2-D array of numbers ({error})") from None
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise AsrError(f"audio must be a 1-D or 2-D array of numbers, not {samples.dtype} {samples.shape}")
    if samples.size == 0:
        return np.zeros(0, np.float32)
    if samples.ndim == 2:
        samples = samples.T if samples.shape[0] < samples.shape[1] else samples
        if samples.shape[1] > _MAX_CHANNELS:
            raise AsrError(f"an array of shape {samples.shape} has over {_MAX_CHANNELS} channels; pass audio")
    floats = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        unsigned = samples.dtype.kind == "u"
        fits = np.abs(floats).max() <= 2 ** (15 + unsigned)
        floats /= 2.0 ** (min(8 * samples.itemsize, 16 if fits else 32) - 1)
        floats -= unsigned
    return _mono_resampled(floats, rate, target_rate, "the audio array")


def check_rate(rate: object) -> None:
    """Raise AsrError unless this can be a sample rate."""
    hertz = float(rate) if isinstance(rate, Real) else math.nan
    if not _LOWEST_RATE <= hertz <= _HIGHEST_RATE:
        raise AsrError(
            f"a sample rate must be a positive number of hertz, from {_LOWEST_RATE:,} to {_HIGHEST_RATE:,},"
            f" not {rate!r}; give one such as rate=16000"
        )


def mix_down(samples: Array) -> Array:
    """The mean of (samples, channels), after turning over any channel that would cancel the strongest."""
    count = samples.shape[1]
    if count == 1 or len(samples) < 2:
        return samples[:, 0]
    with np.errstate(all="ignore"):
        some = samples[:: len(samples) // 100_000 + 1].astype(float)
        covariance = np.cov(some, rowvar=False)
        deviation = np.sqrt(covariance.diagonal())
        main = np.argmax(deviation >= deviation.max() / 2)  # the first of them, so that segments agree
        inverted = covariance[main] < _INVERTED * deviation[main] * deviation
        return samples @ (np.where(inverted, -1, 1) / count).astype(np.float32)


def name_of(source: AudioSource) -> str:
    """The recording's path or command, for error messages."""
    return str(source.path) if source.command is None else f"`{source.command}`"


def run_command(command: str) -> bytes:
    """What a shell command writes to stdout."""
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-300:] or "no message"
        raise AsrError(f"`{command}`: the command failed with status {done.returncode} ({said})")
    return done.stdout


def open_audio(source: AudioSource, output: bytes | None) -> Recording:
    """Open the source's file, or else its command's `output`."""
    with _naming(source):
        return Recording(source.path, output)


def frame_span(source: AudioSource, header: Header) -> tuple[int, int]:
    """The source's first and one-past-last sample, clipped to the recording. Checks its channel too."""
    if source.channel is not None and not 0 <= source.channel < header.channels:
        problem = f"there is no channel {source.channel}: it has {header.channels}, counted from 0"
        raise AsrError(f"{name_of(source)}: {problem}")
    rate, frames = header.rate, header.frames
    last = frames if source.end is None else round(min(source.end * rate, frames))
    return round(min(source.start * rate, last)), last


def _output_for(utterance: Utterance) -> bytes | None:
    command = utterance.audio.command
    if command is None:
        return None
    if utterance.recording and utterance.content:
        return _recent_output(command, utterance.content.partition("-")[0])
    return run_command(command)


@lru_cache(maxsize=4)
def _recent_output(command: str, recording_digest: str) -> bytes:
    """Cache a command's output, so that the segments of one recording run it only once.

    `recording_digest` is there only for the cache key, so that a changed recording is read again.
    """
    return run_command(command)


def _mono_resampled(samples: Array, rate: int, target_rate: int, name: str) -> Array:
    if samples.ndim == 2:
        samples = mix_down(samples)
    samples = np.ascontiguousarray(samples)
    if not len(samples):
        return samples
    peak = max(samples.max(), -samples.min())
    if not np.isfinite(peak):
        raise AsrError(f"{name}: some samples are NaN or infinite; export the audio again")
    if peak > 1:  # float audio has no ceiling, and clipping it would distort
        samples = samples / peak
    if rate != target_rate:
        samples = np.clip(soxr.resample(samples, rate, target_rate), -1, 1)
    return samples


@contextmanager
def _naming(source: AudioSource) -> Iterator[None]:
    try:
        yield
    except AsrError as error:
        raise AsrError(f"{name_of(source)}: {error}") from None
