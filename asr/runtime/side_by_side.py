"""Long tasks, such as whole trainings, on threads of their own."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TypeVar

from asr.runtime.pool import Pool, Threads

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Stoppable(Threads):
    """A thread cannot be interrupted, so a long task ends at its next item once `stop` is set."""

    stop: threading.Event = field(default_factory=threading.Event)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        def unless_stopped(item: T) -> R:
            if self.stop.is_set():
                raise CancelledError
            return function(item)

        return super().map(unless_stopped, items)


def side_by_side(
    function: Callable[[T, Pool], R], items: Sequence[T], lanes: Sequence[Hashable], width: int, each: Threads
) -> Iterator[R]:
    """function(item, a pool like `each`) for `width` items at a time, with results in the items' order.

    An item begins only when the one before it in its lane has ended.
    """
    pool, executor = _Stoppable(each.jobs), ThreadPoolExecutor(width)

    def after(earlier: list[Future[R]], item: T) -> R:
        wait(earlier)
        if pool.stop.is_set():
            raise CancelledError
        return function(item, pool)

    futures: list[Future[R]] = []
    last: dict[Hashable, list[Future[R]]] = {}
    try:
        for item, lane in zip(items, lanes, strict=True):
            futures.append(executor.submit(after, last.get(lane, []), item))
            last[lane] = futures[-1:]
        for future in futures:
            yield future.result()
    finally:
        pool.stop.set()
        executor.shutdown(cancel_futures=True)
