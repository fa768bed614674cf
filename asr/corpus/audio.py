"""Loading a recording, or converting a user's array, as mono float32 samples at the model's rate."""

import io
import subprocess
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from asr.arrays import Array
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError

_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
_MAX_CHANNELS = 64
_MP3_LEAD_SECONDS = 2  # frames borrow bits from earlier ones, so those just after a seek decode as silence
_LONGEST_VORBIS_PAGE = 255 * 4096  # samples; libsndfile 1.2.2 lands on the wrong one in a file's last page


def load_audio(utterance: Utterance, rate: int) -> Array:
    """The utterance's samples: mono float32 in [-1, 1] at `rate`, with its effects applied."""
    source = utterance.audio
    with open_audio(source, _output_for(utterance)) as file:
        first, last = frame_span(source, file)
        lead = first - _safe_seek(file, first) if first else 0
        try:
            if first > lead:
                file.seek(first - lead)
            samples = file.read(last - first + lead, dtype="float32")[lead:]
        except soundfile.LibsndfileError as error:
            raise _error(source, f"the audio is damaged ({error.error_string}); copy it again") from None
    if samples.ndim == 2 and source.channel is not None:
        samples = samples[:, source.channel]
    samples = _mono_resampled(samples, file.samplerate, rate, name_of(source))
    for effect in utterance.effects:
        samples = effect(samples, rate)
    return np.clip(samples, -1, 1).astype(np.float32, copy=False) if utterance.effects else samples


def to_mono_rate(samples: Array, rate: int, target_rate: int) -> Array:
    """Mono float32 in [-1, 1] from (samples,), (samples, channels) or (channels, samples).

    Integers are scaled by their type's range. 64-bit ones, which is what a list becomes, count as 16-bit.
    """
    samples = np.asarray(samples)
    if rate <= 0 or target_rate <= 0:
        raise AsrError(f"a sample rate must be positive, not {min(rate, target_rate)}")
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
        floats /= 2.0 ** (15 if samples.itemsize == 8 else 8 * samples.itemsize - 1)
        floats -= samples.dtype.kind == "u"
    return _mono_resampled(floats, rate, target_rate, "the audio array")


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


def open_audio(source: AudioSource, output: bytes | None) -> soundfile.SoundFile:
    """Open the source's file, or else its command's `output`."""
    try:
        file = soundfile.SoundFile(source.path if output is None else io.BytesIO(output))
    except (soundfile.LibsndfileError, TypeError, UnicodeError):  # TypeError: a name that ends in .raw
        raise _error(source, _why_unreadable(source.path, output)) from None
    if file.frames == _UNKNOWN_LENGTH:
        file.close()
        raise _error(source, "the audio is cut short or does not state its length; convert it to WAV")
    return file


def frame_span(source: AudioSource, file: soundfile.SoundFile) -> tuple[int, int]:
    """The source's first and one-past-last sample, clipped to the recording. Checks its channel too."""
    if source.channel is not None and not 0 <= source.channel < file.channels:
        raise _error(source, f"there is no channel {source.channel}: it has {file.channels}, counted from 0")
    rate, frames = file.samplerate, file.frames
    last = frames if source.end is None else round(min(source.end * rate, frames))
    return round(min(source.start * rate, last)), last


def _safe_seek(file: soundfile.SoundFile, first: int) -> int:
    """Where to start decoding so that the samples from `first` on are right."""
    if file.format == "MP3":
        return max(0, first - _MP3_LEAD_SECONDS * file.samplerate)
    if file.subtype == "VORBIS":
        return max(0, min(first, file.frames - _LONGEST_VORBIS_PAGE - 1))
    return first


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
        samples = samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32)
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


def _why_unreadable(path: Path | None, output: bytes | None) -> str:
    head = output or b""
    if path is not None:
        try:
            with path.open("rb") as file:
                head = file.read(1024)
        except FileNotFoundError:
            return "there is no such file; check the path, or set audio_root"
        except OSError as error:
            return f"cannot be read ({error.strerror})"
    if not head:
        return "it is empty"
    if head.startswith(b"NIST_1A") and b"shorten" in head[:1024]:
        return "SPHERE with shorten compression cannot be read; convert it with `sph2pipe -f wav`"
    return "this is not audio in a readable format, or it is damaged; convert it to WAV or FLAC"


def _error(source: AudioSource, message: str) -> AsrError:
    return AsrError(f"{name_of(source)}: {message}")
