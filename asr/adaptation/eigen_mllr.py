"""Eigenspaces of MLLR transforms, after Nguyen et al. (2001, 2002).

Each row of a training speaker's transform is multiplied by the Cholesky factor of the average G_i (see
`rows`), and the rows are joined into a supervector. Squared distance between supervectors then measures lost
likelihood, so their principal components are the directions that lose the least.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.adaptation.fmllr import model_prior
from asr.adaptation.means import MeanStats, transform_shifts
from asr.adaptation.mllr import regress
from asr.adaptation.regression_tree import SILENCE, grow_tree
from asr.adaptation.subspace import Equations, Subspace, principal_directions
from asr.arrays import Array, Params, expect, expect_indices
from asr.system.adaptation_data import speech_shares
from asr.system.dataset import Dataset
from asr.system.system import System

CHUNKS, SHRINKAGE, PRIOR_FRAMES = 3, 0.1, 100.0


def discriminant_directions(chunks: Array, dims: int) -> tuple[Array, Array]:
    """The LDA counterpart of `principal_directions`, with speakers as the classes.

    `chunks`, (S, chunks, K), holds a supervector for each part of each speaker's speech. Directions that vary
    between speakers but not within one are preferred.
    """
    speakers, count, _ = chunks.shape
    flat = chunks.reshape(speakers * count, -1)
    places, basis = principal_directions(flat, np.ones(len(flat)), min(3 * dims, len(flat) - speakers - 1))
    sizes = np.linalg.norm(basis, axis=1)
    reduced = (places * sizes).reshape(speakers, count, -1)
    means = reduced.mean(axis=1)
    rest = (reduced - means[:, None]).reshape(len(flat), -1)
    within = rest.T @ rest / len(flat)
    root = np.linalg.cholesky(
        (1 - SHRINKAGE) * within + SHRINKAGE * within.diagonal().mean() * np.eye(len(sizes))
    )
    places, whitened = principal_directions(np.linalg.solve(root, means.T).T, np.ones(speakers), dims)
    return places, (whitened @ root.T / sizes) @ basis


class TransformSpace(Subspace):
    classes: int = Field(
        default=4, ge=1, le=64, description="Regression classes, each with its own transform."
    )

    @property
    def chunks(self) -> int:
        return 1

    def span(self, points: Array, frames: Array) -> tuple[Array, Array, Params]:
        """Learn the eigenspace from supervectors, (S chunks, K), and the frames behind each.

        Returns the speakers' coordinates, (S, J), the directions, (J, K), and any further params to store.
        """
        raise NotImplementedError

    def fit(self, system: System, data: Dataset) -> Params:
        gmm, shares = system.model.gmm, speech_shares(system.model)
        leaf = grow_tree(system.model, self.classes)["leaf"]
        members = [leaf == node for node in np.unique(leaf[leaf != SILENCE])]
        prior = model_prior(gmm, shares).quadratic
        typical = MeanStats(
            np.arange(len(shares)), shares, shares[:, None] / gmm.variances, np.zeros_like(gmm.means)
        )
        roots = np.linalg.cholesky([typical.rows(gmm, own).quadratic + 1e-3 * prior for own in members])

        def summarise(stats: MeanStats) -> tuple[Array, float]:
            rows = [stats.rows(gmm, own) for own in members]
            shared = regress(sum(rows[1:], rows[0]), PRIOR_FRAMES * prior)
            changes = np.array([regress(own, PRIOR_FRAMES * prior, shared) for own in rows])
            return (changes[:, :, None] @ roots).ravel(), stats.counts.sum()

        names, summaries = self.speaker_stats(system, data, summarise, self.chunks)
        places, basis, more = self.span(*map(np.array, zip(*summaries, strict=True)))
        rows = np.linalg.solve(roots.swapaxes(2, 3), basis.T.reshape(*roots.shape[:3], -1))
        return {
            "class": np.arange(1, len(members) + 1) @ np.array(members) - 1,
            "basis": np.ascontiguousarray(rows.swapaxes(1, 2), np.float32),  # (C, D+1, D, J)
            "_names": names,
            "_plane": places[:, :2],
            **more,
        }

    def check_params(self, system: System, params: Params) -> None:
        gmm = system.model.gmm
        classes = expect(params["basis"], None, gmm.dim + 1, gmm.dim, None)[0]
        expect_indices(params["class"], len(gmm.weights), -1, classes)

    def directions(self, gmm: Gmm, gaussians: Array, params: Params) -> Array:
        classes, means = params["class"][gaussians], gmm.means[gaussians].astype(np.float32)
        found = np.zeros((len(gaussians), *params["basis"].shape[2:]), np.float32)
        for number, basis in enumerate(params["basis"]):
            found[classes == number] = np.tensordot(means[classes == number], basis[:-1], 1) + basis[-1]
        return found

    def shifts(self, gmm: Gmm, coordinates: Array, params: Params) -> Array:
        return transform_shifts(gmm.means, params["class"], (params["basis"] @ coordinates).swapaxes(1, 2))


class EigenMllr(TransformSpace):
    """An MLLR transform that is a weighted sum of directions learnt from the training speakers' own."""

    name = "eigen_mllr"
    dims: int = Field(default=50, ge=1, le=500, description="Directions, if there are that many speakers.")
    space: Literal["pca", "lda"] = Field(
        default="pca", description="lda prefers directions that are steady within each speaker."
    )

    @property
    def chunks(self) -> int:
        return CHUNKS if self.space == "lda" else 1

    def span(self, points: Array, frames: Array) -> tuple[Array, Array, Params]:
        if self.space == "lda":
            return *discriminant_directions(points.reshape(-1, CHUNKS, points.shape[1]), self.dims), {}
        return *principal_directions(points, frames, self.dims), {}


class PiecewiseEigenvoice(TransformSpace):
    """A coarse eigenspace finds the speaker's region, and that region's own directions refine the fit."""

    name = "piecewise_eigenvoice"
    dims: int = Field(default=15, ge=1, le=500, description="Directions in each region.")
    coarse_dims: int = Field(default=5, ge=1, le=500, description="Directions that all regions share.")
    regions: int = Field(
        default=2,
        ge=1,
        le=100,
        description="Regions along the first direction; fewer if one would have under 2 x dims speakers.",
    )

    def span(self, points: Array, frames: Array) -> tuple[Array, Array, Params]:
        places, coarse = principal_directions(points, frames, min(self.coarse_dims, len(points) - 1))
        rest, count = points - places @ coarse, max(min(self.regions, len(points) // (2 * self.dims)), 1)
        borders = np.quantile(places[:, 0], np.arange(1, count) / count)
        region = np.searchsorted(borders, places[:, 0])
        bases = [
            coarse,
            *(
                principal_directions(rest[region == r], frames[region == r], self.dims)[1]
                for r in range(count)
            ),
        ]
        owner = np.repeat(np.arange(-1, count), [len(basis) for basis in bases])
        return places, np.concatenate(bases), {"borders": borders, "region": owner}

    def check_params(self, system: System, params: Params) -> None:
        super().check_params(system, params)
        expect_indices(
            params["region"], params["basis"].shape[-1], -1, expect(params["borders"], None)[0] + 1
        )

    def locate(self, equations: Equations, params: Params) -> Array:
        shared = params["region"] < 0
        region = np.searchsorted(params["borders"], equations.solve(self.prior, shared)[0])
        return equations.solve(self.prior, shared | (params["region"] == region))
