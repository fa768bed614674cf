"""What a stage tells the user, as plain data: the report shows it without knowing the stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from asr.arrays import Array


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: Mapping[str, Array]
    """Numbers or strings, of equal length, with the most telling rows first."""
    caption: str = ""
    file: str = ""
    """If given, the whole table is also written to this CSV file in the run's folder."""
    terminal_rows: int = 0
    """Rows to print under the WER, with the caption."""
    terminal_columns: tuple[str, ...] = ()
    """The columns to print, if not all."""


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    x: Array
    y: Array
    style: Literal["line", "points", "bars"] = "line"
    """Bars may have strings for x."""
    names: tuple[str, ...] = ()
    """One for each point, shown on hover."""


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    caption: str = ""
    log_y: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap:
    title: str
    values: Array
    """(rows, columns)."""
    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """Labels; without them it is drawn as a picture, such as a spectrogram, with row 0 at the bottom."""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Curve:
    """One training stage's progress."""

    stage: str
    log_likelihood: Array
    """Per frame, at each iteration."""
    states: int
    gaussians: int


Note = Table | Plot | Heatmap | Curve
