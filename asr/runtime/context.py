"""Setting up the cache, the scratch folder and the workers for a piece of work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from asr.errors import AsrError
from asr.runtime.cache import cache_folder, scratch_folder
from asr.runtime.cluster import connect
from asr.runtime.pool import Pool, Threads, cores
from asr.runtime.store import Store
from asr.system.dataset import RunContext


@contextmanager
def open_context(
    jobs: int | None = None, cache: bool = True, scheduler: str | None = None
) -> Iterator[RunContext]:
    """Without `cache`, no stored result is read and none is left behind. `scheduler` is a Dask address."""
    if jobs is not None and jobs < 1:
        raise AsrError("the number of jobs must be at least 1")
    with scratch_folder() as scratch, threadpool_limits(1), ExitStack() as stack:
        pool: Pool = (
            stack.enter_context(connect(scheduler, scratch)) if scheduler else Threads(jobs or cores())
        )
        yield RunContext(pool, Store((cache_folder() if cache else scratch) / "results"), scratch)
