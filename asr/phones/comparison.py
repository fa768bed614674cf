"""The tree classifier against its flat and greedy baselines: scores, tables and figures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from asr.arrays import Array
from asr.phones.hierarchy import Tree
from asr.phones.options import ClassifierOptions
from asr.runtime.progress import track
from asr.system.notes import Heatmap, Note, Plot, Series, Table

if TYPE_CHECKING:
    from asr.phones.classifier import HierarchicalClassifier

STRUCTURES = ("tree", "flat", "greedy")
Examples = tuple[Array, Array]
"""Inputs, and the vertex of each."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """The results of one classifier on one test set, for each random seed."""

    tree: Tree
    confusions: Array
    """(seeds, V, V) examples, by true and then predicted vertex."""

    def _mean(self, costs: Array) -> Array:
        return (self.confusions * costs).sum(axis=(1, 2)) / self.confusions.sum(axis=(1, 2))

    @property
    def distances(self) -> Array:
        """(seeds,) mean tree distance."""
        return self._mean(self.tree.distances)

    @property
    def errors(self) -> Array:
        """(seeds,) error rate in percent."""
        return 100 * self._mean(self.tree.distances > 0)

    @property
    def histogram(self) -> Array:
        """The percentage of examples at each tree distance, from 0."""
        counts = np.bincount(self.tree.distances.ravel(), self.confusions.sum(axis=0).ravel())
        return 100 * counts / counts.sum()

    def as_dict(self) -> dict[str, Any]:
        return {
            "tree_distance": float(self.distances.mean()),
            "error_rate": float(self.errors.mean()),
            "examples": int(self.confusions[0].sum()),
            "seeds": {"tree_distance": self.distances.tolist(), "error_rate": self.errors.tolist()},
        }


@dataclass(frozen=True, eq=False)
class Comparison:
    tree: Tree
    labels: str
    """A caption that says where the labels came from."""
    sets: dict[str, dict[str, Outcome]]
    """By set, and then by structure."""
    classifiers: dict[str, "HierarchicalClassifier"]
    """By structure, for the last seed."""
    published: Mapping[str, tuple[float, float]] | None = None
    """By structure: the tree distance and error rate in print for the same experiment."""

    def as_dict(self) -> dict[str, Any]:
        sets = {name: {s: o.as_dict() for s, o in own.items()} for name, own in self.sets.items()}
        return {"labels": self.labels, "sets": sets}

    def summary(self) -> Table:
        """Means over the seeds, with their standard deviations if there are several."""
        rows = []
        for name, outcomes in self.sets.items():
            for structure, outcome in outcomes.items():
                row = {"set": name, "classifier": structure}
                row |= {"tree distance": _spread(outcome.distances, 3), "error %": _spread(outcome.errors, 1)}
                if self.published:
                    row["published"] = "{:.2f} / {:.1f}%".format(*self.published[structure])
                rows.append(row)
        columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        return Table("Tree distance and error rate", columns, self.labels, terminal_rows=len(rows))

    def figures(self) -> list[Note]:
        notes: list[Note] = []
        for name, outcomes in self.sets.items():
            notes += [_histogram(name, outcomes), _confusions(name, outcomes["tree"])]
        return notes + [_similarities(self.tree, self.classifiers[s]) for s in ("tree", "flat")]


def compare(
    tree: Tree,
    draws: Iterable[tuple[Examples, Mapping[str, Examples]]],
    options: ClassifierOptions,
    labels: str,
    standardise: bool = True,
) -> Comparison:
    """Train and test the tree, flat and greedy classifiers.

    `draws` gives the training examples and the named test sets for each random seed, counted from 0.
    """
    names, classifiers = np.array(tree.names), {}
    found: dict[str, dict[str, list[Array]]] = {}
    for seed, ((inputs, vertices), tests) in enumerate(draws):
        for structure in track(STRUCTURES, "classifiers"):
            more = {"structure": structure, "standardise": standardise, "random_state": seed}
            fitted = classifiers[structure] = options.classifier_for(tree, **more).fit(
                inputs, names[vertices]
            )
            for name, (unseen, truth) in tests.items():
                counts = np.zeros_like(tree.distances)
                np.add.at(counts, (truth, tree.vertices(fitted.predict(unseen).tolist())), 1)
                found.setdefault(name, {}).setdefault(structure, []).append(counts)
    sets = {name: {s: Outcome(tree, np.stack(c)) for s, c in own.items()} for name, own in found.items()}
    return Comparison(tree, labels, sets, classifiers)


def _spread(values: Array, digits: int) -> str:
    return f"{values.mean():.{digits}f}" + (f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else "")


def _histogram(name: str, outcomes: Mapping[str, Outcome]) -> Plot:
    shares = {structure: outcomes[structure].histogram[1:] for structure in ("tree", "flat")}
    return Plot(
        f"Errors by tree distance in {name}",
        "edges between the true and the predicted label",
        "% of examples",
        tuple(Series(label, np.arange(1, len(y) + 1), y, "bars") for label, y in shares.items()),
        "One edge is a label's own group, and two is another label of that group.",
    )


def _confusions(name: str, outcome: Outcome) -> Heatmap:
    counts, names = outcome.confusions.sum(axis=0), np.array(outcome.tree.names)
    seen = counts.any(axis=1)
    return Heatmap(
        f"The tree classifier's confusions in {name}",
        100 * counts[seen] / counts[seen].sum(axis=1, keepdims=True),
        tuple(names[seen].tolist()),
        tuple(names.tolist()),
        "Percent of each true label (row) given each prediction (column), in the order of the tree.",
    )


def _similarities(tree: Tree, classifier: "HierarchicalClassifier") -> Heatmap:
    prototypes = classifier.coef_[1:]
    units = prototypes / np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-30)
    return Heatmap(
        f"The {classifier.structure} classifier's prototypes",
        units @ units.T,
        tree.names[1:],
        tree.names[1:],
        "Cosine similarity, in the order of the tree.",
    )
