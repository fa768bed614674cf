"""Finding stages by slot and name.

A package offers stages through the entry-point group `asr.stages`. An entry point names a stage class, or
a table from "slot.name" to "module:Class" whose modules are imported only when they are used.
"""

import importlib.machinery
import importlib.util
import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from asr.digest import digest, file_digest
from asr.errors import AsrError, at, suggest
from asr.system.stage import Stage

SLOTS = ("augment", "frontend", "train", "adapt")


@cache
def _table() -> dict[str, str | type[Stage]]:
    table: dict[str, str | type[Stage]] = {}
    for point in entry_points(group="asr.stages"):
        offered = point.load()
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
    return pkgutil.resolve_name(found) if isinstance(found, str) else found


def register(stage: type[Stage]) -> type[Stage]:
    """Make a stage class usable by name. It may replace one's own earlier stage, but not a package's."""
    key = f"{stage.slot}.{stage.name}"
    if isinstance(_table().get(key), str):
        raise AsrError(f"there is already a {stage.slot} stage '{stage.name}'; give yours another name")
    _table()[key] = stage
    return stage


def load_plugin(path: Path) -> None:
    """Run a user's Python file and register the named stages that it defines."""
    if not path.is_file() or path.suffix != ".py":
        raise AsrError(at(path, None, "a plug-in must be a .py file that exists; check the path"))
    name = f"asr_plugin_{digest(path.resolve(), file_digest(path))[:12]}"
    if name not in sys.modules:
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
        module.__file__ = str(path.resolve())
        sys.modules[name] = module
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise AsrError(
                at(path, getattr(error, "lineno", None), f"the plug-in failed: {error!r}")
            ) from error
    for value in vars(sys.modules[name]).values():
        if (
            isinstance(value, type)
            and issubclass(value, Stage)
            and value.__module__ == name
            and "name" in vars(value)
        ):
            register(value)
