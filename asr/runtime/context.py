"""The run context: the workers, cache, seed and permissions that a piece of work runs with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from asr.runtime.cache import cache_folder, scratch_folder, size_limit, trim
from asr.runtime.cluster import connect
from asr.runtime.pool import Pool, Threads
from asr.runtime.store import Store


@dataclass(frozen=True)
class RunContext:
    """Every worker must be able to read and write both the store and the scratch folder."""

    pool: Pool
    store: Store
    scratch: Path
    seed: int = 0
    """Of every random choice in training. It is part of the key of every trained result."""
    allow_commands: bool = False
    """Whether a corpus may run the shell commands that it lists in place of audio files."""
    memories: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each dataset's recent features and alignments, by the dataset's key. They only save time."""


@contextmanager
def open_context(
    jobs: int | None = None, cache: bool = True, scheduler: str | None = None, allow_commands: bool = False
) -> Iterator[RunContext]:
    """Without `cache`, no stored result is read and none is left behind. `scheduler` is a Dask address."""
    pool: Pool = Threads.of(jobs)
    with scratch_folder() as scratch, threadpool_limits(1), ExitStack() as stack:
        if scheduler:
            pool = stack.enter_context(connect(scheduler, scratch))
        store = Store(cache_folder() / "results", size_limit()) if cache else Store(scratch / "results")
        stack.callback(trim, store.folder, store.limit)
        yield RunContext(pool, store, scratch, allow_commands=allow_commands)
