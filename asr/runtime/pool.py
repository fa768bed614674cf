"""Running one function over many items, with results in the items' order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, TypeVar

from asr.errors import AsrError

T = TypeVar("T")
R = TypeVar("R")


class Pool(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Tasks may run in other processes, so they return their results and change nothing shared."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Threads:
    jobs: int = 1

    @classmethod
    def of(cls, jobs: int | None) -> "Threads":
        """None is one thread for each core."""
        if jobs is not None and jobs < 1:
            raise AsrError("the number of jobs must be at least 1")
        return cls(jobs or cores())

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        if self.jobs == 1:
            yield from map(function, items)
            return
        executor = ThreadPoolExecutor(self.jobs)
        try:
            yield from in_order(lambda item: executor.submit(function, item), items, self.jobs)
        finally:
            executor.shutdown(cancel_futures=True)


def in_order(submit: Callable[[T], Future[R]], items: Iterable[T], jobs: int) -> Iterator[R]:
    """Runs only a little ahead of the caller, so unread results do not pile up."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > 2 * jobs:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
