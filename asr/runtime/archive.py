"""Values as arrays plus JSON in one zip file, with no pickle.

Arrays, mappings, sequences and JSON's own values can always be stored. Any other type needs an entry in a
`Codec`, and reading builds only the types that the codec lists.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from tokenize import TokenError
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from asr.arrays import Array
from asr.runtime.files import replacing

DAMAGED: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, TokenError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)
"""What reading a truncated or altered file can raise."""


class Record(NamedTuple):
    """A class that is stored member by member."""

    cls: type
    members: str
    """The names in the file, parted by spaces. `old=new` stores the attribute `new` under the name `old`."""

    @property
    def attributes(self) -> dict[str, str]:
        return {member.partition("=")[0]: member.rpartition("=")[2] for member in self.members.split()}


class Inline(NamedTuple):
    """A class with no arrays, which is stored as JSON of its own."""

    cls: type
    write: Callable[[Any], str]
    read: Callable[[Any], Any]


Codec = Mapping[str, Record | Inline]
"""By the name that the file gives each type."""
PLAIN: Codec = MappingProxyType({})


def _object(members: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(str(key))}: {text}" for key, text in members.items()) + "}"


def _encode(value: Any, codec: Codec, arrays: dict[int, tuple[int, Array]]) -> str:
    """As JSON text. `arrays` collects each distinct array with its number."""
    if isinstance(value, np.ndarray):
        return json.dumps({"array": arrays.setdefault(id(value), (len(arrays), value))[0]})
    if value is None or isinstance(value, str | int | float | np.generic):
        return json.dumps(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(_encode(item, codec, arrays) for item in value)}]"
    kind, members = "mapping", value
    if not isinstance(value, Mapping):
        kind, form = next((kind, form) for kind, form in codec.items() if isinstance(value, form.cls))
        if isinstance(form, Inline):
            return _object({kind: form.write(value)})
        members = {name: getattr(value, attribute) for name, attribute in form.attributes.items()}
    return _object({kind: _object({key: _encode(item, codec, arrays) for key, item in members.items()})})


def _decode(value: Any, codec: Codec, file: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, codec, file) for item in value)
    if not isinstance(value, dict):
        return value
    ((kind, body),) = value.items()
    if kind == "array":
        with file.open(f"{body}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read():  # reaching the end is what checks the CRC
                raise ValueError("an array is longer than its header says")
            return array
    if kind == "mapping":
        return {key: _decode(item, codec, file) for key, item in body.items()}
    if isinstance(form := codec[kind], Inline):
        return form.read(body)
    return form.cls(**{form.attributes[name]: _decode(item, codec, file) for name, item in body.items()})


def write_archive(path: Path, value: Any, codec: Codec, header: Mapping[str, Any] | None = None) -> None:
    arrays: dict[int, tuple[int, Array]] = {}
    members = {key: json.dumps(item) for key, item in (header or {}).items()}
    contents = _object(members | {"value": _encode(value, codec, arrays)})
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        file.writestr(zipfile.ZipInfo("contents.json"), contents)
        for number, array in arrays.values():
            with file.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)


def read_archive(
    path: Path, codec: Codec, prepare: Callable[[Any, zipfile.ZipFile], None] | None = None
) -> Any:
    """The stored value, with tuples for lists. `prepare` may check and change the JSON before it is built."""
    with zipfile.ZipFile(path) as file:
        contents = json.loads(file.read("contents.json"))
        if prepare:
            prepare(contents, file)
        return _decode(contents["value"], codec, file)
