"""Results on disk, each under the key of what made it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from asr.system.archive import DAMAGED, read_archive, write_archive

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Store:
    """Entries appear whole or not at all, so runs can share a store and can be killed at any moment."""

    folder: Path

    def fetch(self, key: str, make: Callable[[], T]) -> T:
        """The stored value, or else the one that `make` gives. A damaged entry is made again."""
        path = self.folder / key[:2] / f"{key}.entry"
        try:
            return read_archive(path)
        except FileNotFoundError:
            pass
        except (*DAMAGED, OSError):
            log.warning("%s is damaged, so it is being computed again", path)
        value = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, value)
        return value
