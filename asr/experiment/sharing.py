"""Letting the variants of an ablation use one another's datasets, with the columns that those remember."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from asr.system.dataset import Workshop

T = TypeVar("T")

KEPT = 24
"""Enough for the dataset and lexicon of each of ten folds, and of the whole."""


@dataclass(frozen=True, eq=False)
class SharedWorkshop(Workshop):
    met: dict[str, Any] = field(default_factory=dict)


def shared(workshop: Workshop, key: str, value: T) -> T:
    """The equal value that an earlier variant had under this key, or else this one."""
    if not isinstance(workshop, SharedWorkshop):
        return value
    value = workshop.met[key] = workshop.met.pop(key, value)
    for oldest in list(workshop.met)[:-KEPT]:
        del workshop.met[oldest]
    return value
