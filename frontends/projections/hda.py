"""HDA (Saon et al. 2000) and power LDA (Sakai et al. 2007).

Both maximise log|A Sb A'| - R, where R is the log determinant of a mean of the class covariances
V_c = A S_c A'. The power picks the mean: 1 is arithmetic (LDA), 0 geometric (HDA) and -1 harmonic.
"""

from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from asr.arrays import Array
from asr.errors import AsrError
from frontends.projections.covariances import Heteroscedastic, Objective, Packed, decorrelated, maximise, unit
from frontends.projections.scatter import Classes, leading

Covariance = Literal["diagonal", "full"]
GEOMETRIC = 1e-6
"""A power smaller than this is taken for 0."""


def _diagonal_mean(priors: Array, packed: Packed, power: float, rows: Array) -> tuple[float, Array]:
    variances = packed.variances(rows)
    terms = priors[:, None] * variances**power
    means = terms.sum(axis=0)
    value = (priors @ np.log(variances) if abs(power) < GEOMETRIC else np.log(means) / power).sum()
    return value, 2 * packed.pulled(terms / variances / means, rows)


def _full_mean(classes: Classes, power: float, rows: Array) -> tuple[float, Array]:
    priors, size = classes.priors, classes.rank
    halves = (classes.covariances.reshape(-1, size) @ rows.T).reshape(len(priors), size, -1)  # S_c A'
    if abs(power) < GEOMETRIC:
        projected = rows @ halves
        value, gradients = priors @ np.linalg.slogdet(projected)[1], np.linalg.inv(projected)
    else:
        value, gradients = _power_mean(priors, rows @ halves, power)
    return value, 2 * np.tensordot(priors, halves @ gradients, 1).T


def _power_mean(priors: Array, projected: Array, power: float) -> tuple[float, Array]:
    """log|sum_c p_c V_c^power| / power, and its derivative in each V_c over p_c (Daleckii-Krein)."""
    values, vectors = np.linalg.eigh(projected)
    transposed, powers = vectors.transpose(0, 2, 1), values**power
    mean = np.tensordot(priors, (vectors * powers[:, None]) @ transposed, 1)
    gaps = values[:, :, None] - values[:, None]
    close = np.abs(gaps) < 1e-7 * values[:, None]
    secants = (powers[:, :, None] - powers[:, None]) / np.where(close, 1, power * gaps)
    inner = transposed @ np.linalg.inv(mean) @ vectors * np.where(close, (powers / values)[:, None], secants)
    return np.linalg.slogdet(mean)[1] / power, vectors @ inner @ transposed


def criterion(classes: Classes, between: Array, power: float, covariance: Covariance) -> Objective:
    """log|A between A'| - R, as a function of A in the whitened space."""
    mean: Objective = (
        partial(_full_mean, classes, power)
        if covariance == "full"
        else partial(_diagonal_mean, classes.priors, Packed(classes.covariances), power)
    )

    def objective(rows: Array) -> tuple[float, Array]:
        half, (value, gradient) = rows @ between, mean(rows)
        spread = half @ rows.T
        return np.linalg.slogdet(spread)[1] - value, 2 * np.linalg.solve(spread, half) - gradient

    return objective


def climb(
    classes: Classes, between: Array, power: float, covariance: Covariance, dim: int, steps: int
) -> Array:
    """(dim, n) the projection that maximises `criterion`, by L-BFGS from the LDA solution."""
    if (rank := (np.linalg.eigvalsh(between) > 1e-10).sum()) < dim:
        raise AsrError(
            f"the class means differ in only {rank} dimensions, and dim is {dim}; lower it or use hlda"
        )
    rows = maximise(criterion(classes, between, power, covariance), leading(between, dim), steps)
    return (decorrelated(classes, rows) if covariance == "full" else unit(rows)) @ classes.whitener


class _Iterative(Heteroscedastic):
    steps: int = Field(default=40, ge=1, le=10_000, description="Most L-BFGS iterations.")


class Hda(_Iterative):
    """Heteroscedastic discriminant analysis: LDA with the geometric mean of class covariances (Saon 2000)."""

    name = "hda"
    covariance: Covariance = Field(default="full", description="Of each class. Follow full with mllt.")

    def directions(self, classes: Classes, dim: int) -> Array:
        return climb(classes, classes.between, 0.0, self.covariance, dim, self.steps)


class PowerLda(_Iterative):
    """LDA with a power mean of the class covariances (Sakai 2007)."""

    name = "power_lda"
    covariance: Covariance = Field(default="diagonal", description="Of each class. Follow full with mllt.")
    power: float = Field(default=-0.5, ge=-5, le=5, description="1 is LDA's mean, 0 HDA's and -1 harmonic.")

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.covariance == "full" and self.power < -1:
            raise ValueError("with full covariances and a power below -1 there is no maximum; raise power")
        return self

    def directions(self, classes: Classes, dim: int) -> Array:
        return climb(classes, classes.between, self.power, self.covariance, dim, self.steps)
