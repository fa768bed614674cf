"""The hierarchical classifier and its two baselines, as a scikit-learn estimator."""

import math
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.utils import check_random_state, check_scalar, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from asr.arrays import Array
from asr.phones.hierarchy import Tree
from asr.phones.learner import Learner

BLOCK = 512
"""Rows that are mapped to features at a time."""


class HierarchicalClassifier(ClassifierMixin, BaseEstimator):
    """A large-margin classifier whose labels are the vertices of a tree (Dekel, Keshet & Singer 2004).

    tree: its names are the labels. None stands for a flat tree over the labels that `fit` sees.
    structure: "tree" asks for a margin of sqrt(tree distance). "flat" ignores the tree. "greedy" descends
        from the root to a leaf, with a flat classifier at each vertex.
    training: "online" keeps the last hypothesis and "averaged" the mean of all. "batch" also averages, and
        trains against the worst violator of the margin.
    kernel: "rbf" is the Gaussian kernel within the span of at most `components` training rows, and is exact
        when that is all of them. "random" approximates it with that many random Fourier features.
    width: of the Gaussian kernel, as a multiple of the median distance between rows.
    cap: bounds each step, which helps with noisy labels but voids the loss bound.
    standardise: scale each input to zero mean and unit variance, and give the linear form a constant.

    `coef_` holds a prototype for each of `classes_`, over the features that `embed` gives.
    """

    _CHOICES: ClassVar = {
        "structure": ("tree", "flat", "greedy"),
        "training": ("online", "averaged", "batch"),
        "kernel": ("linear", "rbf", "random"),
    }

    def __init__(
        self,
        tree: Tree | None = None,
        *,
        structure: Literal["tree", "flat", "greedy"] = "tree",
        training: Literal["online", "averaged", "batch"] = "batch",
        kernel: Literal["linear", "rbf", "random"] = "linear",
        components: int = 1000,
        width: float = 1.0,
        cap: float | None = None,
        passes: int = 1,
        shuffle: bool = True,
        standardise: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.tree, self.structure, self.training = tree, structure, training
        self.kernel, self.components, self.width = kernel, components, width
        self.cap, self.passes, self.shuffle = cap, passes, shuffle
        self.standardise, self.random_state = standardise, random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_options()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        labels, random = self._encode(y), check_random_state(self.random_state)
        self._fit_embedding(X, random)
        dim = self.embed(X[:1]).shape[1]
        options: dict[str, Any] = {"worst": self.training == "batch", "cap": self.cap or math.inf}
        tasks = [
            (Learner(tree, dim, dummy_root=tree is not self.tree, **options), classes, targets)
            for tree, classes, targets in self._tasks()
        ]
        for _ in range(self.passes):
            order = random.permutation(len(X)) if self.shuffle else np.arange(len(X))
            for block in gen_batches(len(X), BLOCK):
                features, truth = self.embed(X[order[block]]), labels[order[block]]
                for learner, _, targets in tasks:
                    own = slice(None) if (targets[truth] >= 0).all() else targets[truth] >= 0
                    learner.update(features[own], targets[truth][own])
        self.coef_ = np.zeros((len(self.classes_), dim))
        for learner, classes, _ in tasks:
            self.coef_[classes] = learner.prototypes(self.training != "online")[learner.first :]
        return self

    def embed(self, X: Array) -> Array:
        """The features that the prototypes are multiplied with."""
        X = (X - self.mean_.astype(X.dtype)) / self.scale_.astype(X.dtype)
        if self.map_ is not None:
            return self.map_.transform(X)
        return np.hstack([X, np.ones((len(X), 1), X.dtype)]) if self.standardise else X

    def decision_function(self, X: Any) -> Array:
        """A score for each of `classes_`; with two classes, the second's less the first's."""
        scores = np.concatenate(list(self._scores(X)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = np.concatenate([scores.argmax(axis=1) for scores in self._scores(X)])
        return self.classes_[best]

    def _check_options(self) -> None:
        for name, choices in self._CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        for name, kind in (("components", Integral), ("passes", Integral), ("width", Real), ("cap", Real)):
            if (value := getattr(self, name)) is not None or name != "cap":
                check_scalar(value, name, kind, min_val=0, include_boundaries="neither")

    def _encode(self, y: Array) -> Array:
        check_classification_targets(y)
        seen, labels = np.unique(y, return_inverse=True)
        self.classes_ = seen if self.tree is None else np.array(self.tree.names)
        if self.tree is None:
            return labels
        if missing := [label for label in seen.tolist() if label not in self.tree.index]:
            raise ValueError(f"the tree lacks the labels {missing}")
        return self.tree.vertices(seen.tolist())[labels]

    def _fit_embedding(self, X: Array, random: np.random.RandomState) -> None:
        self.mean_, self.scale_, self.map_ = np.zeros(X.shape[1]), np.ones(X.shape[1]), None
        if self.standardise:
            self.mean_ = X.mean(axis=0, dtype=np.float64)
            squares = sum(
                np.square(X[block] - self.mean_).sum(axis=0) for block in gen_batches(len(X), BLOCK)
            )
            deviation = np.sqrt(squares / len(X))
            self.scale_ = np.where(deviation > 1e-7 * np.abs(self.mean_), deviation, 1.0)
        if self.kernel != "linear":
            chosen = random.permutation(len(X))[: max(self.components, BLOCK)]
            rows = ((X[chosen] - self.mean_) / self.scale_).astype(X.dtype)
            apart = pdist(rows[:BLOCK])
            self.gamma_ = 0.5 / (self.width * (np.median(apart[apart > 0]) if apart.any() else 1.0)) ** 2
            form, size = (
                (Nystroem, min(self.components, len(X)))
                if self.kernel == "rbf"
                else (RBFSampler, self.components)
            )
            self.map_ = form(gamma=self.gamma_, n_components=size, random_state=random).fit(rows)

    def _tasks(self) -> Iterator[tuple[Tree, Array, Array]]:
        """For each learner: its tree, the classes it scores, and each class's vertex there, or -1."""
        classes = np.arange(len(self.classes_))
        if self.tree is None or self.structure == "flat":
            yield _flat(len(classes)), classes, classes + 1
        elif self.structure == "tree":
            yield self.tree, classes, classes
        else:
            for children in _sibling_groups(self.tree):
                below = self.tree.ancestry[:, children]
                yield (
                    _flat(len(children)),
                    children,
                    np.where(below.any(axis=1), below.argmax(axis=1) + 1, -1),
                )

    def _scores(self, X: Any) -> Iterator[Array]:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        prototypes = self.coef_.T.astype(X.dtype)
        for block in gen_batches(len(X), 8 * BLOCK):
            scores = self.embed(X[block]) @ prototypes
            yield _descend(self.tree, scores) if self.tree and self.structure == "greedy" else scores


def _flat(size: int) -> Tree:
    return Tree.flat([str(label) for label in range(size)])


def _sibling_groups(tree: Tree) -> list[Array]:
    """The children of each internal vertex."""
    return [tree.children(vertex) for vertex in np.unique(tree.parents[1:])]


def _descend(tree: Tree, scores: Array) -> Array:
    """1 for the leaf that is reached by taking the best child at every vertex, and 0 elsewhere."""
    reached = np.zeros_like(scores)
    reached[:, 0] = 1
    for children in _sibling_groups(tree):
        parent = tree.parents[children[0]]
        reached[np.arange(len(scores)), children[scores[:, children].argmax(axis=1)]] = reached[:, parent]
        reached[:, parent] = 0
    return reached
