"""What the readers of all layouts share: the user's options, the problems so far, and small parsers."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from asr.corpus.files import AUDIO_SUFFIXES
from asr.corpus.utterance import AudioSource
from asr.errors import AsrError
from asr.text import Lines, nfc, read_lines

MAX_PROBLEMS = 30
_SUFFIXES = sorted(AUDIO_SUFFIXES, key=lambda suffix: (suffix != ".wav", suffix != ".flac", suffix))


def words_of(transcript: str) -> tuple[str, ...]:
    """A transcript's words in NFC, without sentence markers."""
    lines = [
        tuple(word for word in line.split() if word.lower() not in ("<s>", "</s>"))
        for line in nfc(transcript).splitlines()
    ]
    return lines[0] if len(lines) == 1 else Lines.of(lines)


def safe_id(name: str) -> str:
    """The name with whitespace replaced by `_`, so that it can be a key in a Kaldi table."""
    return "_".join(nfc(name).split()).encode(errors="replace").decode()  # a file's name may not be text


def is_count(text: str) -> bool:
    """Whether this is a whole number that fits in 64 bits."""
    return text.isdecimal() and len(text) <= 18


def ids_for(names: Sequence[Path]) -> list[str]:
    """Utterance ids for paths without suffixes.

    An id is the file's name, preceded by as many parent folders as it takes to make all ids distinct.
    """
    keep = 1
    distinct = len(set(names))
    while len({name.parts[-keep:] for name in names}) < distinct:
        keep += 1
    return [safe_id("-".join(name.parts[-keep:])) for name in names]


def entries(path: Path) -> Iterator[tuple[str, str]]:
    """The `file:line` and the stripped text of every line that is not blank."""
    return ((f"{path}:{number}", text) for number, line in read_lines(path) if (text := line.strip()))


@dataclass
class Reading:
    """The options and the problems found so far while one corpus is read.

    Readers report a problem here and carry on, so that the user sees all the problems at once.
    """

    audio_root: Path | None = None
    allow_commands: bool = False
    need_text: bool = True
    tiers: tuple[str, ...] | None = None
    problems: list[str] = field(default_factory=list)

    def report(self, origin: str | Path, message: str) -> None:
        self.problems.append(f"{origin}: {message}")

    def raise_problems(self) -> None:
        if self.problems:
            hidden = len(self.problems) - MAX_PROBLEMS
            more = [f"... and {hidden} more problems"] if hidden > 0 else []
            raise AsrError(*self.problems[:MAX_PROBLEMS], *more)

    def table(self, path: Path) -> dict[str, tuple[str, str]]:
        """A file of `id value` lines, as id -> (`file:line`, value)."""
        rows: dict[str, tuple[str, str]] = {}
        for origin, line in entries(path):
            name, *value = line.split(None, 1)
            if (key := nfc(name)) in rows:
                self.report(origin, f"the id '{key}' is already used at {rows[key][0]}; keep one")
            else:
                rows[key] = origin, "".join(value)
        return rows

    def roots(self, folder: Path) -> list[Path]:
        """Where the relative audio paths of a file in `folder` may start, in the order tried."""
        folder = Path(os.path.normpath(folder.absolute()))
        return [*([self.audio_root] if self.audio_root else []), folder, *folder.parents, Path.cwd()]

    def command(self, command: str, origin: str) -> AudioSource:
        if not self.allow_commands:
            self.report(origin, "this is a shell command; pass --allow-commands if you trust the corpus")
        return AudioSource(command=command)

    def span(self, start: str, end: str, origin: str) -> tuple[float, float | None]:
        """Times in seconds. An end that is empty or -1 is the end of the recording."""
        try:
            first, last = float(start or 0), float(end or -1)
        except ValueError:
            first = last = math.nan
        if not math.isfinite(first + last):
            self.report(origin, f"start '{start}' and end '{end}' must be numbers of seconds, such as 1.25")
        elif first < 0 or (last < first and last != -1):
            self.report(origin, f"start {start} must be at least 0, and end {end} must be after it")
        return first, None if last == -1 else last


def locate(name: str, roots: Sequence[Path]) -> Path:
    """Find the audio file that a corpus names, with or without its suffix, under the first root that has it.

    If there is none, the path under the first root is returned, and `survey` later reports it as missing.
    """
    spellings = dict.fromkeys([name, os.path.expanduser(name.replace("\\", "/"))])  # noqa: PTH111
    suffixes = [""] if Path(name).suffix.lower() in AUDIO_SUFFIXES else ["", *_SUFFIXES]
    for root in roots[:1] if Path(name).is_absolute() else roots:
        for spelling in spellings:
            for suffix in suffixes:
                for ending in dict.fromkeys([suffix, suffix.upper()]):
                    if os.path.isfile(path := root / (spelling + ending)):  # noqa: PTH113 (never raises)
                        return path
    return roots[0] / name
