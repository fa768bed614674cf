"""Progress bars on stderr. The library is silent unless it runs inside `shown()`."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_displays: list[Progress] = []


class _AboveTheBars(logging.Handler):
    """Gives each warning once, though repeats and folds may all raise it."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        if prefix:
            if record.getMessage() in self._warned:
                return
            self._warned.add(record.getMessage())
        _displays[-1].console.print(prefix + record.getMessage(), markup=False, soft_wrap=True)


@contextmanager
def shown() -> Iterator[None]:
    """Show progress bars and the library's log messages while the block runs."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, highlight=False, emoji=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    display = Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    logger, handler = logging.getLogger("asr"), _AboveTheBars()
    level = logger.level
    _displays.append(display)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with display:
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        _displays.pop()


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, advancing a bar after each. Workers show no bars of their own."""
    if not _displays or _displays[-1].disable or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    display = _displays[-1]
    task = display.add_task(description, total=len(items) if isinstance(items, Sized) else total)
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
