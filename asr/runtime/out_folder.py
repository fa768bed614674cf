"""A folder of results, in which only files that the same command wrote are ever replaced or removed."""

import logging
import re
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from asr.errors import AsrError, at
from asr.runtime.digest import file_digest
from asr.runtime.reservation import all_or_nothing, reserved

log = logging.getLogger(__name__)

LEDGER = ".asr-files"
"""Lines of a digest and a file's name, for each file written. A file that has been edited is the user's.

A line with an author in place of the digest says which command wrote the file; the last one counts.
"""
_DIGEST = re.compile(r"[0-9a-f]{32}")
_PART = re.compile(r"\.(.+)\.[0-9a-f]{32}\.part")
_UNSIGNED = "asr"  # the author that 0.2.0 gave the files of several commands


class _Ledger(NamedTuple):
    digests: set[tuple[str, str]]
    authors: dict[str, str]


class OutFolder:
    """`author` is a command's name, and after a `-` anything that sets one of its outputs apart.

    Inside `reserved`, nothing appears or is removed until that block has succeeded.
    """

    def __init__(self, path: Path, author: str = "run-shared") -> None:
        self.path, self._author, self._written = path, author, set[str]()

    def claim(self, names: Iterable[str]) -> None:
        """Raise AsrError unless all of these files can be written. For use before any slow work."""
        paths = {name: self.path / name for name in names}
        if taken := [(path, why) for name, path in paths.items() if (why := self._why_taken(name))]:
            raise AsrError(
                *(at(path, None, f"{why}; move it or choose another --out") for path, why in taken)
            )
        for folder in {next(p for p in path.absolute().parents if p.exists()) for path in paths.values()}:
            try:
                tempfile.TemporaryFile(dir=folder).close()
            except OSError as error:
                problem = f"results cannot be written here ({error.strerror}); choose another --out"
                raise AsrError(at(folder, None, problem)) from None

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A path to write to. The file appears whole, and under a numbered name if the user has its own."""
        path = self.path / name
        temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
        with all_or_nothing() as pending:
            pending.make_folder(path.parent)
            pending.cleanup.callback(temporary.unlink, missing_ok=True)
            yield temporary
            pending.steps.append(lambda: self._place(temporary, name))

    def write_text(self, name: str, text: str) -> None:
        with self.writing(name) as path:
            path.write_text(text, encoding="utf-8", newline="")

    def remove_stale(self) -> None:
        """Remove what the same author wrote earlier and not now, which would pass for new results."""
        with all_or_nothing() as pending:
            pending.steps.append(self._remove_stale)

    def _place(self, temporary: Path, name: str) -> None:
        wanted, (digests, authors) = Path(name), self._ledger
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}").as_posix() for number in count(2))
        while name in self._written or self._why_taken(name):
            name = next(numbered)
        if name != wanted.as_posix():
            log.warning("%s is taken, so %s is written instead", self.path / wanted, name)
        # Recorded first, so that a run killed at this point still knows both the old file and the new.
        entry = file_digest(temporary), name
        if entry not in digests or authors.get(name) != self._author:
            with (self.path / LEDGER).open("a", encoding="utf-8", errors="surrogateescape") as ledger:
                ledger.write(f"\n{entry[0]} {name}\n{self._author} {name}")
            digests.add(entry)
            authors[name] = self._author
        temporary.replace(self.path / name)
        self._written.add(name)

    def _remove_stale(self) -> None:
        own = {name for name, author in self._ledger.authors.items() if author == self._author}
        for name in own - self._written:
            if (self.path / name).resolve().is_relative_to(self.path.resolve()) and not self._why_taken(name):
                (self.path / name).unlink(missing_ok=True)
        written = {self.path / name for name in self._written}
        for folder in {path.parent for path in written}:
            for part in folder.glob(".*.part"):  # of killed runs
                if (match := _PART.fullmatch(part.name)) and folder / match[1] in written:
                    part.unlink(missing_ok=True)

    @cached_property
    def _ledger(self) -> _Ledger:
        path, ledger = self.path / LEDGER, _Ledger(set(), {})
        for line in path.read_text("utf-8", "surrogateescape").split("\n") if path.is_file() else []:
            mark, _, name = line.partition(" ")
            if _DIGEST.fullmatch(mark):
                ledger.digests.add((mark, name))
            elif name:
                ledger.authors[name] = mark
        return ledger

    def _why_taken(self, name: str) -> str:
        """Empty if the name is free."""
        path = self.path / name
        if not path.is_symlink() and not path.exists():
            return ""
        if path.is_symlink() or not path.is_file() or (file_digest(path), name) not in self._ledger.digests:
            return "asr did not write this file, or it has been edited"
        command = self._ledger.authors.get(name, _UNSIGNED).partition("-")[0]
        same = command in (_UNSIGNED, self._author.partition("-")[0])
        return "" if same else "another of asr's commands wrote this file"


@contextmanager
def out_file(path: Path, author: str) -> Iterator[Path]:
    """For a command whose --out is one file: refuses at once, or gives the path to write the content to."""
    with reserved(path, is_file=True):
        folder = OutFolder(path.parent, author)
        folder.claim([path.name])
        with folder.writing(path.name) as temporary:
            yield temporary
