"""Eigenvoices (Kuhn 2000), from principal components or by maximum likelihood (Nguyen 1999).

The Gaussians are tied into K units, such as states, whose means shift together. Training works on the S
speakers' shifts of the units, (S, K, D), measured in each unit's standard deviations.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.adaptation.fmllr import model_prior
from asr.adaptation.means import MeanStats
from asr.adaptation.mllr import regress
from asr.adaptation.subspace import Subspace, principal_directions
from asr.arrays import Array, Params, expect, expect_indices
from asr.system.adaptation_data import speech_shares
from asr.system.dataset import Dataset
from asr.system.system import System

REGRESSION_FRAMES, UNIT_FRAMES = 100.0, 10.0
"""Prior weights, in frames, of the MLLR and then the MAP step that adapt to each training speaker."""


def likeliest_space(
    counts: Array, sums: Array, basis: Array, rounds: int, ridge: float
) -> tuple[Array, Array]:
    """Refine the eigenvoices `basis`, (J, K, D), by EM. Returns coordinates, (S, J), and the new basis.

    `counts`, (S, K), and `sums`, (S, K, D), are each speaker's occupancies and summed shifts. A round
    estimates the coordinates by MLED, and then the basis, with `ridge` frames of the original as a prior.
    """
    start, eye = basis.transpose(1, 0, 2), np.eye(len(basis), dtype=basis.dtype)
    units = start
    for _ in range(rounds):
        curvatures = np.tensordot(counts, units @ units.transpose(0, 2, 1), 1)
        gradients = np.tensordot(sums, units, ((1, 2), (0, 2)))
        coords = np.linalg.solve(curvatures + 1e-3 * eye, gradients[:, :, None])[:, :, 0]
        scatters = np.tensordot(counts.T, coords[:, :, None] * coords[:, None, :], 1)
        cross = np.tensordot(coords.T, sums, 1).transpose(1, 0, 2)
        units = np.linalg.inv(scatters + ridge * eye) @ (cross + ridge * start)
    return coords, units.transpose(1, 0, 2)


def _totals(units: Array, values: Array, count: int) -> Array:
    return np.column_stack([np.bincount(units, column, count) for column in values.T])


class Eigenvoice(Subspace):
    """Places the speaker among the training speakers' models, so a second or two of speech will do."""

    name = "eigenvoice"
    space: Literal["pca", "ml"] = Field(default="pca", description="ml refines the directions by EM.")
    rounds: int = Field(default=3, ge=1, le=100, description="EM iterations, if space is ml.")
    tie: Literal["gaussian", "state", "phone_state"] = Field(
        default="state", description="Which means share a shift. Finer needs more speakers, memory and disk."
    )

    def fit(self, system: System, data: Dataset) -> Params:
        gmm, shares = system.model.gmm, speech_shares(system.model)
        ties = {
            "gaussian": np.arange(len(shares)),
            "state": gmm.pdf,
            "phone_state": system.model.tying.pdf_root[gmm.pdf],
        }
        unit = np.unique(ties[self.tie], return_inverse=True)[1]
        occupancy = np.bincount(unit, shares)
        size, within = len(occupancy), (shares / np.maximum(occupancy, 1e-30)[unit])[:, None]
        centres = _totals(unit, within * gmm.means, size)
        deviations = np.maximum(_totals(unit, within / gmm.variances, size), 1e-12) ** -0.5
        prior = REGRESSION_FRAMES * model_prior(gmm, shares).quadratic

        def summarise(stats: MeanStats) -> tuple[Array, ...]:
            own, change = unit[stats.gaussians], regress(stats.rows(gmm, shares > 0), prior)
            counts = np.bincount(own, stats.counts, size)[:, None]
            sums = (
                counts * _totals(own, stats.gradients, size) / (_totals(own, stats.precisions, size) + 1e-30)
            )
            model = (sums + UNIT_FRAMES * (centres @ change[:, :-1].T + change[:, -1])) / (
                counts + UNIT_FRAMES
            )
            return tuple(a.astype(np.float32) for a in (counts[:, 0], sums / deviations, model / deviations))

        names, summaries = self.speaker_stats(system, data, summarise)
        counts, sums, models = map(np.array, zip(*summaries, strict=True))
        scale = np.sqrt(occupancy + 1e-30, dtype=np.float32)[:, None]
        coords, basis = principal_directions(
            (models * scale).reshape(len(names), -1), counts.sum(axis=1), self.dims
        )
        basis = basis.reshape(-1, size, gmm.dim) / scale
        if self.space == "ml":
            coords, basis = likeliest_space(counts, sums, basis, self.rounds, len(names) * UNIT_FRAMES / 2)
            spread = coords.std(axis=0) + 1e-6
            coords, basis = coords / spread, basis * spread[:, None, None]
        basis = np.ascontiguousarray(
            (basis * deviations * (occupancy > 0)[:, None]).transpose(1, 2, 0), np.float32
        )
        return {"unit": unit, "basis": basis, "_names": names, "_plane": coords[:, :2]}

    def check_params(self, system: System, params: Params) -> None:
        units = expect(params["basis"], None, system.model.gmm.dim, None)[0]
        expect_indices(params["unit"], len(system.model.gmm.weights), 0, units)

    def directions(self, gmm: Gmm, gaussians: Array, params: Params) -> Array:
        return params["basis"][params["unit"][gaussians]]

    def shifts(self, gmm: Gmm, coordinates: Array, params: Params) -> Array:
        return np.tensordot(params["basis"], coordinates.astype(np.float32), 1)[params["unit"]]
