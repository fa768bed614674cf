"""Vocal tract length normalisation of a test speaker."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asr.adaptation.adapter import SpeakerAdapter
from asr.adaptation.warping import WarpOptions, fit_target
from asr.arrays import Params
from asr.errors import AsrError
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.stage import Stage
from asr.system.system import System


class Vtln(SpeakerAdapter, WarpOptions):
    """Warps the frequency axis to suit the speaker's vocal tract. Best with `vtln` under train too."""

    name = "vtln"

    def check_order(self, earlier: Sequence[Stage]) -> None:
        if others := [stage.name for stage in earlier if stage.name != self.name]:
            raise AsrError(
                f"a new warp would undo what '{others[0]}' has learnt; write adapt: [vtln, {others[0]}]"
            )

    def fit(self, system: System, data: Dataset) -> Params:
        if self.name in system.parts:
            return system.parts[self.name]
        return fit_target(data, self.training_trials(system, data, align(system, data), np.ones(1)), 0)

    def adapt(self, system: System, evidence: AdaptationData, params: Params) -> System:
        trials = self.try_warps(system, evidence, self.grid) if params else None
        if trials is None:
            return system
        return replace(system, frontend=replace(system.frontend, warp=trials.best_warp(params)))
