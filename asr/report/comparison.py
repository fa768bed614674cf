"""An ablation's variants side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from asr.experiment.results import AblationResult, Row
from asr.experiment.rows import LABEL_COLUMNS, ONE_TRAINING, remarks
from asr.report.axes import Axis, linear_axis
from asr.report.conditions import by_snr, condition_counts, noise_grid, pooled_over_noises
from asr.report.page import Drawn, parts
from asr.report.tables import number, table
from asr.scoring.significance import ALPHA, rate_text


class Line(NamedTuple):
    """A variant in the plot of changes."""

    variant: str
    rate: str
    change: str
    p: str = ""
    verdict: str = ""
    places: Sequence[float] = ()
    """Of the lower bound, the change and the upper bound."""
    hint: str = ""


class Changes(NamedTuple):
    rate: str
    ends: dict[str, list[float]]
    """By variant: the lower bound, the change and the upper bound."""


def rows_by_set(result: AblationResult) -> dict[str, list[Row]]:
    """Sets that were tuned on come last."""
    sets: dict[str, list[Row]] = {}
    for row in sorted(result.rows, key=lambda row: row.result.tuned_on):
        sets.setdefault(row.set, []).append(row)
    return sets


def lowest(rows: Sequence[Row]) -> Row:
    """A variant scored on other references than its baseline does not compete. A tie goes to the baseline."""
    rivals = [row for row in rows if row.change or row.variant == row.baseline] or rows
    return min(rivals, key=lambda row: (row.wer, row.variant != row.baseline))


def verdict(row: Row) -> str:
    """`better` or `worse` than the baseline; empty if the difference could be chance."""
    if row.change is None or row.p_holm is None or row.p_holm > ALPHA:
        return ""
    return "better" if row.change.difference < 0 else "worse"


def finding(title: str, rows: Sequence[Row], rate: str) -> Markup:
    """The lowest error rate, and whether to believe that it is lower."""
    best, verdicts = lowest(rows), [verdict(row) for row in rows if row.p_holm is not None]
    claim = f"{best.variant} is lowest"
    if best.change:
        claim += f": {number(-best.change.difference)} points below {best.baseline}"
        if best.p_holm is not None:
            claim += f", {'significant' if verdict(best) else 'which could be chance'} ({_p(best)})"
    elif best.variant == best.baseline:
        claim += ", and is the baseline"
    tally = (
        f"Against the baseline: {verdicts.count('better')} better, {verdicts.count('worse')} worse, "
        f"{verdicts.count('')} within chance."
    )
    lines = [f"{claim}.", *[tally] * bool(verdicts), *[ONE_TRAINING] * (best.spread is None and not verdicts)]
    return parts().headline(title, f"{rate_text(best.scores)}%", rate, lines)


def changes(title: str, rows: Sequence[Row], rate: str) -> Markup:
    """Each variant's change against its baseline, with its interval."""
    ends = {row.variant: _ends(row) for row in rows if row.change}
    axis = linear_axis(np.append(list(ends.values()), 0.0))
    caption = (
        f"Change in {rate}, in points, with its paired 95% interval; left is better. Colour marks"
        f" p ≤ {ALPHA} after Holm's correction, which the intervals do not include."
    )
    if all(row.p_holm is None for row in rows):
        caption = f"Change in {rate}, in points; left is better. Intervals and tests need `repeats`."
    if not np.isfinite(list(ends.values())).all():
        caption += " A dashed interval is unbounded: the set is too small."
    lines = [_line(row, axis) for row in rows]
    card = parts().changes(
        f"Change against the baseline: {title}", caption, rate, lines, axis.marks, axis.place(0)
    )
    return Drawn.of(card, Changes(rate, ends))


def full_table(result: AblationResult) -> Markup:
    headings, *rows = result.cells()
    columns = {heading: [row[i] for row in rows] for i, heading in enumerate(headings)}
    caption = " ".join(
        [*remarks(result.rows), "Times are of one training, with the steps that variants share."]
    )
    return table("All variants", columns, caption, figures=headings[LABEL_COLUMNS:])


def variants_by_snr(title: str, rows: Sequence[Row], rate: str) -> list[Markup]:
    rates = {row.variant: means for row in rows if (means := _mean_by_snr(row))}
    return by_snr(f"{rate} % by variant and SNR: {title}", "variant", rates, rate) if rates else []


def _mean_by_snr(row: Row) -> dict[float, float]:
    results = (replace(row.result, score=score) for score in row.scores)
    each = [pooled_over_noises(noise_grid(condition_counts({row.set: result}))) for result in results]
    return {snr: float(np.mean([rates[snr] for rates in each])) for snr in each[0]}


def _ends(row: Row) -> list[float]:
    """The change between its bounds. Without repeats it has no interval."""
    assert row.change
    change = row.change
    return [change.difference] * 3 if row.p_holm is None else [change.low, change.difference, change.high]


def _line(row: Row, axis: Axis) -> Line:
    rate, change = rate_text(row.scores), row.change
    if change is None:
        return Line(row.variant, rate, "baseline" if row.variant == row.baseline else "n/a")
    values = np.array(_ends(row))
    low, middle, high = (number(value, "+.2f") for value in values)
    kind = verdict(row) + ("" if np.isfinite(values).all() else " unbounded")
    hint = f"{low} to {high} against {row.baseline}, over {change.units} {change.unit}s and trainings"
    if row.p_holm is None:
        hint = f"{middle} against {row.baseline}"
    return Line(row.variant, rate, middle, _p(row), kind, axis.place(values).tolist(), hint)


def _p(row: Row) -> str:
    if row.p_holm is None:
        return ""
    return "p < 0.001" if row.p_holm < 0.001 else f"p = {row.p_holm:.3f}"
