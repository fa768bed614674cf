"""Running users' Python files as modules, afresh whenever they or the modules beside them have changed."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

from asr.errors import AsrError, at
from asr.runtime.digest import digest, own_imports, source_digest

PREFIX = "asr_plugin_"
_helpers: set[Path] = set()
"""The files that any plug-in has imported from its own folder."""


def import_plugin(path: Path) -> ModuleType:
    """The module's name holds a digest of the file and of all that it imports from its own folder."""
    if not path.is_file() or path.suffix != ".py":
        raise AsrError(at(path, None, "a plug-in must be a .py file that exists; check the path"))
    sources = own_imports(path.resolve())
    name = PREFIX + digest(list(sources.items()))[:12]
    if name not in sys.modules:
        _helpers.update(sources.keys() - {path.resolve()})
        for other, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file and Path(file) in _helpers and other != "__main__" and not other.startswith(PREFIX):
                del sys.modules[other]
        _execute(path.resolve(), name)
    return sys.modules[name]


def plugins_named_in(*pickles: bytes) -> tuple[tuple[Path, str], ...]:
    """The file and module name of each plug-in that must be imported before these can be unpickled."""
    names = [n for n in list(sys.modules) if n.startswith(PREFIX) and any(n.encode() in p for p in pickles)]
    return tuple((Path(str(sys.modules[name].__file__)), name) for name in names)


def _execute(path: Path, name: str) -> None:
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    # Python would trust a helper's bytecode after an edit of the same length within the same second.
    bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise AsrError(at(path, line, f"the plug-in failed: {type(error).__name__}: {error}")) from error
    finally:
        sys.dont_write_bytecode = bytecode
        sys.path.remove(str(path.parent))
    source_digest(name)
