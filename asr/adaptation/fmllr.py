"""Feature-space MLLR, also called constrained MLLR (Gales 1998), with a conjugate prior."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.adaptation.adapter import SpeakerAdapter
from asr.adaptation.rows import RowStats, free_entries, further_prior, identity, squared
from asr.arrays import Array, Params, expect
from asr.runtime.jit import bare_kernel
from asr.system.adaptation_data import AdaptationData, speech_shares
from asr.system.dataset import Dataset
from asr.system.speaker_state import SpeakerState
from asr.system.stage import Options
from asr.system.system import System

SWEEPS = 20


@lru_cache(1)
def _natural_parameters(gmm: Gmm) -> Array:
    """(G, 2D). Every speaker in turn needs them of the same model."""
    return np.hstack([1 / gmm.variances, gmm.means / gmm.variances])


def frame_stats(gmm: Gmm, frames: Array, pdf_posteriors: Posteriors) -> RowStats:
    """Accumulate fMLLR statistics from `frames`, (T, D), and their pdf posteriors."""
    used, frame = np.unique(pdf_posteriors.frame, return_inverse=True)
    frames = frames[used]
    posteriors = replace(pdf_posteriors, frame=frame).of_gaussians(gmm, frames)
    precisions, targets = np.hsplit(posteriors.expect(_natural_parameters(gmm), len(frames)), 2)
    return RowStats.of(posteriors.weight.sum(dtype=np.float64), frames, precisions, targets)


def model_prior(gmm: Gmm, shares: Array) -> RowStats:
    """The expected fMLLR statistics of one frame drawn from the model, with Gaussian weights `shares`, (G,).

    They are maximised by the identity [I 0], so adding a multiple of them acts as a conjugate prior.
    """
    precisions = shares[:, None] / gmm.variances
    stats, diagonal = RowStats.of(1.0, gmm.means, precisions, precisions * gmm.means), np.arange(gmm.dim)
    stats.quadratic[:, diagonal, diagonal] += precisions.T @ gmm.variances
    return stats


def solve_rows(stats: RowStats, start: Array, free: Array, sweeps: int = SWEEPS) -> Array:
    """(D, D+1) the fMLLR transform, by `sweeps` passes of the row-by-row update (Gales 1998) from `start`.

    Only the entries where `free`, (D, D+1), is true are estimated. `start` must be zero in the others.
    """
    inverses, matrix = np.ascontiguousarray(stats.solve(np.eye(len(start) + 1), free)), start.copy()
    regressions = (inverses @ stats.linear[:, :, None])[:, :, 0].copy()
    cofactors = np.ascontiguousarray(np.linalg.inv(matrix[:, :-1]).T)
    _sweep(
        inverses, regressions, float(stats.count), sweeps, matrix, cofactors, np.empty((3, len(matrix) + 1))
    )
    return matrix


@bare_kernel
def _sweep(
    inverses: Array,
    regressions: Array,
    count: float,
    sweeps: int,
    matrix: Array,
    cofactors: Array,
    work: Array,
) -> None:
    """Update the rows of `matrix` in place. `inverses` holds the G_i^-1 and `regressions` the G_i^-1 k_i.

    `cofactors` is the transposed inverse of A, and is kept up to date by the Sherman-Morrison formula.
    """
    dim = len(matrix)
    direction, change, own = work[0], work[1], work[2]
    for step in range(sweeps * dim):
        i = step % dim
        e1 = e2 = 0.0
        for j in range(dim):
            own[j] = cofactors[i, j]
        for j in range(dim + 1):
            total, row = 0.0, inverses[i, j]
            for k in range(dim):
                total += row[k] * own[k]
            direction[j] = total
        for j in range(dim):
            e1 += own[j] * direction[j]
            e2 += own[j] * regressions[i, j]
        ratio = (e2 + np.sqrt(e2 * e2 + 4 * e1 * count)) / 2  # of the new determinant to the old
        for j in range(dim + 1):
            value = count / ratio * direction[j] + regressions[i, j]
            change[j], matrix[i, j] = value - matrix[i, j], value
        for j in range(dim):
            total, row = 0.0, cofactors[j]
            for k in range(dim):
                total += row[k] * change[k]
            total /= ratio
            for k in range(dim):
                row[k] -= total * own[k]


class TransformOptions(Options):
    """How a speaker's feature transform is estimated, in training and in recognition."""

    prior_frames: float = Field(
        default=200.0, ge=1e-3, description="Frames of prior that draw the transform to the identity."
    )
    ample_frames: float = Field(default=2000.0, ge=0, description="With less speech the prior grows.")
    min_frames: float = Field(default=50.0, gt=0, description="With less speech there is no transform.")
    full_frames: float = Field(default=150.0, ge=0, description="With less speech the transform is diagonal.")
    silence_weight: float = Field(default=0.0, ge=0, le=1, description="What a frame of silence counts for.")

    def solve_full(self, stats: RowStats, start: Array) -> Array:
        return solve_rows(stats, start, free_entries(len(start), "full"))

    def refined(self, speaker: SpeakerState, label: str, stats: RowStats, prior: RowStats) -> SpeakerState:
        """Re-estimate the speaker's transform `label`, from `stats` of the features that it now gives.

        With under `min_frames` of speech the speaker is returned unchanged.
        """
        if stats.count < self.min_frames:
            return speaker
        matrix = speaker.transforms.get(label, identity(len(stats.linear)))
        weight = self.prior_frames + further_prior(stats.count, self.ample_frames)
        total = stats.through(np.linalg.inv(squared(matrix))) + prior * weight
        if stats.count >= self.full_frames:
            matrix = self.solve_full(total, matrix)
        else:
            matrix = solve_rows(total, identity(len(matrix)), free_entries(len(matrix), "diagonal"), 1)
        return replace(speaker, transforms={**speaker.transforms, label: matrix})


class Fmllr(SpeakerAdapter, TransformOptions):
    """An affine transform of the speaker's features (Gales 1998). A second `fmllr` refines the first."""

    name = "fmllr"
    prior_frames: float = Field(
        default=30.0, ge=1e-3, description=TransformOptions.model_fields["prior_frames"].description
    )
    iterations: int = Field(default=2, ge=1, le=100, description="EM iterations on the same hypotheses.")

    def fit(self, system: System, data: Dataset) -> Params:
        return model_prior(system.model.gmm, speech_shares(system.model, self.silence_weight)).as_params()

    def check_params(self, system: System, params: Params) -> None:
        dim = system.model.gmm.dim
        expect(params["linear"], dim, dim + 1)
        expect(params["quadratic"], dim, dim + 1, dim + 1)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        posteriors, prior = data.pdf_posteriors(system, self.silence_weight), RowStats.from_params(params)
        frontend, label = system.frontend.ending_in_transform()
        for _ in range(self.iterations):
            stats = frame_stats(system.model.gmm, data.speech.features(frontend).frames, posteriors)
            frontend = frontend.for_speaker(self.refined(frontend.speaker, label, stats, prior))
        return replace(system, frontend=frontend)
