"""Maximum-likelihood linear regression (MLLR) of the means, over a regression class tree."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.adaptation.adapter import SpeakerAdapter
from asr.adaptation.fmllr import model_prior
from asr.adaptation.means import MeanStats, shifted, transform_shifts
from asr.adaptation.regression_tree import SPEECH, grow_tree
from asr.adaptation.rows import RowStats, Structure, free_entries, further_prior
from asr.arrays import Array, Params, expect, expect_indices
from asr.system.adaptation_data import AdaptationData, speech_shares
from asr.system.dataset import Dataset
from asr.system.system import System


def regress(
    stats: RowStats, prior: Array, centre: Array | None = None, structure: Structure = "full"
) -> Array:
    """(D, D+1) the MAP estimate of a transform, with rows (k_i + centre_i P_i)(G_i + P_i)^-1.

    `prior`, (D, D+1, D+1), holds each row's prior precision P_i. `centre` is the prior mean, by default zero.
    """
    centre = np.zeros_like(stats.linear) if centre is None else centre
    total = replace(stats, quadratic=stats.quadratic + prior)
    return (
        centre
        + total.solve(stats.gradient(centre)[:, :, None], free_entries(len(centre), structure))[:, :, 0]
    )


class Mllr(SpeakerAdapter):
    """Affine transforms of the means, as many as the speech supports (Leggetter & Woodland 1995)."""

    name = "mllr"
    classes: int = Field(
        default=8, ge=1, le=256, description="Most transforms for speech; silence has its own."
    )
    class_frames: float = Field(
        default=1500.0, gt=0, description="Frames that a class needs for its own transform."
    )
    full_frames: float = Field(default=700.0, ge=0, description="With less speech the transform is diagonal.")
    ample_frames: float = Field(default=2000.0, ge=0, description="With less speech the prior grows.")
    min_frames: float = Field(default=100.0, gt=0, description="With less speech there is no transform.")
    prior_frames: float = Field(
        default=1.0, ge=1e-6, description="Frames of prior that draw a transform to its parent's."
    )
    silence_weight: float = Field(default=0.0, ge=0, le=1, description="What a frame of silence counts for.")

    def fit(self, system: System, data: Dataset) -> Params:
        prior = model_prior(system.model.gmm, speech_shares(system.model))
        return {**grow_tree(system.model, self.classes), "prior": prior.quadratic}

    def check_params(self, system: System, params: Params) -> None:
        gmm, nodes = system.model.gmm, len(params["parent"])
        expect_indices(params["parent"], nodes, -1, nodes)
        expect_indices(params["leaf"], len(gmm.weights), 0, nodes)
        expect(params["prior"], gmm.dim, gmm.dim + 1, gmm.dim + 1)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        shifts = self.shifts(system.model.gmm, MeanStats.gather(system, data, self.silence_weight), params)
        return shifted(system, shifts)

    def shifts(self, gmm: Gmm, stats: MeanStats, params: Params) -> Array:
        """(G, D) the shift of each mean, by the transform of its deepest ancestor with enough frames."""
        weight = self.prior_frames + further_prior(stats.counts.sum(), self.ample_frames)
        parents, prior = params["parent"].tolist(), weight * params["prior"]
        changes: list[Array] = []
        taken = np.full(len(parents), -1)
        for node, own in enumerate(_node_stats(gmm, stats, params["leaf"], parents)):
            is_root = node <= SPEECH
            taken[node] = -1 if is_root else taken[parents[node]]
            if own and own.count >= max(self.min_frames, 0 if is_root else self.class_frames):
                centre = None if is_root else changes[taken[node]]
                changes.append(
                    regress(own, prior, centre, "full" if own.count >= self.full_frames else "diagonal")
                )
                taken[node] = len(changes) - 1
        return transform_shifts(gmm.means, taken[params["leaf"]], np.array(changes))


def _node_stats(gmm: Gmm, stats: MeanStats, leaf: Array, parents: list[int]) -> list[RowStats | None]:
    nodes: list[RowStats | None] = [None] * len(parents)
    for node in np.unique(leaf[stats.gaussians]).tolist():
        nodes[node] = stats.rows(gmm, leaf == node)
    for node in range(len(parents) - 1, SPEECH, -1):
        if own := nodes[node]:
            sibling = nodes[parents[node]]
            nodes[parents[node]] = sibling + own if sibling else own
    return nodes


class Maplr(Mllr):
    """MLLR with a prior that holds each transform near its parent's (Chesta, Siohan & Lee 1999)."""

    name = "maplr"
    class_frames: float = Field(
        default=300.0, gt=0, description="Frames that a class needs for its own transform."
    )
    full_frames: float = Field(default=0.0, ge=0, description="With less speech the transform is diagonal.")
    min_frames: float = Field(default=20.0, gt=0, description="With less speech there is no transform.")
    prior_frames: float = Field(
        default=500.0, ge=1e-6, description="Frames of prior that draw a transform to its parent's."
    )
