"""Model-space compensation (VTS and JUD): adapting a clean model's Gaussians to each utterance's noise."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.arrays import Array, Params, expect_indices
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset
from asr.system.frames import FrameInfo
from asr.system.stage import AdaptStage, Place
from asr.system.system import System
from compensation.codebook import FRAMES_EACH, nearest, restored, stored, train_codebook, validate_codebook
from compensation.mismatch import Mismatch, NoiseModel, clean_codebook
from compensation.noise_model import VtsOptions, estimate

LEAST_CORRELATION = 0.1
"""A floor on the correlation of clean and noisy features, since JUD's transform diverges at 0."""


class ModelVts(AdaptStage, VtsOptions):
    """Vector Taylor series (Acero 2000): predicts each Gaussian's mean and variance in the utterance's noise.

    The noise and the channel are fitted with a codebook, so errors of the first pass do no harm.
    """

    name = "vts"

    def check(self, info: FrameInfo) -> None:
        Mismatch.of(info, self.name)

    def place(self) -> Place:
        problem = (
            f"'{self.name}' needs the clean model, which '{{stage}}' has already adapted;"
            f" under adapt, list '{self.name}' first, and only one of vts and jud"
        )
        return Place(refuses={"adapted": problem}, makes=("adapted",))

    def check_params(self, system: System, params: Params) -> None:
        validate_codebook(params, system.model.gmm.dim)

    def per_utterance(self) -> bool:
        return True

    def fit(self, system: System, data: Dataset) -> Params:
        return stored(clean_codebook(data, system.frontend, self.codewords))

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        frames, info = data.frames(system), system.frontend.info
        if not len(frames):
            return system
        mismatch = Mismatch.of(info, self.name, self.phase)
        noise_model = estimate(frames, info, restored(params), mismatch, self.iterations).noise_model
        return system.with_gmm(self.compensated(system.model.gmm, mismatch, noise_model, params))

    def compensated(self, gmm: Gmm, mismatch: Mismatch, noise_model: NoiseModel, params: Params) -> Gmm:
        return mismatch.expand(gmm, noise_model).noisy


class Jud(ModelVts):
    """Joint uncertainty decoding (Liao & Gales 2005): `vts` for classes of Gaussians, kept diagonal."""

    name = "jud"

    classes: int = Field(default=64, ge=1, le=4096, description="Groups of Gaussians that share a transform.")

    def fit(self, system: System, data: Dataset) -> Params:
        gmm = system.model.gmm
        statics = gmm.means[:, : system.frontend.info.static].astype(np.float32)
        # Each mean stands for many frames, so it is repeated to let the codebook grow.
        clusters = train_codebook(
            np.repeat(statics, 1 + FRAMES_EACH * self.classes // len(statics), axis=0),
            self.classes,
            seed=data.context.seed,
        )
        member = nearest(clusters, statics)
        return {**super().fit(system, data), "member": member, **stored(merged(gmm, member), "class_")}

    def check_params(self, system: System, params: Params) -> None:
        super().check_params(system, params)
        gmm = system.model.gmm
        expect_indices(params["member"], len(gmm.weights), 0, validate_codebook(params, gmm.dim, "class_"))

    def compensated(self, gmm: Gmm, mismatch: Mismatch, noise_model: NoiseModel, params: Params) -> Gmm:
        clean, member = restored(params, "class_"), params["member"]
        expansion = mismatch.expand(clean, noise_model)
        noisy, gains = expansion.noisy, np.einsum("gii->gi", expansion.jacobians)
        least = LEAST_CORRELATION * np.sqrt(noisy.variances / clean.variances)
        # |A| N(A y + b; mu, V + Sv), with 1/A = Syx/Sx and Sv = A Sy A - Sx, is a Gaussian in y.
        gains = np.maximum(np.tile(gains, gmm.dim // gains.shape[1]), least)
        uncertainty = np.maximum(noisy.variances - gains**2 * clean.variances, 0)
        means = gains[member] * gmm.means + (noisy.means - gains * clean.means)[member]
        return replace(gmm, means=means, variances=gains[member] ** 2 * gmm.variances + uncertainty[member])


def merged(gmm: Gmm, member: Array) -> Gmm:
    """One Gaussian for each class, with the moments of its members together."""
    weights = np.zeros((member.max() + 1, len(member)))
    weights[member, np.arange(len(member))] = np.maximum(gmm.counts, 10)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ gmm.means
    return Gmm.single(means, weights @ (gmm.variances + (gmm.means - means[member]) ** 2))
