"""Decoding compressed audio, and the sound of video, with PyAV."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
import soxr

from asr.arrays import Array
from asr.corpus.headers import mp3_states_its_length
from asr.errors import AsrError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,wav,wv"
"""FFmpeg's names. Playlists are not among them, so a file never leads to another file or to the network."""
_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # which lie between the parts of joined MP3 files
_BLOCK = 1 << 16
_LONGEST_LEAD = 3600.0
_SLACK = 0.5  # seconds by which a stated duration may be out


class Block(NamedTuple):
    samples: Array
    """(samples, channels) float32."""
    rate: int


def decode(file: BinaryIO, faults: list[str], *, to_the_end: bool = False) -> Iterator[Block]:
    """The main audio track to its real end, at one rate and with one number of channels.

    Damage that leaves the rest usable is added to `faults`. `to_the_end` ignores the length in a WAV header.
    """
    import av

    options = {"format_whitelist": _CONTAINERS} | ({"ignore_length": "1"} if to_the_end else {})
    counted_mp3 = mp3_states_its_length(file)
    file.seek(0)
    try:
        with av.open(file, "r", container_options=options) as container:
            if not container.streams.audio:
                raise AsrError("it has no audio track")
            stream = max(container.streams.audio, key=lambda s: bool(s.disposition & s.disposition.default))
            if stream.codec_context is None:
                raise AsrError("its audio codec cannot be decoded; convert it to WAV or FLAC")
            lead, seconds = _lead(container, stream), 0.0
            for block in _uniform(_frames(container, stream, faults)):
                for start in range(0, silent := round(lead * block.rate), _BLOCK):
                    shape = min(_BLOCK, silent - start), block.samples.shape[1]
                    yield Block(np.zeros(shape, np.float32), block.rate)
                lead, seconds = 0.0, seconds + len(block.samples) / block.rate
                yield block
            if (stated := _stated_seconds(container, stream, counted_mp3)) > seconds + _SLACK:
                faults.append(f"it holds {seconds:.2f} s of the {stated:.2f} s that its header states")
    except av.FFmpegError:
        raise AsrError("this is not audio in a readable format, or it is damaged; copy it again") from None


def _lead(container: InputContainer, stream: AudioStream) -> float:
    """Seconds by which the sound starts after the picture. Times must count from where a player starts."""
    if not container.streams.video or stream.start_time is None or stream.time_base is None:
        return 0.0
    lead = float(stream.start_time * stream.time_base) - (container.start_time or 0) / 1e6
    return lead if 1e-3 < lead < _LONGEST_LEAD else 0.0


def _stated_seconds(container: InputContainer, stream: AudioStream, counted_mp3: bool) -> float:
    """0 for the formats whose duration is only an estimate."""
    kind = container.format.name.partition(",")[0]
    if (kind in ("mov", "flac") or counted_mp3) and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if kind == "matroska" and len(container.streams) == 1:
        return ((container.duration or 0) - (container.start_time or 0)) / 1e6
    return 0.0


def _frames(container: InputContainer, stream: AudioStream, faults: list[str]) -> Iterator[AudioFrame]:
    """A packet that cannot be decoded becomes silence, so that later times stay right."""
    import av

    last, damaged = None, 0
    for packet in container.demux(stream):
        try:
            for last in stream.decode(packet):
                yield last
        except av.FFmpegError:
            if not bytes(packet).startswith(_TAGS):
                damaged += 1
                if last is not None:
                    silence = av.AudioFrame(last.format, last.layout, last.samples)
                    silence.sample_rate = last.sample_rate
                    for plane in silence.planes:
                        plane.update(bytes(plane.buffer_size))
                    yield silence
    if damaged:
        faults.append(f"{damaged} damaged packets are heard as silence")


def _uniform(frames: Iterator[AudioFrame]) -> Iterator[Block]:
    """Joined files may change their rate or channels on the way. All is converted to those of the first."""
    import av

    rate = channels = 0
    for (own_rate, own_channels, _), run in groupby(
        frames, lambda frame: (frame.sample_rate, frame.layout.nb_channels, frame.format.name)
    ):
        rate, channels = rate or own_rate, channels or own_channels
        floats = av.AudioResampler("flt", frame_size=_BLOCK)
        resampler = soxr.ResampleStream(own_rate, rate, channels) if own_rate != rate else None
        for frame in (done for given in _then_none(run) for done in floats.resample(given)):
            samples = frame.to_ndarray().reshape(-1, own_channels)
            if own_channels != channels:
                samples = np.repeat(samples.mean(axis=1, keepdims=True), channels, axis=1)
            yield Block(resampler.resample_chunk(samples) if resampler else samples, rate)
        if resampler:
            yield Block(resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True), rate)


def _then_none(frames: Iterator[AudioFrame]) -> Iterator[AudioFrame | None]:
    """Without their timestamps, which may start again. None flushes a resampler."""
    for frame in frames:
        frame.pts = None
        yield frame
    yield None
