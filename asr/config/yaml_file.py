"""Reading YAML into plain values whose scalars stay text and remember where they were written."""

from pathlib import Path
from typing import Any

import yaml

from asr.errors import AsrError, at
from asr.text import read_lines

MOST_BYTES, MOST_VALUES, DEEPEST = 1 << 20, 100_000, 32
_NULLS = {"", "~", "null", "Null", "NULL"}


class Text(str):
    """A scalar or key. pydantic gives it its type, so `no`, `010` and `1e-3` mean what the option needs."""

    place: str
    folder: Path

    @classmethod
    def of(cls, value: str, place: str, folder: Path) -> "Text":
        text = cls(value)
        text.place, text.folder = place, folder
        return text


def read_yaml(path: Path) -> Any:
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise AsrError(at(path, None, f"is larger than {MOST_BYTES} bytes; is it the right file?"))
    return parse_yaml("\n".join(line for _, line in read_lines(path)), str(path), path.resolve().parent)


def parse_yaml(source: str, name: str, folder: Path, numbered: bool = True) -> Any:
    """Paths in it will be counted from `folder`."""
    remaining = MOST_VALUES

    def place(mark: yaml.Mark | None) -> str:
        return f"{name}:{mark.line + 1}" if numbered and mark else name

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal remaining
        remaining -= 1
        if remaining < 0 or depth > DEEPEST:
            limit = f"{MOST_VALUES} values, aliases expanded," if remaining < 0 else f"{DEEPEST} levels"
            raise AsrError(f"{place(node.start_mark)}: more than {limit} is too much; simplify the file")
        if isinstance(node, yaml.ScalarNode):
            is_null = not node.style and node.value in _NULLS
            return None if is_null else Text.of(node.value, place(node.start_mark), folder)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise AsrError(f"{place(key.start_mark)}: a key must be a plain name")
            if key.value in mapping:
                raise AsrError(f"{place(key.start_mark)}: '{key.value}' is given twice; keep one")
            mapping[Text.of(key.value, place(key.start_mark), folder)] = convert(value, depth + 1)
        inherited = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return inherited | mapping

    try:
        root = yaml.compose(source, yaml.BaseLoader)
    except RecursionError:
        raise AsrError(f"{name}: more than {DEEPEST} levels is too much; simplify the file") from None
    except yaml.YAMLError as error:
        problem, mark = getattr(error, "problem", None) or str(error), getattr(error, "problem_mark", None)
        raise AsrError(
            f"{place(mark)}: this is not valid YAML ({problem}); {_remedy(problem, source)}"
        ) from None
    return None if root is None else convert(root, 0)


def _remedy(problem: str, source: str) -> str:
    if "'\\t'" in problem:
        return "indent with spaces, not tabs"
    if "'`'" in problem:
        return "remove the ``` lines of Markdown"
    if "\xa0" in source:
        line = source.count("\n", 0, source.index("\xa0")) + 1
        return f"line {line} has a no-break space, as pasted text often does; retype it"
    return "check the indentation, brackets and quotes"
