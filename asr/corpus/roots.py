"""Choosing the one folder from which all the relative paths of a list start."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr.corpus.reading import locate


def one_root(names: Iterable[str], roots: Sequence[Path]) -> list[Path]:
    """The first of the roots that has any of the named files, as a list for `locate`.

    A file that this root lacks is missing, even if another root has a stranger of that name.
    """
    relative = [name for name in dict.fromkeys(names) if name and not os.path.isabs(os.path.expanduser(name))]  # noqa: PTH111, PTH117
    found = (root for root in roots if any(os.path.isfile(locate(name, [root])) for name in relative))  # noqa: PTH113
    return [next(found, roots[0])]
