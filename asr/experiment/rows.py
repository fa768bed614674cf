"""One set's result, an ablation's rows, and their table for reading."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from asr.corpus.utterance import Utterance
from asr.scoring.counts import finite, mean_counts
from asr.scoring.phone_confusions import PhoneOutcomes
from asr.scoring.significance import Comparison, Interval, interval, mean_and_spread, rate_text
from asr.scoring.wer import Score

LABEL_COLUMNS = 2
"""The columns of `cells` that hold names; the rest hold numbers."""
ONE_TRAINING = (
    "One training a variant says nothing about methods, since retraining alone moves an error rate."
    " Set `repeats` to 3 or more to test the differences."
)


@dataclass(frozen=True, eq=False, repr=False)
class SetResult:
    utterances: list[Utterance]
    """All that were scored, those with unusable audio included."""
    hypotheses: dict[str, tuple[str, ...]]
    score: Score
    earlier: dict[str, Score]
    """The passes before the last: the first, then by the adapter that each followed."""
    tuned_on: bool = False
    phone_outcomes: PhoneOutcomes | None = None
    """What each reference phone was recognised as, if `phone_confusions` asked for that."""
    rejected: dict[str, str] = field(default_factory=dict)
    """By id, why an utterance was given no words."""

    def __repr__(self) -> str:
        return f"<SetResult: {self.score!r}>"

    @cached_property
    def interval(self) -> Interval:
        """95%."""
        return interval(self.score)

    def bounds(self) -> dict[str, float | None]:
        return self.interval.bounds()


class Row(Mapping[str, Any]):
    """One variant on one set. As a mapping it is the row of ablation.json, so pandas takes a list of them.

    `result` is the first training's, and `scores` are every training's. `seconds` is of one training of the
    whole variant, shared steps included. `baseline` names the variant that it is compared with, or itself.
    `change` is None for a baseline, and when the baseline failed or was scored on other references.
    `p_holm` and `detectable` allow for all the tests in the table, and are None without repeats.
    """

    def __init__(
        self,
        variant: str,
        set: str,
        result: SetResult,
        seconds: float,
        baseline: str,
        change: Comparison | None = None,
        p_holm: float | None = None,
        detectable: float | None = None,
        scores: Sequence[Score] = (),
    ) -> None:
        self.variant, self.set, self.result, self.seconds = variant, set, result, seconds
        self.baseline, self.change, self.p_holm, self.detectable = baseline, change, p_holm, detectable
        self.scores = list(scores) or [result.score]
        self.wer, self.spread = mean_and_spread(self.scores)

    @cached_property
    def interval(self) -> Interval:
        """95%, of the mean."""
        return interval(self.scores)

    @cached_property
    def _values(self) -> dict[str, Any]:
        change = self.change.as_dict() if self.change else {}
        tested = change if self.p_holm is not None else {}
        return (
            {"variant": self.variant, "set": self.set}
            | mean_counts(self.scores)
            | self.interval.bounds()
            | {
                "tuned_on": self.result.tuned_on,
                "baseline": self.baseline,
                "change": change.get("difference"),
            }
            | {"change_low": tested.get("low"), "change_high": tested.get("high")}
            | {"p_value": tested.get("p_value"), "p_holm": self.p_holm, "resampled": self.interval.unit}
            | {"seconds": round(self.seconds, 3), "repeats": len(self.scores), "spread": self.spread}
            | {"detectable": None if self.detectable is None else finite(self.detectable)}
        )

    def as_dict(self) -> dict[str, Any]:
        return dict(self)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Row: {self.variant} on {self.set}, {rate_text(self.scores)}%>"


def cells(rows: Sequence[Row], failed: Sequence[str], metric: str) -> list[list[str]]:
    """The table for reading, headings first."""
    tests = ["p (Holm)", "detectable"] * any(row.p_holm is not None for row in rows)
    headings = ["set", "variant", f"{metric} %", "95% interval", "change", *tests, "time s"]

    def line(row: Row) -> list[str]:
        change = "baseline" if row.baseline == row.variant else "n/a"
        test = [""] * len(tests)
        if row.p_holm is not None:
            test = ["<0.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}", f"{row.detectable or 0:.2f}"]
        return [
            set_label(row),
            row.variant,
            rate_text(row.scores),
            f"{row.interval.low:.2f} to {row.interval.high:.2f}",
            f"{row.change.difference:+.2f}" if row.change else change,
            *test,
            f"{row.seconds:.1f}",
        ]

    return [
        headings,
        *map(line, rows),
        *(["", name, "failed", *[""] * (len(headings) - 3)] for name in failed),
    ]


def set_label(row: Row) -> str:
    return row.set + " (tuned on)" * row.result.tuned_on


def remarks(rows: Sequence[Row], key: str = "") -> list[str]:
    """How to read a table of the rows. `key` explains its tests, if they are not shown as in `cells`."""
    counts = sorted({len(row.scores) for row in rows})
    lines = []
    if several := [str(count) for count in counts if count > 1]:
        lines.append(f"Mean ± standard deviation of {' or '.join(several)} trainings.")
    if units := sorted({f"{row.interval.unit}s" for row in rows if row.p_holm is not None}):
        lines.append(f"Tests are over {' or '.join(units)} and trainings, with Holm's correction.")
        lines.append(key or "Detectable: the smallest true change that would be found four times in five.")
    return lines + [ONE_TRAINING] * (1 in counts)
