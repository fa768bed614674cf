"""The projections on any labelled vectors, with scikit-learn's conventions."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from asr.arrays import Array
from asr.errors import AsrError
from asr.system.registry import stage_class
from frontends.projections.confusion_weighted import ConfusionWeighted
from frontends.projections.hlda import Hlda
from frontends.projections.mllt import Mllt
from frontends.projections.pairs import Pairs
from frontends.projections.pairwise import distances, weighted_directions
from frontends.projections.projection import Projection, affine
from frontends.projections.scatter import Classes, ClassStats, leading, whiten

_FLOATS = (np.float64, np.float32)


def _classes(X: Array, y: Array, prior: float | None) -> tuple[Array, Array, Classes]:
    """The distinct labels, each vector's index into them, and their statistics."""
    check_classification_targets(y)
    names, labels = np.unique(y, return_inverse=True)
    return (
        names,
        labels,
        whiten(ClassStats.of(X, labels, np.ones(len(names)), prior is not None), prior or 0.0),
    )


def _nearest_mean_confusions(classes: Classes, dim: int, X: Array, labels: Array) -> Array:
    axes, size = leading(classes.between, dim), len(classes.ids)
    guesses = pairwise_distances_argmin(
        (X - classes.centre) @ (axes @ classes.whitener).T, classes.means @ axes.T
    )
    return np.bincount(labels * size + guesses, minlength=size * size).reshape(size, size)


class Projector(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The projection of the stage named `method`, to `dim` dimensions, with that stage's `options`.

    Once fitted, y = components_ (x - mean_).
    """

    def __init__(self, method: str = "lda", dim: int | None = None, options: Mapping[str, Any] | None = None):
        self.method, self.dim, self.options = method, dim, options

    def fit(
        self, X: Array, y: Array | None = None, confusions: Array | None = None, silence: Sequence[Any] = ()
    ) -> Self:
        """For confusion_lda and de_lda, confusions[i, j] counts the i-th of the sorted labels taken for the
        j-th (by default, by the nearest mean after LDA), and `silence` lists the labels that are silence.
        """
        if self.method == "pca":
            X = validate_data(self, X, dtype=_FLOATS, ensure_min_samples=2)
            y = np.zeros(len(X), int)
        else:
            X, y = validate_data(self, X, y, dtype=_FLOATS, ensure_min_samples=2)
        stage = self._stage()
        names, labels, classes = _classes(X, y, stage.covariance_prior(X.shape[1]))
        dim = classes.rank if self.method == "mllt" and not self.dim else stage.width(classes)
        if isinstance(stage, ConfusionWeighted):
            counts = _nearest_mean_confusions(classes, dim, X, labels) if confusions is None else confusions
            if np.shape(counts) != (len(names),) * 2 or not (np.asarray(counts) >= 0).all():
                raise AsrError(
                    f"confusions must be {len(names)} by {len(names)} counts, one row for each label"
                )
            pairs = Pairs(distances(classes), np.asarray(counts), np.isin(names, silence))
            rows = weighted_directions(classes, stage.weights(pairs), dim)
        else:
            rows = stage.directions(classes, dim)
        self.components_, self.mean_ = affine(rows, classes.centre)[:, :-1], classes.centre
        self._n_features_out = dim
        return self

    def transform(self, X: Array) -> Array:
        check_is_fitted(self)
        return (validate_data(self, X, dtype=_FLOATS, reset=False) - self.mean_) @ self.components_.T

    def _stage(self) -> Projection:
        kind, options = stage_class("train", self.method), {"dim": self.dim, **(self.options or {})}
        if kind is Mllt:  # over classes, it is diagonal HLDA that keeps every dimension
            return Hlda(**options)
        if not issubclass(kind, Projection):
            raise AsrError(f"'{self.method}' is not a projection; try lda, de_lda or hlda")
        return kind(**options)


class ClassPca(ClassifierMixin, BaseEstimator):
    """Class-dependent PCA: each class is whitened by its own covariance, which makes it a full Gaussian.

    `smoothing` vectors of the average covariance are added to each class's own.
    """

    def __init__(self, smoothing: float = 1.0):
        self.smoothing = smoothing

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=_FLOATS, ensure_min_samples=2)
        self.classes_, _, classes = _classes(X, y, self.smoothing)
        variances, axes = np.linalg.eigh(classes.covariances)
        axes /= np.sqrt(variances)[:, None]
        self.whiteners_ = classes.whitener.T @ axes
        self.centres_ = np.einsum("cr,crk->ck", classes.means + classes.whitener @ classes.centre, axes)
        self.biases_ = np.log(classes.priors) - np.log(variances).sum(axis=1) / 2
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_FLOATS, reset=False)
        spreads = [
            ((X @ w - c) ** 2).sum(axis=1) for w, c in zip(self.whiteners_, self.centres_, strict=True)
        ]
        return self.classes_[np.argmax(self.biases_[:, None] - np.divide(spreads, 2), axis=0)]
