"""Vocal tract length normalisation of a test speaker."""

from dataclasses import replace

from pydantic import Field

from asr.adaptation.adapter import SpeakerAdapter
from asr.adaptation.warping import WarpOptions, fit_target
from asr.arrays import Params, expect
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.stage import Place
from asr.system.system import System


class Vtln(SpeakerAdapter, WarpOptions):
    """Warps the frequency axis to suit the speaker's vocal tract. Best with `vtln` under train too."""

    name = "vtln"
    search: bool = Field(default=True, description="Decode again before the next adapter. False is faster.")

    def needs_search(self) -> bool:
        return self.search

    def place(self) -> Place:
        return Place(
            refuses={
                "adapted": "a new warp would undo what '{stage}' has learnt; write adapt: [vtln, {stage}]"
            }
        )

    def fit(self, system: System, data: Dataset) -> Params:
        """The Gaussians that warps are judged against, from the training speech under its own warps."""
        return fit_target(data, self.training_trials(system, data, align(system, data)), 0)

    def check_params(self, system: System, params: Params) -> None:
        for name in ("means", "variances") if params else ():
            expect(params[name], system.model.tying.roots[-1], system.frontend.statics().info.dim)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        trials = self.try_warps(system, data, self.grid) if params else None
        if trials is None:
            return system
        speaker = replace(system.frontend.speaker, warp=trials.best_warp(params))
        return replace(system, frontend=system.frontend.for_speaker(speaker))
