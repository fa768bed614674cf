"""Finding stages by slot and name.

A package offers stages through the entry-point group `asr.stages`. An entry point names a stage class, or
a table from "slot.name" to "module:Class" whose modules are imported only when they are used.
"""

import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from asr.errors import AsrError, suggest
from asr.runtime.digest import source_digest
from asr.runtime.plugins import import_plugin
from asr.system.options import Stage

SLOTS = ("augment", "frontend", "train", "adapt")


@cache
def _table() -> dict[str, str | type[Stage]]:
    table: dict[str, str | type[Stage]] = {}
    for point in entry_points(group="asr.stages"):
        try:
            offered = point.load()
        except (AttributeError, ImportError) as error:
            file = getattr(sys.modules.get(point.module.partition(".")[0]), "__file__", point.module)
            problem = f"the stages of '{point.value}' cannot be loaded ({error})"
            raise AsrError(f"{file}: {problem}; if this file is your own, give it another name") from None
        table |= offered if isinstance(offered, dict) else {f"{offered.slot}.{offered.name}": offered}
    return table


def stage_names(slot: str) -> list[str]:
    return [key.partition(".")[2] for key in _table() if key.startswith(f"{slot}.")]


def stage_class(slot: str, name: str) -> type[Stage]:
    found = _table().get(f"{slot}.{name}")
    if found is None:
        others = [other for other in SLOTS if name in stage_names(other)]
        remedy = f"it belongs under '{others[0]}'" if others else suggest(name, stage_names(slot))
        raise AsrError(f"there is no {slot} stage '{name}'; {remedy}")
    stage = pkgutil.resolve_name(found) if isinstance(found, str) else found
    source_digest(stage.__module__)  # taken now, while the files still hold the code that was loaded
    return stage


def register(stage: type[Stage]) -> type[Stage]:
    """Make a stage class usable by name. It may replace one's own earlier stage, but not a package's."""
    key = f"{stage.slot}.{stage.name}"
    if not isinstance(_table().get(key), str):
        _table()[key] = stage
    elif stage_class(stage.slot, stage.name) is not stage:
        raise AsrError(f"there is already a {stage.slot} stage '{stage.name}'; give yours another name")
    return stage


def load_plugin(path: Path) -> None:
    """Run a user's Python file, and register the named stages that it defines."""
    module = import_plugin(path)
    for value in vars(module).values():
        own = isinstance(value, type) and issubclass(value, Stage) and value.__module__ == module.__name__
        if own and "name" in vars(value):
            register(value)
