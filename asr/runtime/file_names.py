"""Turning ids into file names."""

import re
from collections import Counter
from collections.abc import Iterable

from asr.runtime.digest import digest
from asr.text import fold

_UNSAFE = re.compile(
    r'[\x00-\x1f\s/\\:*?"<>|%\ud800-\udfff]|^\.|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).'
)
_LONGEST = 160  # bytes, which leaves room for suffixes


def file_stems(ids: Iterable[str]) -> dict[str, str]:
    """A name for each id that stays in its folder on any system, and is distinct where case is ignored."""
    stems = {key: _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", key) for key in ids}
    uses = Counter(map(fold, stems.values()))
    return {
        key: stem
        if uses[fold(stem)] == 1 and 0 < len(stem.encode()) <= _LONGEST
        else f"{stem[: _LONGEST // 4]}-{digest(key)[:12]}"
        for key, stem in stems.items()
    }
