"""What an ablation's variants do to pairs of phones, and how near their projections are to LDA."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from asr.experiment.projection_notes import differs_from_lda, likeness_table
from asr.experiment.results import AblationResult, Row, RunResult
from asr.experiment.set_confusions import outcomes_of
from asr.scoring.pair_changes import TESTED, PairChange, pair_changes
from asr.scoring.significance import ALPHA
from asr.system.notes import Table

Record = Mapping[str, Any]
MOST_PRINTED = 40


def with_phone_tables(result: AblationResult) -> AblationResult:
    """With a summary and a file of all changes among its notes, and each variant's own among its run's."""
    runs = {name: variant.run for name, variant in result.variants.items() if variant.run}
    found = [(row, changes) for row in result.rows if (changes := _changes(row, runs))]
    notes = [_summary(found), _whole_table(found)] if found else []
    projections = {name: run.projections for name, run in runs.items() if differs_from_lda(run.projections)}
    if projections:
        notes.append(likeness_table(projections, "variant", "canonical_correlations.csv"))
    for row, changes in reversed(found):
        title = f"Phone pairs of {row.variant} against {row.baseline} in {row.set}"
        table = Table(title, _columns([_record(change) for change in changes]), _caption(changes))
        runs[row.variant] = replace(runs[row.variant], notes=(table, *runs[row.variant].notes))
    variants = {name: replace(variant, run=runs.get(name)) for name, variant in result.variants.items()}
    return replace(result, variants=variants, notes=(*result.notes, *notes))


def _changes(row: Row, runs: Mapping[str, RunResult]) -> list[PairChange]:
    """None for a baseline, or for a variant with other references or other phones."""
    if row.change is None:
        return []
    baseline, run = runs[row.baseline], runs[row.variant]
    a, b = outcomes_of(baseline, row.set), outcomes_of(run, row.set)
    if not (a and b) or set(baseline.system.model.tying.phones) != set(run.system.model.tying.phones):
        return []
    return pair_changes(a, b, row.result.score.speakers, paired=baseline.seeds == run.seeds)


def _verdict(change: PairChange) -> str:
    if not change.p_holm <= ALPHA:
        return ""
    return "helped" if change.change.difference < 0 else "hurt"


def _record(change: PairChange) -> Record:
    test = change.change
    return {
        "phone_a": change.pair[0],
        "phone_b": change.pair[1],
        "tokens": change.tokens,
        "baseline_errors": change.errors[0],
        "errors": change.errors[1],
        "change": test.difference,
        "low": test.low,
        "high": test.high,
        "p_holm": change.p_holm,
        "verdict": _verdict(change),
    }


def _columns(records: Sequence[Record]) -> dict[str, np.ndarray]:
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def _caption(changes: Sequence[PairChange]) -> str:
    chance = (
        f"Intervals are 95%, over {changes[0].change.unit}s and trainings. Some exclude 0 by chance;"
        f" a verdict needs p ≤ {ALPHA} after Holm's correction for that variant's pairs."
        if all(change.change.of_methods for change in changes)
        else "With one training, an interval holds for those outputs alone, and there is no verdict."
    )
    return (
        f"The {TESTED} pairs that the final systems confuse most in the scored speech, over all folds."
        f" A change is in errors per 100 tokens of the two phones. {chance}"
    )


def _whole_table(found: Sequence[tuple[Row, list[PairChange]]]) -> Table:
    """Pairs with a verdict come first."""
    records = [
        {"set": row.set, "variant": row.variant, "baseline": row.baseline, **_record(change)}
        for row, changes in found
        for change in changes
    ]
    records.sort(key=lambda record: not record["verdict"])
    caption = "Errors are means over a variant's trainings. The table above says how to read the rest."
    return Table("All tested phone pairs", _columns(records), caption, "phone_changes.csv")


def _summary(found: Sequence[tuple[Row, list[PairChange]]]) -> Table:
    def described(change: PairChange, sign: int) -> str:
        test = change.change
        if sign * test.difference <= 0:
            return "none"
        return f"{'/'.join(change.pair)} {test.difference:+.1f} ({test.low:+.1f} to {test.high:+.1f})"

    def verdicts(changes: Sequence[PairChange]) -> str:
        if not changes[0].change.of_methods:
            return "not tested"
        groups = {
            verdict: ["/".join(change.pair) for change in changes if _verdict(change) == verdict]
            for verdict in ("helped", "hurt")
        }
        return "; ".join(f"{name} {' '.join(pairs)}" for name, pairs in groups.items() if pairs) or "none"

    records = [
        {
            "set": row.set,
            "variant": row.variant,
            "most helped": described(changes[0], -1),
            "most hurt": described(changes[-1], 1),
            "verdicts": verdicts(changes),
        }
        for row, changes in found
    ]
    caption = _caption([change for _, changes in found for change in changes])
    title = "Phone pairs helped and hurt against the baseline"
    return Table(title, _columns(records), f"{caption} All are in phone_changes.csv.", "", MOST_PRINTED)
