"""Finding a corpus's files on disk."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from asr.errors import AsrError, at

log = logging.getLogger(__name__)

PYAV_SUFFIXES = frozenset(
    {".mp3", ".mp2", ".mpga", ".m4a", ".m4b", ".aac", ".ac3", ".amr", ".wma", ".weba", ".mka", ".spx", ".ape"}
    | {".wv", ".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".3ga", ".3g2", ".webm", ".mkv", ".avi", ".wmv"}
    | {".asf", ".flv", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".mxf", ".ogv"}
)
"""Compressed audio and video. libsndfile opens every other file."""
AUDIO_SUFFIXES = PYAV_SUFFIXES | (
    {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".sph", ".nist", ".aif", ".aiff", ".aifc"}
    | {".au", ".caf", ".w64", ".rf64", ".bwf"}
    | {".wv1", ".shn"}  # unreadable, but to be reported with the remedy
)


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def files_below(folder: Path) -> list[Path]:
    """All files below a folder, sorted. Hidden ones are left out, and a linked folder is entered once."""
    return list(_walk(folder, set()))


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise AsrError(at(folder, None, f"cannot be listed ({error.strerror})")) from None
    for entry in entries:
        if not entry.name.startswith("."):
            yield from _walk(folder / entry.name, seen) if entry.is_dir() else [folder / entry.name]
        elif is_audio(Path(entry.name)) and not entry.name.startswith("._"):  # macOS's side files
            log.warning("%s is hidden, so it is not read; take the dot off its name", folder / entry.name)
