"""An audio file or a command's output: its true length, and any span of its samples."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import soundfile
import xxhash

from asr.arrays import Array
from asr.corpus.compressed import Block, decode
from asr.corpus.files import PYAV_SUFFIXES
from asr.corpus.headers import (
    after_wav_data,
    has_several_streams,
    missing_share,
    ogg_breaks_off,
    reaches_its_end,
)
from asr.corpus.spool import spooled
from asr.errors import AsrError

_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
_LONGEST_VORBIS_PAGE = 255 * 4096  # samples; libsndfile 1.2.2 lands on the wrong one in a file's last page
_PYAV_START = re.compile(rb"(?s)....ftyp|\x1aE\xdf\xa3|0&\xb2u|#!AMR|FLV\x01|RIFF....AVI |\xff[\xf1\xf9]")
"""MP4, Matroska, ASF, AMR, FLV, AVI and AAC. Browsers and phones often give these the name of a WAV file."""
_SPOOL_FROM = 20.0  # seconds; a shorter recording is decoded again for each segment


@dataclass(frozen=True)
class Header:
    rate: int
    channels: int
    frames: int
    """Samples in each channel that are really there."""
    reader: Literal["seek", "sequential", "pyav", "pyav_to_the_end"]
    """The first two are libsndfile."""
    faults: tuple[str, ...] = ()
    """What is wrong with a file that can be used all the same."""


class Recording:
    """The file at `path`, or else a command's `output`. Its errors do not name it; callers do."""

    def __init__(self, path: Path | None, output: bytes | None = None) -> None:
        self._path, self._output = path, output
        with self._open() as file:
            if path is None:
                self._key: tuple[object, ...] = (xxhash.xxh3_128_digest(output or b""),)
            else:
                stat = path.stat()
                self._key = path, stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns
            self._head = file.read(1024)
        if not self._head:
            raise AsrError("it is empty")
        known = _known(self._key, xxhash.xxh3_64_digest(self._head))
        if not known:
            known.append(self._inspect())
        self.header = known[0]

    def read(self, first: int, last: int) -> Array:
        """(samples, channels) float32."""
        header = self.header
        if first == last:
            return np.zeros((0, header.channels), np.float32)
        if header.reader == "seek":
            with self._libsndfile() as file:
                start = first
                if file.subtype == "VORBIS":
                    start = max(0, min(first, file.frames - _LONGEST_VORBIS_PAGE - 1))
                if start:
                    file.seek(start)
                return file.read(last - start, dtype="float32", always_2d=True)[first - start :]

        def blocks() -> Iterator[Array]:
            return (block.samples for block in self._blocks(header, []))

        if header.frames <= _SPOOL_FROM * header.rate:
            return np.concatenate(list(blocks()))[first:last]
        return np.array(spooled(self._key, (header.frames, header.channels), blocks)[first:last])

    def _inspect(self) -> Header:
        header = self._measured()
        with self._open() as file:
            if self._head.startswith(b"OggS") and ogg_breaks_off(file):
                return replace(
                    header, faults=(*header.faults, "it is cut short: its last Ogg page breaks off")
                )
        return header

    def _measured(self) -> Header:
        other_ogg = self._head.startswith(b"OggS") and not re.search(b"vorbis|OpusHead", self._head[:64])
        other_caf = self._head.startswith(b"caff") and self._head[28:32] not in (b"lpcm", b"ulaw", b"alaw")
        named = self._path and self._path.suffix.lower() in PYAV_SUFFIXES
        if named or other_ogg or other_caf or _PYAV_START.match(self._head):
            return self._counted(Header(0, 0, 0, "pyav"))
        with self._libsndfile() as sound, self._open() as file:
            header = Header(sound.samplerate, sound.channels, sound.frames, "seek")
            guessed = sound.frames == _UNKNOWN_LENGTH or sound.subtype.startswith("MPEG")
            unfinished = (
                not sound.frames
                if sound.format == "OGG"
                else sound.format == "FLAC" and not reaches_its_end(sound)
            )
            if guessed or unfinished or has_several_streams(file, sound.format):
                return self._counted(replace(header, reader="pyav"))
            if (more := after_wav_data(file)) == b"RIFF":
                raise AsrError("several WAV files are joined in it, each with its header; join them with sox")
            if more:
                fault = "it holds more audio than its header states, and all of it is read"
                return self._counted(replace(header, reader="pyav_to_the_end", faults=(fault,)))
            if missing := missing_share(sound, self._head):
                fault = f"it is cut short: {missing:.0%} of what its header states is missing"
                header = replace(header, faults=(fault,))
            return header if sound.seekable() else replace(header, reader="sequential")

    def _counted(self, header: Header) -> Header:
        """With the rate, channels and length that decoding all of it finds."""
        faults, frames, rate, channels = list(header.faults), 0, header.rate, header.channels
        for block in self._blocks(header, faults):
            frames, rate, channels = frames + len(block.samples), block.rate, block.samples.shape[1]
        if not rate or (faults and not frames):
            raise AsrError("no samples can be decoded; it is empty or damaged")
        return Header(rate, channels, frames, header.reader, tuple(faults))

    def _blocks(self, header: Header, faults: list[str]) -> Iterator[Block]:
        if header.reader == "sequential":
            with self._libsndfile() as sound:
                while len(samples := sound.read(1 << 16, dtype="float32", always_2d=True)):
                    yield Block(samples, header.rate)
        else:
            with self._open() as file:
                yield from decode(file, faults, to_the_end=header.reader == "pyav_to_the_end")

    def _open(self) -> BinaryIO:
        try:
            return self._path.open("rb") if self._path else io.BytesIO(self._output or b"")
        except FileNotFoundError:
            raise AsrError("there is no such file; check the path, or set audio_root") from None
        except OSError as error:
            raise AsrError(f"cannot be read ({error.strerror})") from None

    @contextmanager
    def _libsndfile(self) -> Iterator[soundfile.SoundFile]:
        try:
            file = soundfile.SoundFile(self._path or self._open())
        except (soundfile.LibsndfileError, TypeError, UnicodeError):  # TypeError: a name that ends in .raw
            raise AsrError(_why_unreadable(self._head)) from None
        try:
            with file:
                yield file
        except soundfile.LibsndfileError as error:
            raise AsrError(f"the audio is damaged ({error.error_string}); copy it again") from None


@lru_cache(maxsize=1 << 16)
def _known(key: tuple[object, ...], head_digest: bytes) -> list[Header]:
    """Where a recording's header is kept once it is found, which may take a whole decoding."""
    return []


def _why_unreadable(head: bytes) -> str:
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        return "SPHERE with shorten compression cannot be read; convert it with `sph2pipe -f wav`"
    if head.startswith(b"RIFF"):
        return "its WAV header is damaged or names an unknown codec; convert it to plain WAV or FLAC"
    return "this is not audio in a readable format, or it is damaged; convert it to WAV or FLAC"
