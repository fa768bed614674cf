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
from traceback import extract_tb

from asr.errors import AsrError, at, suggest
from asr.runtime.digest import digest, file_digest, source_digest
from asr.system.stage import Stage

SLOTS = ("augment", "frontend", "train", "adapt")
_PLUGIN = "asr_plugin_"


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


def plugins_in_use() -> tuple[tuple[Path, str], ...]:
    """The file and module name of each plug-in that has a registered stage."""
    modules = dict.fromkeys(stage.__module__ for stage in _table().values() if not isinstance(stage, str))
    return tuple((Path(str(sys.modules[m].__file__)), m) for m in modules if m.startswith(_PLUGIN))


def load_plugin(path: Path) -> str:
    """Run a user's Python file and register the named stages that it defines. Returns its module's name."""
    if not path.is_file() or path.suffix != ".py":
        raise AsrError(at(path, None, "a plug-in must be a .py file that exists; check the path"))
    name = _PLUGIN + digest(path.resolve(), file_digest(path))[:12]
    if name not in sys.modules:
        _execute(path.resolve(), name)
    for value in vars(sys.modules[name]).values():
        own = isinstance(value, type) and issubclass(value, Stage) and value.__module__ == name
        if own and "name" in vars(value):
            register(value)
    return name


def _execute(path: Path, name: str) -> None:
    """The file can import the modules beside it."""
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise AsrError(at(path, line, f"the plug-in failed: {type(error).__name__}: {error}")) from error
    finally:
        sys.path.remove(str(path.parent))
    source_digest(name)
