"""Where the cache is, what it holds, and keeping it within its size."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from asr.errors import AsrError, at

_ENTRY = re.compile(r"[0-9a-f]{32}\.entry|\.[0-9a-f]{32}\.entry\.[0-9a-f]{32}\.part")
_LOCK = "gmm-asr.lock"
DEFAULT_GB = 5


def cache_folder() -> Path:
    return Path(os.environ.get("ASR_CACHE") or user_cache_path("gmm-asr")).expanduser().resolve()


def size_limit() -> float:
    """The bytes that stored results may take."""
    text = os.environ.get("ASR_CACHE_GB") or DEFAULT_GB
    try:
        gigabytes = float(text)
    except ValueError:
        gigabytes = math.nan
    if not gigabytes >= 0:
        raise AsrError(f"ASR_CACHE_GB is '{text}'; set it to a number of gigabytes, such as 20 or 0.5")
    return gigabytes * 1e9


def trim(results: Path, limit: float) -> None:
    """Remove the least recently used entries until the rest fit. A run that misses one computes it again."""
    entries = []
    for path in _entries(results):
        with suppress(OSError):  # other runs add and remove entries meanwhile
            stat = path.stat()
            entries.append((stat.st_mtime_ns, stat.st_size, path))
    total = sum(size for _, size, _ in entries)
    for _, size, path in sorted(entries) if total > limit else ():
        with suppress(OSError):
            path.unlink()
        if (total := total - size) <= limit:
            break


def usage() -> dict[str, tuple[int, int]]:
    """Files and bytes: of results, of the scratch folders of runs, and of downloaded corpora."""
    root = cache_folder()
    scratch = (file for lock in root.glob(f"scratch/run-*/{_LOCK}") for file in _below(lock.parent))
    parts = {"results": _entries(root / "results"), "scratch": scratch, "corpora": _below(root / "corpora")}
    return {name: _measure(files) for name, files in parts.items()}


def clear() -> tuple[int, int]:
    """Remove the results, and what killed runs left. A running job goes on, computing again what it needs.

    Returns the files and bytes of the results. Downloaded corpora stay.
    """
    entries = list(_entries(cache_folder() / "results"))
    removed = _measure(entries)
    for path in entries:
        path.unlink(missing_ok=True)
    if (parent := cache_folder() / "scratch").is_dir():
        with FileLock(parent / _LOCK):
            _remove_abandoned(parent)
    return removed


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that is locked while in use, so that those of killed runs can be told apart and removed."""
    parent = cache_folder() / "scratch"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with FileLock(parent / _LOCK):
            _remove_abandoned(parent)
            folder = Path(tempfile.mkdtemp(prefix="run-", dir=parent))
            lock = FileLock(folder / _LOCK, thread_local=False)
            lock.acquire()
    except OSError as error:
        problem = f"the cache cannot be written ({error.strerror}); set ASR_CACHE to another folder"
        raise AsrError(at(parent.parent, None, problem)) from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _remove_abandoned(parent: Path) -> None:
    for held in list(parent.glob(f"run-*/{_LOCK}")):
        with suppress(Timeout, OSError), FileLock(held).acquire(blocking=False):
            shutil.rmtree(held.parent, ignore_errors=True)


def _entries(results: Path) -> Iterator[Path]:
    return (path for path in results.glob("??/*") if _ENTRY.fullmatch(path.name))


def _below(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _measure(files: Iterable[Path]) -> tuple[int, int]:
    sizes = []
    for path in files:
        with suppress(FileNotFoundError):  # a running job's files come and go
            sizes.append(path.stat().st_size)
    return len(sizes), sum(sizes)
