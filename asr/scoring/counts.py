"""Error counts of an utterance, a speaker or a whole set."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any


@dataclass(frozen=True)
class Counts:
    """`words` are reference words; `sentence_errors` are utterances with any error."""

    words: int
    substitutions: int
    deletions: int
    insertions: int
    sentences: int
    sentence_errors: int

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float:
        """Word error rate in percent. It may pass 100."""
        return percent(self.errors, self.words)

    @property
    def ser(self) -> float:
        """Sentence error rate in percent."""
        return percent(self.sentence_errors, self.sentences)

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        counts = asdict(self)
        return {"wer": finite(self.wer), "errors": self.errors, **counts, "ser": self.ser}


def count(scripts: Sequence[str]) -> Counts:
    """The pooled counts of some edit scripts."""
    steps = "".join(scripts)
    substitutions, deletions, insertions = map(steps.count, "SDI")
    wrong = sum(1 for script in scripts if script.strip("C"))
    return Counts(len(steps) - insertions, substitutions, deletions, insertions, len(scripts), wrong)


def mean_counts(repeats: Sequence[Counts]) -> dict[str, Any]:
    """`Counts.as_dict`, averaged over several trainings on one set."""
    each = [Counts.as_dict(counts) for counts in repeats]
    return {
        key: first if all(one[key] == first for one in each) else fmean(one[key] or 0 for one in each)
        for key, first in each[0].items()
    }


def percent(errors: int, total: int) -> float:
    """A rate in percent; infinite for errors against an empty reference."""
    if total:
        return 100 * errors / total
    return math.inf if errors else 0.0


def finite(value: float) -> float | None:
    """JSON has no infinity, so it becomes null."""
    return value if math.isfinite(value) else None
