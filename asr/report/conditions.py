"""Error rates by acoustic condition, and by noise and SNR where the conditions name them."""

import re
from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from asr.experiment.results import SetResult
from asr.report.charts import chart
from asr.report.tables import Columns, table
from asr.scoring.counts import Counts, percent
from asr.system.notes import Plot, Series

Grid = dict[str, dict[float, Counts]]
"""By noise, then by SNR in dB."""


def noise_and_snr(condition: str) -> tuple[str, float] | None:
    """("cafe", 10.0) for `cafe_10dB`."""
    match = re.fullmatch(r"(.+)_(-?\d+(?:\.\d+)?)dB", condition)
    return (match[1], float(match[2])) if match else None


def condition_counts(sets: Mapping[str, SetResult]) -> dict[str, Counts]:
    """Empty if no utterance has a condition. Sets are never pooled: names that they share get a prefix."""
    if not any(u.condition for result in sets.values() for u in result.utterances):
        return {}
    found = [
        (name, condition, counts)
        for name, result in sets.items()
        for condition, counts in result.score.by({u.id: u.condition for u in result.utterances}).items()
    ]
    conditions = [condition for _, condition, _ in found if condition]
    shared = len(set(conditions)) < len(conditions)
    return {f"{name}: {c or 'original'}" if shared or not c else c: counts for name, c, counts in found}


def noise_grid(conditions: Mapping[str, Counts]) -> Grid:
    grid: Grid = {}
    for condition, counts in conditions.items():
        if parsed := noise_and_snr(condition):
            grid.setdefault(parsed[0], {})[parsed[1]] = counts
    return grid


def pooled_over_noises(grid: Grid) -> dict[float, float]:
    """The error rate at each SNR."""
    return {snr: _pooled([row[snr] for row in grid.values() if snr in row]) for snr in _snrs(grid)}


def by_snr(title: str, heading: str, rows: Mapping[str, Mapping[float, float]], rate: str) -> list[Markup]:
    """A table and curves of each row's error rates, which are keyed by SNR."""
    snrs = _snrs(rows)
    cells = {f"{snr:g} dB": [row.get(snr, np.nan) for row in rows.values()] for snr in snrs}
    means = [np.mean(list(row.values())) for row in rows.values()]
    curves = tuple(Series(name, *np.array(sorted(row.items())).T) for name, row in rows.items())
    return [
        table(title, {heading: list(rows), **cells, "mean": means}, decimals=1),
        chart(Plot(f"{rate} against SNR", "SNR, dB", f"{rate} %", curves)),
    ]


def by_condition(sets: Mapping[str, SetResult], rate: str) -> list[Markup]:
    conditions, blocks = condition_counts(sets), []
    if grid := noise_grid(conditions):
        rows = {noise: {snr: counts.wer for snr, counts in row.items()} for noise, row in grid.items()}
        overall = {"(all noises)": pooled_over_noises(grid)} if len(rows) > 1 else {}
        blocks += by_snr(f"{rate} % by noise and SNR", "noise", rows | overall, rate)
    if others := {name: counts for name, counts in conditions.items() if not noise_and_snr(name)}:
        columns: Columns = {
            "condition": list(others),
            "errors": [counts.errors for counts in others.values()],
            "of": [counts.words for counts in others.values()],
            f"{rate} %": [counts.wer for counts in others.values()],
        }
        blocks.append(table(f"{rate} by condition", columns, bar=f"{rate} %"))
    return blocks


def _snrs(rows: Mapping[str, Mapping[float, object]]) -> list[float]:
    return sorted({snr for row in rows.values() for snr in row}, reverse=True)


def _pooled(counts: list[Counts]) -> float:
    return percent(sum(c.errors for c in counts), sum(c.words for c in counts))
