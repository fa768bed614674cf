"""How much memory this process may use."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path


def memory_limit() -> float:
    """Bytes: the machine's, or fewer if a container or `ulimit -v` says so."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
