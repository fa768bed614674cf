"""Statistics and maximum-likelihood updates for the table of a stochastic vector mapping."""

from dataclasses import dataclass

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Additive, Posteriors
from asr.adaptation.fmllr import solve_rows
from asr.adaptation.rows import RowStats, free_entries, identity
from asr.arrays import Array

AFFINE_PRIOR = 200.0
"""The weight, in frames, of the prior that draws each matrix towards the identity."""


@dataclass(frozen=True, eq=False)
class GroupStats(Additive):
    """Row statistics as in fMLLR, for each group of regions whose corrections are solved together.

        G_i = sum_t lam_i z z'    and    k_i = sum_t (rho_i + lam_i (x_i - y_i)) z

    y is the unmapped frame and x the mapped one. rho is the gradient of the expected log-likelihood at x, and
    lam the expected precision. z holds y, if the mapping has a matrix, and then the posteriors of the group's
    regions.
    """

    counts: Array
    linear: Array
    """(groups, D, Z)."""
    quadratic: Array
    """(groups, D, Z, Z)."""

    @classmethod
    def of(
        cls, regions: Posteriors, starts: Array, inputs: Array, lam: Array, residuals: Array
    ) -> "GroupStats":
        """Accumulate over T frames. `lam` and `residuals`, the factor of z in k_i, are (T, D).

        Group g has the regions starts[g]:starts[g+1], and all of a frame's regions are in one group. `inputs`
        is y, (T, D), or (T, 0) for biases alone.
        """
        width, group = int(np.diff(starts).max()), np.searchsorted(starts, regions.index, side="right") - 1
        size, n_groups = inputs.shape[1] + width, len(starts) - 1
        shares, owner = np.zeros((len(lam), width), np.float32), np.full(len(lam), -1)
        shares[regions.frame, regions.index - starts[group]], owner[regions.frame] = regions.weight, group
        stats = cls(
            np.zeros(n_groups),
            np.zeros((n_groups, lam.shape[1], size)),
            np.zeros((n_groups, lam.shape[1], size, size)),
        )
        for g in np.unique(group).tolist():
            own = np.flatnonzero((owner == g) & lam.any(axis=1))
            rows = RowStats.of(len(own), np.hstack([inputs[own], shares[own]]), lam[own], residuals[own])
            stats.counts[g], stats.linear[g] = rows.count, rows.linear[:, :-1]
            stats.quadratic[g] = rows.quadratic[:, :-1, :-1]
        return stats


def solve_biases(linear: Array, quadratic: Array, ridge: Array) -> Array:
    """(..., D, K) the biases of K regions, from one linear system for each dimension.

    `ridge`, (D,), is added to the diagonal of that dimension's system.
    """
    damped = quadratic + ridge[:, None, None] * np.eye(linear.shape[-1])
    return np.linalg.solve(damped, linear[..., None])[..., 0]


def solve_affine(
    count: float, linear: Array, quadratic: Array, gmm: Gmm, ridge: Array, prior: float
) -> tuple[Array, Array]:
    """Solve one group's shared matrix and its biases. Returns A - I, (D, D), and the biases, (D, K).

    The optimal biases are linear in A. Substituting them leaves the fMLLR problem for A, Jacobian included.
    """
    dim = len(linear)
    cross, damped = (
        quadratic[:, dim:, :dim],
        quadratic[:, dim:, dim:] + ridge[:, None, None] * np.eye(linear.shape[1] - dim),
    )
    coupling, offsets = (
        np.linalg.solve(damped, cross),
        solve_biases(linear[:, dim:], quadratic[:, dim:, dim:], ridge),
    )
    curvature = quadratic[:, :dim, :dim] - cross.transpose(0, 2, 1) @ coupling
    curvature += prior * ridge[:, None, None] * np.diag(gmm.variances.mean(axis=0))
    gradient = linear[:, :dim] - np.einsum("ikj,ik->ij", cross, offsets)
    rows = RowStats(count, np.zeros((dim, dim + 1)), np.tile(np.eye(dim + 1), (dim, 1, 1)))
    rows.linear[:, :dim], rows.quadratic[:, :dim, :dim] = (
        gradient + np.einsum("iij->ij", curvature),
        curvature,
    )
    change = solve_rows(rows, identity(dim), free_entries(dim, "full"))[:, :dim] - np.eye(dim)
    return change, offsets - np.einsum("ikj,ij->ik", coupling, change)


def updated_table(
    stats: GroupStats, starts: Array, gmm: Gmm, frames: float, prior: float = AFFINE_PRIOR
) -> Array:
    """The table that maximises the auxiliary function: (K, D) biases, or (K, D+1, D) affine corrections.

    `frames` is the weight of the prior that draws each bias to zero, and `prior` of that which draws each
    matrix to the identity.
    """
    ridge, sizes = (1 / gmm.variances).mean(axis=0), np.diff(starts)
    if stats.linear.shape[2] == sizes.max():
        biases = solve_biases(stats.linear, stats.quadratic, frames * ridge)
        return np.concatenate([b.T[:size] for b, size in zip(biases, sizes, strict=True)])
    tables = []
    for count, linear, quadratic, size in zip(
        stats.counts, stats.linear, stats.quadratic, sizes, strict=True
    ):
        change, biases = solve_affine(
            max(count, 1e-3), linear, quadratic, gmm, frames * ridge, prior / frames
        )
        tables += [np.vstack([change.T, bias]) for bias in biases.T[:size]]
    return np.array(tables, np.float32)
