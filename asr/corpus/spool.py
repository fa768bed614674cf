"""Long recordings that cannot be entered midway, kept decoded so that each segment is one read."""

import os
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from asr.arrays import Array
from asr.runtime.cache import cache_folder

MOST_BYTES, MOST_FILES = 4e9, 100


@dataclass
class _Spool:
    size: int
    lock: threading.Lock = field(default_factory=threading.Lock)
    samples: Array | None = None


_spools: dict[Hashable, _Spool] = {}
"""Least recently used first."""
_lock, _thread = threading.Lock(), threading.local()


def spooled(key: Hashable, shape: tuple[int, int], blocks: Callable[[], Iterable[Array]]) -> Array:
    """All of the float32 `blocks`, mapped from a nameless file that ends with the process at the latest."""
    with _lock:
        # Each thread holds on to its latest, or threads with large files would keep evicting each other's.
        latest: dict[Hashable, _Spool] = getattr(_thread, "latest", {})
        spool = _spools.pop(key, None) or latest.get(key) or _Spool(4 * shape[0] * shape[1])
        _spools[key], _thread.latest = spool, {key: spool}
        while len(_spools) > MOST_FILES or sum(s.size for s in _spools.values()) > MOST_BYTES:
            del _spools[next(iter(_spools))]
    with spool.lock:
        if spool.samples is None:
            folder = cache_folder()  # the system's temporary folder may be held in memory
            with tempfile.TemporaryFile(dir=folder if os.access(folder, os.W_OK) else None) as file:
                file.writelines(block.tobytes() for block in blocks())
                file.flush()
                spool.samples = np.memmap(file, np.float32, "r").reshape(-1, shape[1])
        return spool.samples
