"""Digests of values, files and source code: what cached results are keyed by."""

import json
import re
import sys
import uuid
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

PACKAGES = frozenset({"asr", "frontends", "compensation"})
_ENGINE = Path(__file__).parents[2]
_LIBRARIES = ("gmm-asr", "numpy", "scipy", "numba", "scikit-learn", "librosa", "soundfile", "soxr", "av")
_taken: dict[str, tuple[object, str]] = {}
"""By module: the spec that it was loaded with, and its digest."""

_IMPORT = re.compile(r"^[ \t]*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|.*)|import\s+(.*))", re.MULTILINE)
_TYPE_ONLY = re.compile(r"^if TYPE_CHECKING:\n(?:[ \t].*\n|\n)*", re.MULTILINE)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return [value.dtype.str, value.shape, xxhash.xxh3_128_hexdigest(value.tobytes())]
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"cannot digest {type(value).__name__}")


def digest(*values: Any) -> str:
    """A digest of JSON-like values and arrays."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True, default=_plain).encode())


def file_digest(path: Path) -> str:
    """A digest of a file's content, or of the content of all the files below a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return digest([(file.relative_to(path), file_digest(file)) for file in files])
    state = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            state.update(block)
    return state.hexdigest()


@cache
def library_digest() -> str:
    """Of the versions of the libraries that results depend on."""
    return digest([version(name) for name in _LIBRARIES])


def _scan(file: Path, root: Path, package: str) -> tuple[str, list[Path]]:
    """A source file's digest, and the files that it imports from the engine and from `package` under `root`.

    With no package, it is a loose script, and any module beside it counts.
    """
    source = file.read_text("utf-8-sig", "surrogateescape")
    modules = []
    for parent, names, plain in _IMPORT.findall(_TYPE_ONLY.sub("", source)):
        prefix = parent if parent.endswith(".") else f"{parent}."
        modules += re.findall(r"[\w.]+", plain or parent)
        modules += [prefix + name for name in re.findall(r"\b[a-z_]\w*", names)]
    candidates = []
    for module in modules:
        name = module.lstrip(".")
        parts, dots = name.split("."), len(module) - len(name)
        if dots or parts[0] in PACKAGES or package in (parts[0], ""):
            folder = file.parents[dots - 1] if dots else _ENGINE if parts[0] in PACKAGES else root
            candidates.append(Path(f"{folder.joinpath(*parts)}.py"))
            if parts[0] not in PACKAGES:  # whose __init__ files hold only tables of names
                candidates.append(folder.joinpath(*parts, "__init__.py"))
    return digest(source), [path for path in candidates if path.is_file()]


def source_digest(module: str) -> str:
    """A digest of a loaded module's source and of all that it imports from the engine or its own package.

    It is taken once for each loading, since a later edit does not change the code that is running.
    """
    loaded = sys.modules[module]
    if module not in _taken or _taken[module][0] is not loaded.__spec__:
        location = getattr(loaded, "__file__", None)
        if location is None or not Path(location).is_file():
            return uuid.uuid4().hex  # typed at a prompt or in a notebook: it never matches
        _taken[module] = loaded.__spec__, _with_imports(module, Path(location).absolute())
    return _taken[module][1]


def _with_imports(module: str, file: Path) -> str:
    depth = module.count(".") + (file.stem == "__init__")
    root, package = file.parents[depth], module.partition(".")[0]
    if not depth and root.name not in ("site-packages", "dist-packages"):
        package = ""
    return digest(sorted(_sources(file, root, package).values()))


def own_imports(script: Path) -> dict[Path, str]:
    """The digests, as they are now, of a loose script and of all that it imports from its own folder."""
    return {file: key for file, key in _sources(script, script.parent, "").items() if not _in_engine(file)}


def _in_engine(file: Path) -> bool:
    return file.is_relative_to(_ENGINE) and file.parts[len(_ENGINE.parts)] in PACKAGES


_scan_once = cache(_scan)


def _sources(file: Path, root: Path, package: str) -> dict[Path, str]:
    """The digest of a file and of each that it imports. Users' files may change, so they are read afresh."""
    digests: dict[Path, str] = {}
    pending = [file]
    while pending:
        if (other := pending.pop()) not in digests:
            own = _in_engine(other)
            digests[other], imported = (
                _scan_once(other, _ENGINE, "asr") if own else _scan(other, root, package)
            )
            pending += imported
    return digests
