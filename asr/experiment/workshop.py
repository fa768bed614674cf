"""Setting up the cache, the scratch folder and the workers for a piece of work."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from asr.errors import AsrError, at
from asr.system.dataset import Workshop
from asr.system.pool import Threads, cores
from asr.system.store import Store


def cache_folder() -> Path:
    return Path(os.environ.get("ASR_CACHE") or user_cache_path("gmm-asr")).expanduser().resolve()


@contextmanager
def open_workshop(jobs: int | None = None, cache: bool = True) -> Iterator[Workshop]:
    """Without `cache`, no stored result is read and none is left behind."""
    if jobs is not None and jobs < 1:
        raise AsrError("the number of jobs must be at least 1")
    with _scratch_folder(cache_folder() / "scratch") as scratch, threadpool_limits(1):
        yield Workshop(
            Threads(jobs or cores()), Store((cache_folder() if cache else scratch) / "results"), scratch
        )


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder that is locked while in use, so that those of killed runs can be told apart and removed."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with FileLock(parent / "lock"):
            for held in parent.glob("run-*/lock"):
                try:
                    FileLock(held).acquire(blocking=False).lock.release()
                    shutil.rmtree(held.parent, ignore_errors=True)
                except Timeout:
                    pass
            folder = Path(tempfile.mkdtemp(prefix="run-", dir=parent))
            lock = FileLock(folder / "lock", thread_local=False)
            lock.acquire()
    except OSError as error:
        raise AsrError(
            at(parent.parent, None, f"cannot be written ({error.strerror}); set ASR_CACHE")
        ) from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
