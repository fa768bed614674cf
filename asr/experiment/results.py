"""What a run found."""

from dataclasses import dataclass
from typing import Any

from asr.corpus.utterance import Skipped, Utterance
from asr.experiment.config import Config
from asr.experiment.fitting import Timings
from asr.scoring.wer import Score
from asr.system.notes import Note
from asr.system.system import System


@dataclass(frozen=True, eq=False)
class SetResult:
    utterances: list[Utterance]
    """All that were scored, those with unusable audio included."""
    hypotheses: dict[str, tuple[str, ...]]
    score: Score
    earlier: dict[str, Score]
    """The passes before the last: `unadapted`, then by the adapter that each followed."""
    tuned_on: bool = False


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

    def as_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        gmm = self.system.model.gmm
        return {
            "format": 1,
            "unit": "phone" if self.config.lm.phones else "word",
            "sets": {
                name: result.score.as_dict()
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
