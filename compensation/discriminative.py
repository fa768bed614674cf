"""Discriminative training of SPLICE-style biases with the acoustic model fixed, for MMI and MCE."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Additive, Posteriors
from asr.arrays import Array, Params
from asr.runtime.progress import track
from asr.system.aligning import features_of
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Step
from asr.system.notes import Plot, Series
from asr.system.system import System
from compensation.mapping import MappingTraining, VectorMapping, derivatives, last_mapping, with_mapping

GROW, SHRINK = 1.2, 0.5
"""Rprop's factors for a step whose gradient kept its sign, or changed it (Riedmiller & Braun 1993)."""


@dataclass(frozen=True, eq=False)
class GradientStats(Additive):
    """The objective summed over utterances, and its gradient with respect to the table of biases."""

    objective: float
    utterances: int
    gradient: Array
    """(K, D)."""


def signed(parts: Sequence[Posteriors], factors: Sequence[Array | float]) -> Posteriors:
    """A weighted sum of posteriors over the same frames, such as numerator minus denominator.

    Each factor is a scalar, or an array with one value for each entry of its posteriors.
    """
    return Posteriors.join(
        [replace(p, weight=p.weight * f) for p, f in zip(parts, factors, strict=True)], [0] * len(parts)
    )


class BiasTraining(MappingTraining):
    """Trains a bias for each region of the feature space by Rprop.

    If the front-end already ends in a mapping of biases, that is refined. Otherwise a new one is added.
    """

    objective_name: ClassVar[str]
    iterations: int = Field(default=6, ge=1, le=200, description="Steps of Rprop over all the speech.")
    step: float = Field(
        default=0.02, gt=0, le=1, description="The first step, in the model's standard deviations."
    )

    def criterion_and_inputs(
        self, system: System, data: Dataset
    ) -> tuple[Callable[..., tuple[float, int, Posteriors]], Sequence[Any]]:
        """The training criterion, and the sharded data that it needs, such as denominator graphs.

        It is called for each shard as `criterion(model, mapped_frames, *items)`, with that shard's item of
        each input. It returns the objective, the number of utterances counted, and the gradient of the
        objective with respect to each frame's log-likelihood under each pdf.
        """
        raise NotImplementedError

    def train(self, system: System, data: Dataset) -> System:
        criterion, columns = self.criterion_and_inputs(system, data)
        base, start = self._start(system, data)
        unmapped, info, model = features_of(base, data), base.frontend.info, system.model
        table = start.params["table"].copy()
        steps = np.tile(self.step * np.sqrt(model.gmm.variances.mean(axis=0)), (len(table), 1))
        last, objectives = np.zeros_like(table), []
        for _ in track(range(self.iterations), self.name):
            params = {**start.params, "table": table}
            count = partial(bias_gradient, criterion, model, start.stage, info, params)
            found = data.sum(count, unmapped, *columns)
            turn = np.sign(found.gradient) * last
            steps *= np.select([turn > 0, turn < 0], [GROW, SHRINK], 1.0)
            last = np.where(turn < 0, 0, np.sign(found.gradient))
            table = table + last * steps
            objectives.append(found.objective / max(found.utterances, 1))
        curve = Series(self.name, np.arange(self.iterations), np.array(objectives))
        trained = with_mapping(base, start.stage, {**start.params, "table": table})
        return trained.noting(Plot(f"{self.name} training", "updates", self.objective_name, (curve,)))

    def _start(self, system: System, data: Dataset) -> tuple[System, Step[VectorMapping]]:
        if (step := last_mapping(system)) and step.params["table"].ndim == 2:
            return replace(system, frontend=system.frontend.first(-1)), step
        return system, Step(VectorMapping(), self.identity(system, data))


def bias_gradient(
    criterion: Callable[..., tuple[float, int, Posteriors]],
    model: AcousticModel,
    stage: VectorMapping,
    info: FrameInfo,
    params: Params,
    unmapped: Batch,
    *items: Any,
) -> GradientStats:
    """One shard's objective, and its gradient with respect to the biases.

    By the chain rule dF/db_k = sum_t P(k | y_t) dF/dx_t, for unmapped frames y and mapped frames x.
    """
    regions = stage.regions(unmapped, info, params)
    mapped = unmapped.with_frames(unmapped.frames + regions.expect(params["table"], len(unmapped.frames)))
    objective, utterances, weights = criterion(model, mapped, *items)
    _, rho = derivatives(model.gmm, mapped.frames, weights)
    return GradientStats(objective, utterances, regions.moments(rho).sums)
