"""Digests of values, files and source code: what cached results are keyed by."""

import json
import re
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|.*)|import\s+([\w.]+))", re.MULTILINE)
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
def _scan(file: Path, roots: tuple[Path, ...], packages: frozenset[str]) -> tuple[str, list[Path]]:
    """A source file's digest, and the files of `packages` that it imports."""
    source = file.read_text(encoding="utf-8")
    modules = []
    for parent, names, plain in _IMPORT.findall(_TYPE_ONLY.sub("", source)):
        modules += [plain or parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z]\w*", names))]
    candidates = []
    for module in modules:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            candidates.append(file.parents[dots - 1].joinpath(*name.split(".")))
        elif name.partition(".")[0] in packages or not packages:
            candidates += [root.joinpath(*name.split(".")) for root in roots]
    found = (Path(f"{path}.py") for path in candidates)
    return digest(source), [path for path in found if path.is_file()]


@cache
def source_digest(module: str) -> str:
    """A digest of a loaded module's source and of all that it imports from the engine or its own package."""
    location = getattr(sys.modules[module], "__file__", None)
    if location is None or not Path(location).is_file():
        return digest(module, id(sys.modules[module]), np.random.default_rng().random())  # never matches
    file = Path(location)
    depth = module.count(".") + (file.stem == "__init__")
    roots = (Path(__file__).parents[1], file.parents[depth])
    packages = frozenset({"asr", "frontends", "compensation", module.partition(".")[0]} if depth else ())
    digests: dict[Path, str] = {}
    pending = [file]
    while pending:
        if (file := pending.pop()) not in digests:
            digests[file], imported = _scan(file, roots, packages)
            pending += imported
    return digest(sorted(digests.values()))
