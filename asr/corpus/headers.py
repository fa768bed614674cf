"""Finding out whether a file's header tells the truth about its length."""

import re
import struct
from typing import BinaryIO

import soundfile

_OVERSTATED = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.M)
"""In libsndfile's log: of WAV and CAF, AIFF, AU, Wave64 and RF64."""
_PLACEHOLDERS = range(0x7F000000, 0x80001000), range(0xFFFF0000, 1 << 32)
"""Sizes that programs state when they write to a pipe."""
_CHUNK = struct.Struct("<4sI")
_PADDING = 512  # bytes
_STREAM_STARTS = {"OGG": b"OggS\x00\x02", "FLAC": b"fLaC\x00\x00\x00\x22"}
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255  # bytes


def missing_share(sound: soundfile.SoundFile, head: bytes) -> float:
    """How much of what the header states is not in the file, from 0 to 1. `head` is its first kilobyte."""
    if sound.format == "NIST" and (match := re.search(rb"sample_count -i (\d+)", head)):
        return max(0.0, 1 - sound.frames / max(int(match[1]), 1))
    for stated, present in (map(int, sizes) for sizes in _OVERSTATED.findall(sound.extra_info)):
        if stated > present + _PADDING and not any(stated in sizes for sizes in _PLACEHOLDERS):
            return 1 - present / stated
    return 0.0


def after_wav_data(file: BinaryIO) -> bytes:
    """The first bytes after a WAV file's stated samples, if they are more audio and not a chunk or a tag."""
    size = file.seek(0, 2)
    file.seek(0)
    if file.read(12)[:4] != b"RIFF":
        return b""
    passed = False
    while size - file.tell() > _PADDING:
        name, length = _CHUNK.unpack(head := file.read(_CHUNK.size))
        if passed:
            is_chunk = re.fullmatch(rb"[\w ]{4}", name) and length <= size - file.tell() and name != b"RIFF"
            unpadded = re.match(rb"IST|d3 |D3 |ue ", name)  # after an odd size, some writers leave no gap
            return b"" if is_chunk or unpadded or head.startswith((b"ID3", b"TAG", b"APETAGEX")) else name
        passed = name == b"data"
        file.seek(length + length % 2, 1)
    return b""


def has_several_streams(file: BinaryIO, form: str) -> bool:
    """Whether an Ogg or FLAC file is several joined, or has video. libsndfile would stop after the first."""
    if (start := _STREAM_STARTS.get(form)) is None:
        return False
    file.seek(1)
    tail = b""
    while block := file.read(1 << 20):
        if start in tail + block:
            return True
        tail = block[-len(start) :]
    return False


def reaches_its_end(sound: soundfile.SoundFile) -> bool:
    """Whether the last sample that the header states can be read."""
    try:
        sound.seek(max(sound.frames - 1, 0))
        return len(sound.read(1)) == 1
    except soundfile.LibsndfileError:
        return False


def ogg_breaks_off(file: BinaryIO) -> bool:
    """Whether an Ogg file ends inside a page. Recorders often leave the end-of-stream flag unset."""
    file.seek(max(file.seek(0, 2) - _LONGEST_OGG_PAGE, 0))
    _, found, page = file.read().rpartition(b"OggS\x00")
    if not found or len(page) < 22:  # the rest of the page's header, which ends with its number of segments
        return bool(found)
    return len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])


def mp3_states_its_length(file: BinaryIO) -> bool:
    """Whether its first frame is a Xing, Info or VBRI header. Without one, any length is an estimate."""
    file.seek(0)
    tag = file.read(10)
    tagged = tag.startswith(b"ID3")
    file.seek(10 + sum(byte << 7 * i for i, byte in enumerate(reversed(tag[6:]))) if tagged else 0)
    return re.search(rb"(?s)(Xing|Info)\0\0\0[\1\3\5\7\11\13\15\17](?!\0{4})|VBRI", file.read(48)) is not None
