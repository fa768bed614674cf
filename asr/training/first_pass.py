"""Models for the passes that come before a test speaker is as normalised as the training speakers were."""

from dataclasses import replace

from asr.system.dataset import Dataset
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer

SMOOTHING = 40.0


def with_first_pass(system: System, data: Dataset) -> System:
    """The system with its Gaussians re-estimated on the training speech before any warp or transform.

    This is Kaldi's `final.alimdl`. It is made once, after the last training stage, so no stage can lose it.
    """
    levels = {state.level for state in system.speakers.values()}
    if levels <= {"plain"}:
        return system
    gmm = Trainer(system, data, Schedule(variance_smoothing=SMOOTHING)).carry_over(
        replace(system, speakers={})
    )
    # A further model for warped speech makes that pass better, but not the last one.
    return replace(
        system, first_pass={"plain": gmm, "warped": gmm} if "transformed" in levels else {"plain": gmm}
    )
