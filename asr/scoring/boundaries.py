"""How far the edges of timed words or phones lie from those of a reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import regex

from asr.scoring.edits import unit_script

TOLERANCES = (10, 20, 25, 50)
"""Milliseconds."""
SHORTEST_PAUSE = 0.1
"""Seconds. A shorter gap between labels may be a closure or a glottal stop that belongs to neither."""
ONSET, OFFSET, START, END = KINDS = "start after a pause", "end before a pause", "other start", "other end"


class Label(NamedTuple):
    text: str
    start: float
    end: float


@dataclass
class EdgeErrors:
    """Hypothesis minus reference, in milliseconds, by the kind that the edge has in the reference."""

    errors: dict[str, list[float]] = field(default_factory=lambda: {kind: [] for kind in KINDS})
    labels: int = 0
    """In the reference. Those with no counterpart have no errors."""

    @property
    def paired(self) -> int:
        return sum(map(len, self.errors.values())) // 2

    def add(self, ref: Sequence[Label], hyp: Sequence[Label]) -> None:
        """One speaker's labels in one recording, in order of time and without pauses."""
        self.labels += len(ref)
        for i, j in counterparts([label.text for label in ref], [label.text for label in hyp]):
            before = ref[i].start - ref[i - 1].end if i else np.inf
            after = ref[i + 1].start - ref[i].end if i + 1 < len(ref) else np.inf
            for kind, error in (
                (ONSET if round(before, 6) >= SHORTEST_PAUSE else START, hyp[j].start - ref[i].start),
                (OFFSET if round(after, 6) >= SHORTEST_PAUSE else END, hyp[j].end - ref[i].end),
            ):
                self.errors[kind].append(round(1000 * error, 3))

    def as_dict(self) -> dict[str, Any]:
        kinds = {"all": [error for errors in self.errors.values() for error in errors], **self.errors}
        edges = {kind: _figures(errors) for kind, errors in kinds.items() if errors}
        return {"labels": self.labels, "paired": self.paired, "edges": edges}


def counterparts(ref: Sequence[str], hyp: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of labels that stand for each other, judged by their order and never by their times.

    They are the matches of the cheapest edit script, and its substitutions where no insertion or deletion
    beside them leaves the pairing in doubt.
    """
    codes = {text: code for code, text in enumerate(dict.fromkeys([*ref, *hyp]))}
    i = j = 0
    for run in regex.findall("C+|[^C]+", unit_script([codes[t] for t in ref], [codes[t] for t in hyp])):
        if set(run) <= {"C", "S"}:
            yield from ((i + k, j + k) for k in range(len(run)))
        i, j = i + len(run) - run.count("I"), j + len(run) - run.count("D")


def _figures(errors: Sequence[float]) -> dict[str, Any]:
    sizes = np.abs(errors)
    return {
        "count": len(errors),
        "within_ms": {str(ms): float(100 * np.mean(sizes <= ms)) for ms in TOLERANCES},
        "mean_ms": float(sizes.mean()),
        "median_ms": float(np.median(sizes)),
        "signed_mean_ms": float(np.mean(errors)),
        "signed_median_ms": float(np.median(errors)),
    }
