"""Results on disk, each under the key of what made it."""

import logging
import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from asr.runtime.archive import PLAIN, Codec, read_archive, write_archive
from asr.runtime.cache import trim
from asr.runtime.digest import digest, library_digest

log = logging.getLogger(__name__)
T = TypeVar("T")
_TRIMS = 20  # for each `limit` bytes written


@dataclass(frozen=True)
class Store:
    """Entries appear whole or not at all, so runs can share a store and can be killed at any moment."""

    folder: Path
    limit: float = math.inf
    """Bytes. An entry's time of modification is that of its last use."""

    def fetch(self, key: str, make: Callable[[], T], codec: Codec = PLAIN) -> T:
        """The stored value, or else the one that `make` gives. A damaged entry is made again."""
        key = digest(key, library_digest())
        path = self.folder / key[:2] / f"{key}.entry"
        try:
            label, value = read_archive(path, codec)
            if label != key:
                raise ValueError("it is another entry")
            with suppress(OSError):
                os.utime(path)
            return value
        except FileNotFoundError:
            pass
        except Exception:  # damaged bytes can raise nearly anything
            log.warning("%s is damaged, so it is being computed again", path)
        value = make()
        with suppress(FileNotFoundError):  # the cache was cleared meanwhile
            path.parent.mkdir(parents=True, exist_ok=True)
            write_archive(path, (key, value), codec)
            # The key is a fair lot, so workers that share no counter still trim about as often as is due.
            if path.stat().st_size * _TRIMS > self.limit * (int(key[:8], 16) + 1) / 16**8:
                trim(self.folder, self.limit)
        return value
