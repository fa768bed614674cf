"""Finding a corpus's files on disk."""

import os
from collections.abc import Iterator
from pathlib import Path

from asr.errors import AsrError, at

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".nist", ".aif", ".aiff", ".aifc"}
    | {".au", ".caf", ".w64", ".rf64"}
    | {".m4a", ".aac", ".wma", ".webm", ".wv1", ".shn"}  # unreadable, but to be reported and not passed over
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
