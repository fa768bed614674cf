"""What a run or an ablation found."""

from dataclasses import dataclass, field
from typing import Any

from asr.config.schema import Config
from asr.corpus.utterance import Skipped
from asr.experiment.fitting import Timings
from asr.experiment.rows import Row, SetResult, cells, remarks
from asr.language.text_changes import TextChanges
from asr.runtime.display import Summarised, Summary
from asr.scoring.counts import Counts, finite, mean_counts
from asr.scoring.significance import interval, mean_and_spread, rate_text
from asr.scoring.wer import Score
from asr.system.notes import Note
from asr.system.projection_record import ProjectionRecord
from asr.system.system import System

__all__ = ["AblationResult", "Row", "RunResult", "SetResult", "VariantResult"]


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(Summarised):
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
    text_changes: dict[str, TextChanges] = field(default_factory=dict)
    """What the text pipeline changed in each set's transcripts."""

    @property
    def repeats(self) -> tuple["RunResult", ...]:
        """Every training, in order of seed. This one is the first."""
        return (self, *self.later)

    @property
    def seeds(self) -> list[int]:
        return [run.config.seed for run in self.repeats]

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

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Plain values for each set and training, as pandas takes them."""
        return [
            {"set": name, "seed": run.config.seed}
            | Counts.as_dict(run.sets[name].score)
            | run.sets[name].bounds()
            for name in self.sets
            for run in self.repeats
        ]

    def _over_repeats(self, name: str) -> dict[str, Any]:
        scores = self.scores(name)
        mean, spread = mean_and_spread(scores)
        each = [finite(score.wer) for score in scores]
        return {"mean": finite(mean), "spread": spread, **interval(scores).bounds(), "wers": each}

    def _summary(self) -> Summary:
        table = [["set", f"{self.metric} %", "95% interval", "errors", f"{self.system.text.unit}s"]]
        for name in self.sets:
            scores = self.scores(name)
            bounds, errors = interval(scores), mean_counts(scores)["errors"]
            span = f"{bounds.low:.2f} to {bounds.high:.2f}"
            table.append([name, rate_text(scores), span, f"{round(errors, 1):,}", f"{scores[0].words:,}"])
        count = len(self.repeats)
        about = [f"Mean ± standard deviation of {count} trainings."] * (count > 1)
        return Summary(f"Run of {' → '.join(stage.name for stage in self.config.train)}", table, about)

    def as_dict(self) -> dict[str, Any]:
        """The content of results.json. Only `over_repeats` looks beyond the first training."""
        gmm = self.system.model.gmm
        return {
            "format": 1,
            "unit": self.system.text.unit,
            "seed": self.config.seed,
            "repeats": len(self.repeats),
            "sets": {
                name: result.score.as_dict()
                | result.bounds()
                | {
                    "tuned_on": result.tuned_on,
                    "rejected": result.rejected,
                    "over_repeats": self._over_repeats(name),
                    "earlier": {k: s.as_dict()["wer"] for k, s in result.earlier.items()},
                }
                for name, result in self.sets.items()
            },
            "model": {"states": gmm.n_pdfs, "gaussians": len(gmm.weights), "dimensions": gmm.dim},
            "decode": self.system.decode.model_dump(),
            "skipped": {name: {s.id: s.reason for s in skipped} for name, skipped in self.skipped.items()},
            "normalised": {name: changes.totals() for name, changes in self.text_changes.items()},
            "warnings": self.warnings,
            "seconds": [{"step": step, "seconds": round(seconds, 3)} for step, seconds in self.timings],
        }


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        rates = [f"{name} {rate_text(run.scores(name))}%" for name in run.sets] if (run := self.run) else []
        return f"<VariantResult {self.name}: {', '.join(rates) or 'failed'}>"


@dataclass(frozen=True, eq=False, repr=False)
class AblationResult(Summarised):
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

    def cells(self) -> list[list[str]]:
        """The table for reading, headings first."""
        return cells(self.rows, [variant.name for variant in self.failed], self.metric)

    def _summary(self) -> Summary:
        return Summary(f"Ablation of {len(self.variants)} variants", self.cells(), remarks(self.rows))

    def as_dict(self) -> dict[str, Any]:
        """The content of ablation.json."""
        return {
            "format": 1,
            "rows": [row.as_dict() | {"wers": [finite(s.wer) for s in row.scores]} for row in self.rows],
            "variants": {
                name: {"folder": v.folder, "changes": v.changes, "failed": v.run is None, "error": v.error}
                for name, v in self.variants.items()
            },
            "warnings": self.warnings,
        }
