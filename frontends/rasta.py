"""RASTA filtering."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.system.frames import FrameInfo
from asr.system.stage import FrameStage


class Rasta(FrameStage):
    """Band-pass filters each column over time (Hermansky & Morgan 1994), which removes a drifting channel.

    The filter is 0.1 (2z^2 + z - z^-1 - 2z^-2) / (1 - pole z^-1): the paper's, timed to add no delay. It is
    linear, so filtering cepstra is the same as filtering their log powers.
    """

    name = "rasta"

    pole: float = Field(default=0.98, gt=0, lt=1, description="Nearer 1 keeps slower changes.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        return replace(info, normalised=True, delta_filters=None)

    def apply(self, frames: Array, info: FrameInfo, params: Params) -> Array:
        from scipy.signal import lfilter

        # It starts at rest, as if the first frame had always lasted, and looks two frames ahead.
        changes = np.pad(frames - frames[0], ((0, 2), (0, 0)), "edge")
        return lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -self.pole], changes, axis=0)[2:].astype(np.float32)
