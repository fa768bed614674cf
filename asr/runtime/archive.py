"""Values as arrays plus JSON in one zip file. Reading builds only the listed types, and stages by name."""

import json
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.arrays import Array
from asr.corpus.utterance import Skipped
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.word_graph import WordGraph
from asr.system.frames import Batch
from asr.system.frontend import Frontend, SpeakerState, Step
from asr.system.notes import Curve, Heatmap, Plot, Series, Table
from asr.system.registry import stage_class
from asr.system.stage import Stage
from asr.system.system import DecodeOptions, System

_PARTS = System, Frontend, Step, SpeakerState, AcousticModel, Tying, Gmm, WordGraph, Batch, Skipped
_RECORDS = {cls.__name__: cls for cls in (*_PARTS, Table, Series, Plot, Heatmap, Curve)}

DAMAGED: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, TokenError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)
"""What reading a truncated or altered file can raise."""


def _object(members: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(str(key))}: {text}" for key, text in members.items()) + "}"


def _encode(value: Any, arrays: list[Array]) -> str:
    """As JSON text. A lexicon may be most of it, and writes its own once for all the stages."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return json.dumps({"array": len(arrays) - 1})
    if isinstance(value, Stage):
        return json.dumps({"stage": [value.slot, value.name, value.model_dump(mode="json")]})
    if isinstance(value, DecodeOptions):
        return json.dumps({"decode": value.model_dump()})
    if isinstance(value, Lexicon):
        return _object({"lexicon": value.as_json})
    if type(value) in _RECORDS.values():
        members = {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)}
        return _object({type(value).__name__: _object(members)})
    if isinstance(value, Mapping):
        return _object({"mapping": _object({key: _encode(item, arrays) for key, item in value.items()})})
    if isinstance(value, list | tuple):
        return f"[{', '.join(_encode(item, arrays) for item in value)}]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value)


def _decode(value: Any, file: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, file) for item in value)
    if not isinstance(value, dict):
        return value
    ((kind, body),) = value.items()
    if kind == "array":
        with file.open(f"{body}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read():  # reaching the end is what checks the CRC
                raise ValueError("an array is longer than its header says")
            return array
    if kind == "stage":
        cls = stage_class(body[0], body[1])
        return cls.model_validate({**cls.formerly, **body[2]})
    if kind == "decode":
        return DecodeOptions.model_validate(body)
    if kind == "lexicon":
        return Lexicon(tuple(Pronunciation(w, tuple(phones), *rest) for w, phones, *rest in body[0]), body[1])
    items = {key: _decode(item, file) for key, item in body.items()}
    return items if kind == "mapping" else _RECORDS[kind](**items)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block has finished, so no reader sees half a file."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_archive(path: Path, value: Any, header: Mapping[str, Any] | None = None) -> None:
    arrays: list[Array] = []
    members = {key: json.dumps(item) for key, item in (header or {}).items()}
    contents = _object(members | {"value": _encode(value, arrays)})
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        file.writestr(zipfile.ZipInfo("contents.json"), contents)
        for number, array in enumerate(arrays):
            with file.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)


def read_archive(path: Path, check: Callable[[Any, zipfile.ZipFile], None] | None = None) -> Any:
    """The stored value, with tuples for lists. `check` sees the header and the file before it is built."""
    with zipfile.ZipFile(path) as file:
        contents = json.loads(file.read("contents.json"))
        if check:
            check(contents, file)
        return _decode(contents["value"], file)
