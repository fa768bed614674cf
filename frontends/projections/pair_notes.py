"""The tables and figures that a confusion-weighted projection reports."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.phones.tree import phone_distances
from asr.system.notes import Heatmap, Note, Plot, Series, Table
from frontends.projections.pairs import Pairs
from frontends.projections.projection import ClassKind

GROUPS = ("phone-phone", "silence-phone", "silence-silence")
MOST_ROWS = 100_000
"""Past this many rows, the farthest of the pairs that were never confused are left out of the table."""
SHOWN, BINS = 10, 40


@dataclass(frozen=True, eq=False)
class Findings:
    stage: str
    model: AcousticModel
    kind: ClassKind
    pdfs: Array
    """(C,) one pdf of each class."""
    before: Pairs
    """Under plain LDA."""
    after: Pairs
    weights: Array

    def notes(self, by_phone: Array) -> list[Note]:
        curves = [self._curves(silences) for silences in (0, 1) if self.before.group(silences).any()]
        return [self._table(), *curves, self._phones(by_phone), self._changed(1), self._changed(-1)]

    @cached_property
    def names(self) -> Array:
        """AA for a phone, AA.2 for its second state, and AA.2.7 for the seventh tied state of that."""
        tying, seen, names = self.model.tying, Counter[str](), []
        for phone, state in zip(tying.pdf_phone.tolist(), tying.pdf_state.tolist(), strict=True):
            name = tying.phones[phone] if self.kind == "phones" else f"{tying.phones[phone]}.{state + 1}"
            seen[name] += 1
            names.append(f"{name}.{seen[name]}" if self.kind == "states" and tying.uses_context else name)
        return np.array(names)[self.pdfs]

    @cached_property
    def columns(self) -> dict[str, Array]:
        """The table of class pairs, most confused first, and then the unconfused pairs, nearest first.

        Confusions between two silence classes cause no word errors, so they come last among the confused.
        """
        before, after = self.before, self.after
        i, j = np.triu_indices(len(self.pdfs), 1)
        errors, later = ((pairs.confusions + pairs.confusions.T)[i, j] for pairs in (before, after))
        costly = errors * ~(before.silent[i] & before.silent[j])
        order = np.argsort(np.where(errors + later > 0, -costly, before.distances[i, j]), kind="stable")
        order = order[: max(MOST_ROWS, np.count_nonzero(errors + later))]
        i, j, phones = i[order], j[order], self.model.tying.pdf_phone[self.pdfs]
        return {
            "class_a": self.names[i],
            "class_b": self.names[j],
            "kind": np.array(GROUPS)[before.silent[i].astype(int) + before.silent[j]],
            "frames": (before.frames[i] + before.frames[j]).astype(int),
            "a_as_b": before.confusions[i, j].astype(int),
            "b_as_a": before.confusions[j, i].astype(int),
            "error_rate": before.error_rates[i, j],
            "distance": before.distances[i, j],
            "tree_distance": phone_distances(self.model)[phones[i], phones[j]],
            "weight": (self.weights[i, j] + self.weights[j, i]) / 2,
            "error_rate_after": after.error_rates[i, j],
        }

    def _table(self) -> Table:
        wrong = [1 - np.trace(p.confusions) / max(p.frames.sum(), 1) for p in (self.before, self.after)]
        caption = (
            f"Of {self.before.frames.sum():,.0f} decoded training frames, {wrong[0]:.1%} got the wrong class"
            f" under plain LDA and {wrong[1]:.1%} under {self.stage}. Distances are Mahalanobis."
        )
        return Table(f"{self.stage}: most confused pairs", self.columns, caption, "confusions.csv", 5)

    def _changed(self, sign: int) -> Table:
        columns = self.columns
        saved = sign * (columns["error_rate"] - columns["error_rate_after"]) * columns["frames"]
        top = np.argsort(-saved, kind="stable")[: min(SHOWN, np.count_nonzero(saved > 0))]
        shown = ("class_a", "class_b", "frames", "distance", "error_rate", "error_rate_after")
        return Table(
            f"{self.stage}: pairs most {'helped' if sign > 0 else 'hurt'}",
            {name: columns[name][top] for name in shown},
            "By the change in confused frames against plain LDA.",
        )

    def _curves(self, silences: int) -> Plot:
        """Pairs are too many to draw, so the points are means over bins of distance."""
        chosen = self.before.group(silences)
        x, y = self.before.distances[chosen], self.before.error_rates[chosen]
        sizes, edges = np.histogram(x, BINS)
        means = [np.histogram(x, edges, weights=v)[0][sizes > 0] / sizes[sizes > 0] for v in (x, y)]
        names = tuple(f"{size:,} pairs" for size in sizes[sizes > 0])
        grid = np.linspace(x.min(), x.max(), 80)
        fits = [Series(f"degree {d}", grid, self.before.curve(silences, d)(grid)) for d in range(1, 6)]
        return Plot(
            f"{self.stage}: error rate against distance, {GROUPS[silences]} pairs",
            "Mahalanobis distance",
            "pair error rate",
            (Series("pairs", means[0], means[1], "points", names), *fits),
            f"Least-squares polynomials over {len(x):,} pairs under plain LDA. Points are means of bins.",
        )

    def _phones(self, by_phone: Array) -> Heatmap:
        shares = 100 * by_phone / np.maximum(by_phone.sum(axis=1, keepdims=True), 1)
        np.fill_diagonal(shares, 0)
        phones = self.model.tying.phones
        caption = (
            "Percent of each aligned phone's frames (rows) decoded as another (columns), under plain LDA."
        )
        return Heatmap(f"{self.stage}: phone confusions", shares, phones, phones, caption)
