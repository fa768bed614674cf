"""What every annotation file is read into."""

import codecs
from pathlib import Path
from typing import NamedTuple

from asr.errors import AsrError, at
from asr.text import read_lines


class Entry(NamedTuple):
    """An interval, a point, an annotation or a cue. Times are seconds from the start of the recording."""

    start: float
    end: float
    text: str
    line: int = 1


class Tier(NamedTuple):
    name: str
    entries: tuple[Entry, ...]
    """In order of time. An interval with no text is a gap, and is left out."""
    points: bool = False
    participant: str = ""
    parent: str = ""
    """The name of the ELAN tier that it depends on."""
    type: str = ""
    """The name of its ELAN tier type."""


def filled(entries: list[Entry]) -> tuple[Entry, ...]:
    """Those that have text, in order of time."""
    return tuple(sorted((entry for entry in entries if entry.text.strip()), key=lambda entry: entry.start))


def file_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be read ({error.strerror}); check the path")) from None


def file_text(path: Path) -> str:
    """UTF-8, or UTF-16 after a byte order mark, as Praat and ELAN write it. Lines end in a line feed."""
    if not (data := file_bytes(path)).startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return "\n".join(line for _, line in read_lines(path))
    try:
        return data.decode("utf-16").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise AsrError(at(path, None, "its UTF-16 text is damaged; copy it again")) from None
