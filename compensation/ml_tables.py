"""The table of a piecewise mapping that makes aligned frames likeliest, and its statistics."""

from dataclasses import dataclass

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Additive, Posteriors
from asr.adaptation.fmllr import solve_rows
from asr.adaptation.rows import RowStats, free_entries, identity
from asr.arrays import Array

AFFINE_PRIOR = 200.0
"""Frames of evidence for the identity in each matrix."""


@dataclass(frozen=True, eq=False)
class GroupStats(Additive):
    """For each group of regions, G_i = sum lam_i z z' and k_i = sum (rho_i + lam_i (x_i - y_i)) z.

    z is the frame's posteriors of the group's regions, after the unmapped frame y if there is a matrix.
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
        """Group g owns regions starts[g]:starts[g+1], and no frame is in two. `inputs` may be (T, 0)."""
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
    """(..., D, K): one K by K system for each dimension, with that dimension's `ridge`, (D,)."""
    damped = quadratic + ridge[:, None, None] * np.eye(linear.shape[-1])
    return np.linalg.solve(damped, linear[..., None])[..., 0]


def solve_affine(
    count: float, linear: Array, quadratic: Array, gmm: Gmm, ridge: Array, prior: float
) -> tuple[Array, Array]:
    """A - I, (D, D), and the biases, (D, K), of one group.

    The best biases are linear in A. Eliminating them leaves fMLLR's problem, with its Jacobian.
    """
    dim = len(linear)
    cross, damped = (
        quadratic[:, dim:, :dim],
        quadratic[:, dim:, dim:] + ridge[:, None, None] * np.eye(linear.shape[1] - dim),
    )
    slopes, offsets = (
        np.linalg.solve(damped, cross),
        solve_biases(linear[:, dim:], quadratic[:, dim:, dim:], ridge),
    )
    curvature = quadratic[:, :dim, :dim] - cross.transpose(0, 2, 1) @ slopes
    curvature += prior * ridge[:, None, None] * np.diag(gmm.variances.mean(axis=0))
    gradient = linear[:, :dim] - np.einsum("ikj,ik->ij", cross, offsets)
    rows = RowStats(count, np.zeros((dim, dim + 1)), np.tile(np.eye(dim + 1), (dim, 1, 1)))
    rows.linear[:, :dim], rows.quadratic[:, :dim, :dim] = (
        gradient + np.einsum("iij->ij", curvature),
        curvature,
    )
    change = solve_rows(rows, identity(dim), free_entries(dim, "full"))[:, :dim] - np.eye(dim)
    return change, offsets - np.einsum("ikj,ij->ik", slopes, change)


def updated_table(
    stats: GroupStats, starts: Array, gmm: Gmm, frames: float, prior: float = AFFINE_PRIOR
) -> Array:
    """The mapping that maximises Q, with `frames` of evidence for a bias of zero in each region."""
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
