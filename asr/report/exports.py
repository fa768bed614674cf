"""Tables as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from asr.arrays import Array
from asr.experiment.results import AblationResult, Row

_CHUNK_ROWS = 50_000
_FORMATS = {"f": "%.7g", "i": "%d", "u": "%d"}
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an argument of \\
    "*": "{*}",
}
LABEL_COLUMNS = 2
"""The columns of `ablation_cells` that hold names; the rest hold numbers."""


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


def ablation_cells(result: AblationResult) -> list[list[str]]:
    """The table for reading, headings first."""
    headings = ["set", "variant", f"{result.metric} %", "95% interval", "change", "p (Holm)", "time s"]
    failed = [["", variant.name, "failed", "", "", "", ""] for variant in result.failed]
    return [headings, *map(_cells, result.rows), *failed]


def _cells(row: Row) -> list[str]:
    bounds, change, p = row.result.interval, "baseline" if row.baseline == row.variant else "n/a", ""
    if row.change and row.p_holm is not None:
        change, p = f"{row.change.difference:+.2f}", "<0.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}"
    name = row.set + " (tuned on)" * row.result.tuned_on
    span = f"{bounds.low:.2f} to {bounds.high:.2f}"
    return [name, row.variant, f"{row.result.score.wer:.2f}", span, change, p, f"{row.seconds:.1f}"]


def ablation_markdown(result: AblationResult) -> str:
    def line(cells: Sequence[str]) -> str:
        escaped = (re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    headings, *rows = ablation_cells(result)
    rule = "|---" * LABEL_COLUMNS + "|--:" * (len(headings) - LABEL_COLUMNS) + "|\n"
    return line(headings) + rule + "".join(map(line, rows))


def ablation_latex(result: AblationResult) -> str:
    """A tabular that needs no package."""

    def line(cells: Sequence[str]) -> str:
        texts = [" ".join(cell.split()).translate(str.maketrans(_LATEX)) for cell in cells]
        numbers = [re.sub(r"^([+-])", r"$\1$", text) for text in texts[LABEL_COLUMNS:]]
        return " & ".join(texts[:LABEL_COLUMNS] + numbers) + r" \\"

    headings, *rows = ablation_cells(result)
    layout = "l" * LABEL_COLUMNS + "r" * (len(headings) - LABEL_COLUMNS)
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\hline", line(headings), r"\hline", *map(line, rows)]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
