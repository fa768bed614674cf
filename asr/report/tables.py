"""Tables as HTML."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
from markupsafe import Markup

from asr.arrays import Array
from asr.report.page import parts
from asr.system.notes import Table

MOST_ROWS = 100
_LONGEST_NAME = 32  # characters that are kept on one line

Columns = Mapping[str, Sequence[Any] | Array]


class Column(NamedTuple):
    name: str
    cells: list[str]
    kind: Literal["number", "name", "prose"]
    bars: Sequence[float]
    """Each cell's bar, in percent of the longest; or none."""


def number(value: float, spec: str = ".2f") -> str:
    if math.isnan(value):
        return "–"
    return format(value, spec).replace("inf", "∞").replace("-", "−")


def table(
    title: str,
    columns: Columns,
    caption: str = "",
    *,
    bar: str = "",
    decimals: int | None = 2,
    figures: Sequence[str] = (),
) -> Markup:
    """The column named `bar` is drawn as well, and those in `figures` are numbers already written out.

    With `decimals` None, the size of each column's numbers decides.
    """
    shown = [_column(name, list(cells[:MOST_ROWS]), name == bar, decimals) for name, cells in columns.items()]
    shown = [column._replace(kind="number") if column.name in figures else column for column in shown]
    count = max(map(len, columns.values()), default=0)
    if count > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {count:,} rows."
    return parts().table(title, caption, shown, range(min(count, MOST_ROWS)))


def note_table(note: Table) -> Markup:
    caption = note.caption + (f" The whole table is in {note.file}." if note.file else "")
    return table(note.title, note.columns, caption, decimals=None)


def _column(name: str, values: list[Any], bar: bool, decimals: int | None) -> Column:
    if not all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        cells = ["–" if value is None else str(value) for value in values]
        return Column(name, cells, "prose" if max(map(len, cells)) > _LONGEST_NAME else "name", ())
    largest = max((abs(float(value)) for value in values if math.isfinite(value)), default=0.0)
    if all(isinstance(value, Integral) for value in values):
        spec = ",d"
    elif decimals is not None:
        spec = f",.{decimals}f"
    else:
        spec = f",.{max(0, 3 - math.floor(math.log10(largest)))}f" if 0.01 <= largest < 1e9 else ".3g"
    bars = np.nan_to_num(np.array(values, float) / (largest or 1)).clip(0, 1) * 100 if bar else np.zeros(0)
    return Column(name, [number(value, spec) for value in values], "number", bars.round(1).tolist())
