"""Plots as inline SVG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from asr.arrays import Array
from asr.report.axes import Axis, category_axis, linear_axis, log_axis
from asr.report.page import Drawn, parts
from asr.system.notes import Curve, Plot, Series

MOST_POINTS = 1500
"""In one plot, shared among its scatters. Each line or set of bars may have as many."""
_MOST_CATEGORIES = 24
_MOST_MARKERS = 12
_LEVEL_CHARACTERS = 36  # of tick labels that fit side by side on a phone


class Trace(NamedTuple):
    """A series in percent of the plotting area, with y downward. Marks end with their hover text."""

    label: str
    line: str = ""
    dots: Sequence[tuple[float, float, str]] = ()
    bars: Sequence[tuple[float, float, float, float, str]] = ()


def chart(plot: Plot) -> Markup:
    named = [series for series in plot.series if np.asarray(series.x).dtype.kind in "OSU"]
    labels = list(dict.fromkeys(str(x) for series in plot.series for x in series.x)) if named else []
    points = [_points(series, labels, plot.log_y) for series in plot.series]
    bars = [i for i, series in enumerate(plot.series) if series.style == "bars"]
    gaps = np.diff(np.unique(np.concatenate([[], *(points[i].x for i in bars)])))
    slot = 0.8 * (gaps.min() if len(gaps) else 1.0)
    xs = np.concatenate(
        [[], *(p.x for p in points), *(points[i].x + s * slot for i in bars for s in (-0.5, 0.5))]
    )
    ys = np.concatenate([[0.0] if bars and not plot.log_y else [], *(p.y for p in points)])
    x_axis = category_axis(labels, _MOST_CATEGORIES) if labels else linear_axis(xs)
    y_axis = log_axis(ys) if plot.log_y else linear_axis(ys)
    share = MOST_POINTS // max(1, sum(series.style == "points" for series in plot.series))

    traces, caption = [], plot.caption
    for i, (series, p) in enumerate(zip(plot.series, points, strict=True)):
        x, y = x_axis.place(p.x), np.round(100 - y_axis.place(p.y), 2)
        kept = thin(x, y, share) if series.style == "points" else _spaced(len(x))
        if len(kept) < len(x):
            caption += f" {series.label or 'The series'}: {len(kept):,} of {len(x):,} points are drawn."
        x, y = x[kept], y[kept]
        if series.style == "bars":
            left = p.x[kept] + slot * (bars.index(i) / len(bars) - 0.5)
            base = 100.0 if plot.log_y else 100 - float(y_axis.place(0.0))
            boxes = _boxes(x_axis, left, slot / len(bars), y, base)
            traces.append(
                Trace(series.label, bars=list(zip(*boxes, _hints(series, p.source[kept]), strict=True)))
            )
            continue
        line = " ".join(map("{},{}".format, x, y)) if series.style == "line" else ""
        dotted = not line or (len(x) != 2 and len(x) <= _MOST_MARKERS)  # two points are a guide line
        dots = list(zip(x, y, _hints(series, p.source[kept]), strict=True)) if dotted else []
        traces.append(Trace(series.label, line, dots))
    longest = max(map(len, x_axis.ticks.values()), default=0)
    slant = min(longest, 20) if labels and longest * len(x_axis.ticks) > _LEVEL_CHARACTERS else 0
    return Drawn.of(parts().chart(plot, caption, x_axis.marks, y_axis.marks, traces, slant), plot)


def training_plot(curves: Sequence[Curve]) -> Plot:
    """The stages one after another."""
    series, done = [], 0
    for curve in curves:
        count = len(curve.log_likelihood)
        label = f"{curve.stage} ({curve.states:,} states, {curve.gaussians:,} Gaussians)"
        series.append(Series(label, done + 1 + np.arange(count), curve.log_likelihood))
        done += count
    caption = "Likelihoods compare only between stages that use the same features."
    return Plot("Training curves", "iteration", "log-likelihood per frame", tuple(series), caption)


def thin(x: Array, y: Array, most: int) -> Array:
    """Indices of at most `most` points: the first in each cell of a grid, so that outliers survive."""
    kept, cell = np.arange(len(x)), 0.25
    while len(kept) > max(most, 1):
        cells = x[kept] // cell * 1000 + y[kept] // cell
        kept, cell = kept[np.sort(np.unique(cells, return_index=True)[1])], cell * 1.3
    return kept


class _Points(NamedTuple):
    x: Array
    y: Array
    source: Array
    """Where each was in its series."""


def _points(series: Series, labels: list[str], log_y: bool) -> _Points:
    """Those that can be drawn, in the axes' units."""
    numbers = {label: i for i, label in enumerate(labels)}
    x = np.asarray([numbers[str(label)] for label in series.x] if labels else series.x, float)
    y = np.asarray(series.y, float)
    if log_y:
        y = np.log10(np.where(y > 0, y, np.nan))
    index = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    return _Points(x[index], y[index], index)


def _spaced(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(int)


def _boxes(axis: Axis, left: Array, width: float, y: Array, base: float) -> Array:
    """(4, N): x, y, width and height."""
    start, stop = axis.place(left), axis.place(left + width)
    return np.round([start, np.minimum(y, base), stop - start, np.abs(y - base)], 2)


def _hints(series: Series, index: Array) -> list[str]:
    return [f"{series.names[i] if series.names else series.label}: {series.y[i]:.4g}" for i in index]
