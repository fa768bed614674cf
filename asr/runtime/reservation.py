"""Holding a command's --out: no other command may use it, and what is written appears only on success."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from asr.errors import AsrError, at
from asr.runtime.digest import digest
from asr.runtime.suffixes import check_suffix

_LOCK = ".asr-lock"


@dataclass
class Pending:
    """The work that makes a command's output appear."""

    steps: list[Callable[[], None]] = field(default_factory=list)
    cleanup: ExitStack = field(default_factory=ExitStack)
    locks: set[Path] = field(default_factory=set)

    def make_folder(self, folder: Path) -> None:
        """A folder that is made here and stays empty is removed again."""
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            missing.mkdir(exist_ok=True)
            self.cleanup.callback(_remove_if_empty, missing)


_pending = ContextVar[Pending | None]("pending", default=None)


@contextmanager
def all_or_nothing() -> Iterator[Pending]:
    """The steps are done when the outermost of these blocks ends without an error, and otherwise never."""
    if outer := _pending.get():
        yield outer
        return
    pending = Pending()
    token = _pending.set(pending)
    with pending.cleanup:
        try:
            yield pending
        finally:
            _pending.reset(token)
        for step in pending.steps:
            step()


@contextmanager
def reserved(out: str | PathLike[str] | None, *, is_file: bool = False) -> Iterator[None]:
    """Keep other commands out of this folder or file. All that any `OutFolder` writes appears at the end."""
    with all_or_nothing() as pending:
        if out is not None:
            path = Path(out)
            if not is_file:
                check_suffix(path, or_folder=True)
            lock = path.parent / f"{_LOCK}-{digest(path.name)[:12]}" if is_file else path / _LOCK
            try:
                _hold(lock.resolve(), pending)
            except Timeout:
                problem = "another asr command is writing here; wait for it, or choose another --out"
                raise AsrError(at(path, None, problem)) from None
            except OSError as error:
                problem = f"results cannot be written here ({error.strerror}); choose another --out"
                raise AsrError(at(path, None, problem)) from None
        yield


def _hold(path: Path, pending: Pending) -> None:
    """The system releases the lock of a killed command, so a lock file that is left behind is harmless."""
    if path in pending.locks:
        return
    pending.make_folder(path.parent)
    pending.cleanup.enter_context(FileLock(path).acquire(blocking=False))
    pending.cleanup.callback(_remove_lock, path)
    pending.locks.add(path)


def _remove_lock(path: Path) -> None:
    with suppress(OSError):  # Windows removes it on release
        path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
