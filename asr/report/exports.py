"""Tables as CSV. Users' text stays text."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from asr.arrays import Array
from asr.experiment.results import AblationResult

_CHUNK_ROWS = 50_000
_FORMATS = {"f": "%.7g", "i": "%d", "u": "%d"}


def csv_cell(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = (
        f"'{value}" if value.lstrip().startswith(tuple("=+-@")) or value.startswith(("\t", "\r")) else value
    )
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def write_csv(path: Path, columns: Mapping[str, Array]) -> None:
    """Formats many rows in one operation, which is several times quicker than the csv module."""
    arrays, cell = [np.asarray(column) for column in columns.values()], cache(csv_cell)
    line = ",".join(_FORMATS.get(array.dtype.kind, "%s") for array in arrays) + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(csv_cell, columns)) + "\n")
        for start in range(0, len(arrays[0]) if arrays else 0, _CHUNK_ROWS):
            parts = [array[start : start + _CHUNK_ROWS] for array in arrays]
            values: list[Any] = [None] * (len(parts[0]) * len(parts))
            for place, part in enumerate(parts):
                items = part.tolist()
                values[place :: len(parts)] = items if part.dtype.kind in _FORMATS else [*map(cell, items)]
            file.write(line * len(parts[0]) % tuple(values))


def ablation_csv(result: AblationResult) -> str:
    records = [row.as_dict() for row in result.rows]
    records += [{"variant": variant.name, "error": variant.error} for variant in result.failed]
    header = list(dict.fromkeys([*(key for record in records for key in record), "error"]))
    lines: list[list[Any]] = [header, *([record.get(key) for key in header] for record in records)]
    return "".join(",".join(map(csv_cell, line)) + "\n" for line in lines)
