"""Plots as PDF, SVG or PNG files, drawn by matplotlib. They have no title, since a paper gives a caption."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from asr.errors import AsrError
from asr.report.axes import category_axis
from asr.report.comparison import Changes
from asr.system.notes import Heatmap, Plot

_MOST_LABELS = 60


def save_picture(data: Plot | Heatmap | Changes, path: Path) -> None:
    if find_spec("matplotlib") is None:
        raise AsrError(f"saving {path.name} needs matplotlib; run `pip install matplotlib`, or save as .html")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A $ in a name is not mathematics, and publishers refuse Type 3 fonts.
    with rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        figure = Figure(figsize=(5.5, 3.5), layout="constrained")
        axes = figure.add_subplot()
        if isinstance(data, Plot):
            _plot(axes, data)
        elif isinstance(data, Heatmap):
            _heatmap(axes, data)
        else:
            _changes(axes, data)
        figure.savefig(path, dpi=200)


def _plot(axes: Any, plot: Plot) -> None:
    for series in plot.series:
        if series.style == "bars":
            axes.bar(series.x, series.y, label=series.label, alpha=1 if len(plot.series) == 1 else 0.6)
        else:
            style = "." if series.style == "points" else ".-" if 2 < len(series.x) <= 12 else "-"
            axes.plot(series.x, series.y, style, label=series.label)
        if np.asarray(series.x).dtype.kind in "OSU":
            axes.tick_params("x", labelrotation=90, labelsize="x-small")
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    if plot.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params("y", which="minor", labelleft=False)
    if sum(bool(series.label) for series in plot.series) > 1:
        axes.legend(fontsize="small")


def _heatmap(axes: Any, note: Heatmap) -> None:
    values, labelled = np.ma.masked_invalid(note.values), bool(len(note.rows) or len(note.columns))
    colours: dict[str, Any] = {"cmap": "Blues" if labelled else "magma"}
    if labelled and values.min() < 0 < values.max():
        colours = {"cmap": "RdBu", "vmin": -abs(values).max(), "vmax": abs(values).max()}
    origin = "upper" if labelled else "lower"
    axes.figure.colorbar(axes.imshow(values, origin=origin, aspect="auto", interpolation="none", **colours))
    if labelled:
        axes.figure.set_size_inches(6.5, 5.5)
    for axis, names, turn in ((axes.yaxis, note.rows, 0), (axes.xaxis, note.columns, 90)):
        if len(names):
            ticks = category_axis(list(names), _MOST_LABELS).ticks
            axis.set_ticks(list(ticks), list(ticks.values()), fontsize="xx-small", rotation=turn)


def _changes(axes: Any, changes: Changes) -> None:
    axes.figure.set_figheight(0.9 + 0.3 * len(changes.ends))
    axes.axvline(0, color="grey", linewidth=0.8)
    for place, (low, middle, high) in enumerate(changes.ends.values()):
        if np.isfinite(high - low):
            axes.plot([low, high], [place, place], color="C0")
        else:
            axes.axhline(place, color="C0", linestyle="--")
        axes.plot(middle, place, "o", color="C0")
    axes.set_yticks(range(len(changes.ends)), list(changes.ends))
    axes.set(xlabel=f"change in {changes.rate}, points", ylim=(len(changes.ends) - 0.4, -0.6))
