"""Comparing the variants' results."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from asr.config.variants import Variant
from asr.errors import AsrError
from asr.experiment.results import Row, RunResult
from asr.scoring.significance import ALPHA, compare, holm
from asr.system.notes import Plot, Series


def compared(variants: Sequence[Variant], runs: Mapping[str, RunResult]) -> list[Row]:
    """`runs` lacks the variants that failed."""
    rows = []
    for name in dict.fromkeys(name for run in runs.values() for name in run.sets):
        scored = {variant: run for variant, run in runs.items() if name in run.sets}
        for variant in (variant for variant in variants if variant.name in scored):
            run, baseline, change = scored[variant.name], scored.get(variant.baseline), None
            if baseline and variant.baseline != variant.name:
                paired = baseline.seeds == run.seeds
                with suppress(AsrError):  # other references
                    change = compare(baseline.scores(name), run.scores(name), paired=paired)
            rows.append(
                Row(
                    variant.name,
                    name,
                    run.sets[name],
                    run.seconds,
                    variant.baseline,
                    change,
                    scores=run.scores(name),
                )
            )
    tests = [(row, row.change) for row in rows if row.change and row.change.of_methods]
    for (row, change), p in zip(tests, holm(change.p_value for _, change in tests), strict=True):
        row.p_holm, row.detectable = p, change.detectable(ALPHA / len(tests))
    return rows


def grid_plots(variants: Sequence[Variant], rows: Sequence[Row], metric: str) -> tuple[Plot, ...]:
    """If the grid has one numeric axis: for each set, the error rate against it."""
    axes = dict.fromkeys(axis for variant in variants for axis in variant.point)
    numeric = [axis for axis in axes if len({_number(v.point.get(axis)) for v in variants} - {None}) > 1]
    if len(numeric) != 1:
        return ()
    axis, by_name = numeric[0], {variant.name: variant for variant in variants}
    span = sorted({x for v in variants if (x := _number(v.point.get(axis))) is not None})
    lines: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for row in rows:
        variant = by_name[row.variant]
        label = replace(variant, point={k: v for k, v in variant.point.items() if k != axis}).name or metric
        xs = [_number(variant.point[axis])] if axis in variant.point else [span[0], span[-1]]
        if points := [(x, row.wer) for x in xs if x is not None]:
            lines.setdefault(row.set, {}).setdefault(label, []).extend(points)
    return tuple(
        Plot(
            f"{metric} against {axis} on {name}",
            axis,
            f"{metric} (%)",
            tuple(Series(label, *np.array(sorted(points)).T) for label, points in series.items()),
        )
        for name, series in lines.items()
    )


def _number(text: str | None) -> float | None:
    try:
        return number if math.isfinite(number := float(text or "")) else None
    except ValueError:
        return None
