"""What a run or an ablation found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from asr.config.schema import Config
from asr.corpus.utterance import Skipped, Utterance
from asr.experiment.fitting import Timings
from asr.scoring.counts import Counts, finite
from asr.scoring.phone_confusions import PhoneOutcomes
from asr.scoring.significance import Comparison, Interval, interval
from asr.scoring.wer import Score
from asr.system.notes import Note
from asr.system.projection_record import ProjectionRecord
from asr.system.system import System


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def interval(self) -> Interval:
        """95%."""
        return interval(self.score)

    def bounds(self) -> dict[str, float | None]:
        return {"low": finite(self.interval.low), "high": finite(self.interval.high)}


@dataclass(frozen=True, eq=False)
class RunResult:
    config: Config
    system: System
    sets: dict[str, SetResult]
    skipped: dict[str, list[Skipped]]
    """By set, the training set included."""
    warnings: list[str]
    notes: tuple[Note, ...]
    timings: Timings
    later: tuple["RunResult", ...] = ()
    """The same run with each further seed. All else is of the first training, but for pooled notes."""
    fold_projections: tuple[ProjectionRecord, ...] = ()

    @property
    def repeats(self) -> tuple["RunResult", ...]:
        """Every training, in order of seed. This one is the first."""
        return (self, *self.later)

    @property
    def projections(self) -> list[ProjectionRecord]:
        """What the projection found in each repeat, and under cross-validation in each of their folds."""
        return [r for run in self.repeats for r in run.fold_projections or [run.system.projection] if r]

    def scores(self, name: str) -> list[Score]:
        """Each training's score on one set."""
        return [run.sets[name].score for run in self.repeats]

    @property
    def metric(self) -> str:
        return "PER" if self.system.text.unit == "phone" else "WER"

    @property
    def seconds(self) -> float:
        """What the steps took when they were computed, whether or not this run found them in the cache."""
        return sum(seconds for _, seconds in self.timings)

    def as_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        gmm = self.system.model.gmm
        return {
            "format": 1,
            "unit": self.system.text.unit,
            "sets": {
                name: result.score.as_dict()
                | result.bounds()
                | {
                    "tuned_on": result.tuned_on,
                    "earlier": {k: s.as_dict()["wer"] for k, s in result.earlier.items()},
                }
                for name, result in self.sets.items()
            },
            "model": {"states": gmm.n_pdfs, "gaussians": len(gmm.weights), "dimensions": gmm.dim},
            "decode": self.system.decode.model_dump(),
            "skipped": {name: {s.id: s.reason for s in skipped} for name, skipped in self.skipped.items()},
            "warnings": self.warnings,
            "seconds": [{"step": step, "seconds": round(seconds, 3)} for step, seconds in self.timings],
        }


@dataclass(frozen=True, eq=False)
class VariantResult:
    name: str
    folder: str
    """Of its files, counted from the ablation's folder."""
    changes: dict[str, str]
    """What it sets in the config, as key -> text."""
    run: RunResult | None
    """None if any of its trainings failed. `run.repeats` has them all.

    When only folds were trained, a run's system and notes are those of the first fold.
    """
    error: str = ""


@dataclass(frozen=True, eq=False)
class Row:
    """One variant on one set."""

    variant: str
    set: str
    result: SetResult
    seconds: float
    """Of the whole variant, shared steps included."""
    baseline: str
    """The variant that it is compared with; its own name if it is a baseline."""
    change: Comparison | None = None
    """None for a baseline, and when the baseline failed or was scored on other references."""
    p_holm: float | None = None
    """`change.p_value` corrected for all the tests in the table."""

    def as_dict(self) -> dict[str, Any]:
        change = self.change.as_dict() if self.change else {}
        return (
            {"variant": self.variant, "set": self.set}
            | Counts.as_dict(self.result.score)
            | self.result.bounds()
            | {
                "tuned_on": self.result.tuned_on,
                "baseline": self.baseline,
                "change": change.get("difference"),
            }
            | {"change_low": change.get("low"), "change_high": change.get("high")}
            | {
                "p_value": change.get("p_value"),
                "p_holm": self.p_holm,
                "resampled": self.result.interval.unit,
            }
            | {"seconds": round(self.seconds, 3)}
        )


@dataclass(frozen=True, eq=False)
class AblationResult:
    config: Config
    """Before any variant's changes."""
    variants: dict[str, VariantResult]
    rows: list[Row]
    """Set by set, and in the variants' order within each. Failed variants have none."""
    notes: tuple[Note, ...]
    warnings: list[str]

    @property
    def failed(self) -> list[VariantResult]:
        return [variant for variant in self.variants.values() if variant.run is None]

    @property
    def metric(self) -> str:
        return "/".join(sorted({v.run.metric for v in self.variants.values() if v.run})) or "WER"

    def as_dict(self) -> dict[str, Any]:
        """The content of ablation.json."""
        return {
            "format": 1,
            "rows": [row.as_dict() for row in self.rows],
            "variants": {
                name: {"folder": v.folder, "changes": v.changes, "failed": v.run is None, "error": v.error}
                for name, v in self.variants.items()
            },
            "warnings": self.warnings,
        }
