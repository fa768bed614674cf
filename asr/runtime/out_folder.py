"""A folder of results, in which only files that an earlier run wrote are ever replaced or removed."""

import glob
import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

from asr.errors import AsrError, at
from asr.runtime.digest import file_digest
from asr.runtime.files import replacing

log = logging.getLogger(__name__)

LEDGER = ".asr-files"
"""Lines of a digest and a file's name, for each file written. A file that has been edited is the user's.

A line with an author in place of the digest says which command wrote the file.
"""


class OutFolder:
    def __init__(self, path: Path, author: str = "asr") -> None:
        self.path, self._author, self._written = path, author, set[str]()

    def claim(self, names: Iterable[str]) -> None:
        """Raise AsrError unless all of these files can be written. For use before any slow work."""
        paths = {name: self.path / name for name in names}
        if taken := [path for name, path in paths.items() if not self._free(name)]:
            problem = "asr did not write this file, or it has been edited; move it or choose another --out"
            raise AsrError(*(at(path, None, problem) for path in taken))
        for folder in {next(p for p in path.absolute().parents if p.exists()) for path in paths.values()}:
            try:
                tempfile.TemporaryFile(dir=folder).close()
            except OSError as error:
                problem = f"results cannot be written here ({error.strerror}); choose another --out"
                raise AsrError(at(folder, None, problem)) from None

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A path to write to. The file appears whole, and under a numbered name if the user has its own."""
        wanted = Path(name)
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}").as_posix() for number in count(2))
        while name in self._written or not self._free(name):
            name = next(numbered)
        if name != wanted.as_posix():
            log.warning("%s is taken, so %s is written instead", self.path / wanted, name)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path / name) as temporary:
            yield temporary
            # Recorded first, so that a run killed at this point still knows both the old file and the new.
            if entries := {(file_digest(temporary), name), (self._author, name)} - self._recorded:
                with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
                    ledger.writelines("\n" + " ".join(entry) for entry in sorted(entries))
                self._recorded.update(entries)
        self._written.add(name)

    def write_text(self, name: str, text: str) -> None:
        with self.writing(name) as path:
            path.write_text(text, encoding="utf-8", newline="")

    def remove_stale(self) -> None:
        """Remove what the same author wrote earlier and not now, which would pass for new results."""
        for name in {name for author, name in self._recorded if author == self._author} - self._written:
            if (self.path / name).resolve().is_relative_to(self.path.resolve()) and self._free(name):
                (self.path / name).unlink(missing_ok=True)
        for path in (self.path / name for name in self._written):
            for part in path.parent.glob(
                f".{glob.escape(path.name)}.{'[0-9a-f]' * 32}.part"
            ):  # of killed runs
                part.unlink(missing_ok=True)

    @cached_property
    def _recorded(self) -> set[tuple[str, str]]:
        ledger = self.path / LEDGER
        lines = ledger.read_text("utf-8", "replace").split("\n") if ledger.is_file() else []
        return {(mark, name) for mark, _, name in (line.partition(" ") for line in lines) if name}

    def _free(self, name: str) -> bool:
        path = self.path / name
        if path.is_symlink():
            return False
        return not path.exists() or (path.is_file() and (file_digest(path), name) in self._recorded)
