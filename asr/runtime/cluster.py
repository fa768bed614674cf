"""A pool whose tasks run on the workers of a dask.distributed scheduler."""

from __future__ import annotations

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import threadpool_limits

from asr.errors import AsrError, at
from asr.runtime.digest import PACKAGES, digest, file_digest, library_digest
from asr.runtime.plugins import import_plugin, plugins_named_in
from asr.runtime.pool import in_order

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
_loading = threading.Lock()


@dataclass(frozen=True)
class Site:
    """What a worker must have in common with the process that sends it work."""

    installation: str
    scratch: Path
    plugins: tuple[tuple[Path, str], ...]


@dataclass
class Traffic:
    """Pickled bytes. Each pass's function goes once to every worker, and is counted once."""

    passes: int = 0
    functions: int = 0
    items: int = 0
    results: int = 0


class Cluster:
    def __init__(self, client: Client, scratch: Path) -> None:
        self.client, self.scratch, self.traffic = client, scratch, Traffic()

    @property
    def jobs(self) -> int:
        """The workers' threads just now. Workers may come and go."""
        with _explained():
            return max(1, sum(self.client.nthreads().values()))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        import cloudpickle

        pickled = cloudpickle.dumps(function)
        plugins = plugins_named_in(pickled)
        self.traffic.passes += 1
        self.traffic.functions += len(pickled)

        def submit(item: T) -> Any:
            self.traffic.items += len(data := cloudpickle.dumps(item))
            site = Site(_installation(), self.scratch, (*plugins, *plugins_named_in(data)))
            return self.client.submit(_call, site, shared, data, pure=False)

        with _explained():
            # A task and not scattered data: the scheduler can make it again if its worker dies.
            shared = self.client.submit(bytes, pickled, pure=False)
            for result in in_order(submit, items, self.jobs):
                self.traffic.results += len(result)
                yield pickle.loads(result)


@contextmanager
def connect(address: str, scratch: Path) -> Iterator[Cluster]:
    if find_spec("distributed") is None:
        raise AsrError("--scheduler needs Dask; in gmm-asr's checkout, run `pip install '.[cluster]'`")
    import dask
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsrError(f"{address}: no Dask scheduler answers ({error}); check the address") from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        if not client.nthreads():
            log.warning("%s has no workers yet, so the run waits for one", address)
        cluster = Cluster(client, scratch)
        yield cluster
        sent = cluster.traffic
        log.info(
            "cluster: %d passes sent %.1f MB to each worker and %.1f MB of tasks, and got %.1f MB back",
            *(sent.passes, sent.functions / 1e6, sent.items / 1e6, sent.results / 1e6),
        )


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise AsrError("one task has killed several workers; give them more memory and run again") from None
    except (CancelledError, CommClosedError, ClosedClientError):
        raise AsrError("the Dask scheduler has gone; start it and run again, which resumes") from None


def _call(site: Site, function: bytes, item: bytes) -> bytes:
    """Runs on a worker."""
    import cloudpickle

    with _loading:
        ready = _unpickled(site, function)
    return cloudpickle.dumps(ready(pickle.loads(item)))


@lru_cache(maxsize=1)
def _unpickled(site: Site, function: bytes) -> Callable[[Any], Any]:
    if site.installation != _installation():
        raise AsrError(
            "a worker has other versions of gmm-asr or its libraries; install the same and restart it"
        )
    if not site.scratch.is_dir():
        raise AsrError(
            at(site.scratch, None, "a worker cannot see this folder; put ASR_CACHE on a shared disk")
        )
    for path, module in site.plugins:
        if import_plugin(path).__name__ != module:
            raise AsrError(at(path, None, "a worker reads other content in this plug-in; run again"))
    ready = pickle.loads(function)
    threadpool_limits(1)
    return ready


@cache
def _installation() -> str:
    """Workers write to the shared cache, so one with other code would spoil it."""
    root = Path(__file__).parents[2]
    files = sorted(file for package in PACKAGES for file in (root / package).rglob("*.py"))
    return digest(library_digest(), [file_digest(file) for file in files])
