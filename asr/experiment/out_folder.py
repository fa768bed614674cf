"""A folder of results, in which only files that an earlier run wrote are ever replaced or removed."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from asr.digest import file_digest
from asr.errors import AsrError, at
from asr.system.archive import replacing

log = logging.getLogger(__name__)

LEDGER = ".asr-files"
"""A line for each file written: its digest and its name. A file that has been edited is the user's."""


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._written = path, set[str]()

    def claim(self, names: Iterable[str]) -> None:
        """Raise AsrError unless all of these files can be written. For use before any slow work."""
        paths, recorded = {name: self.path / name for name in names}, self._recorded()
        if taken := [path for name, path in paths.items() if not self._free(name, recorded)]:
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
        wanted, recorded = Path(name), self._recorded()
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}").as_posix() for number in count(2))
        while name in self._written or not self._free(name, recorded):
            name = next(numbered)
        if name != wanted.as_posix():
            log.warning("%s is taken, so %s is written instead", self.path / wanted, name)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path / name) as temporary:
            yield temporary
            # Recorded first, so that a run killed at this point still knows both the old file and the new.
            if (entry := (file_digest(temporary), name)) not in recorded:
                with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
                    ledger.write("\n" + " ".join(entry))
        self._written.add(name)

    def write_text(self, name: str, text: str) -> None:
        with self.writing(name) as path:
            path.write_text(text, encoding="utf-8", newline="")

    def remove_stale(self, among: Callable[[str], bool]) -> None:
        """Remove files that an earlier run wrote and this one has not, which would pass for its results."""
        recorded = self._recorded()
        for name in {name for _, name in recorded} - self._written:
            inside = (self.path / name).resolve().is_relative_to(self.path.resolve())
            if among(name) and inside and self._free(name, recorded):
                (self.path / name).unlink(missing_ok=True)

    def _recorded(self) -> set[tuple[str, str]]:
        ledger = self.path / LEDGER
        lines = ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else []
        return {(content, name) for content, _, name in (line.partition(" ") for line in lines) if name}

    def _free(self, name: str, recorded: set[tuple[str, str]]) -> bool:
        path = self.path / name
        if path.is_symlink():
            return False
        return not path.exists() or (path.is_file() and (file_digest(path), name) in recorded)
