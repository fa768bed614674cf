"""A feed-forward network over a window of frames, and the front-end step that appends its outputs.

Column 0 of each layer's input is a constant 1, so row 0 of its matrix is the bias.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.system.affine import Affine, neighbours
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch, FrameInfo

Activation = Literal["relu", "cos"]
BLOCK = 1024
"""Frames that pass through the network at a time."""


def forward(layers: Sequence[Array], inputs: Array, activation: Activation = "relu") -> list[Array]:
    """Run `inputs`, (N, D), through the network. Returns the inputs and each layer's activations.

    Each has a constant 1 as column 0. The last layer is linear.
    """
    found = [np.hstack([np.ones((len(inputs), 1), inputs.dtype), inputs])]
    for number, matrix in enumerate(layers, 1):
        units = found[-1] @ matrix
        if number < len(layers):
            units = np.maximum(units, 0, out=units) if activation == "relu" else np.cos(units, out=units)
        units[:, 0] = 1
        found.append(units)
    return found


class TandemFeatures(FrameMap):
    """Appends a trained classifier's decorrelated scores. The `tandem` stage adds it; a config cannot."""

    name = "tandem_features"
    dim: int = Field(ge=1, description="Dimensions appended.")
    context: int = Field(ge=0, le=20, description="Frames on each side.")
    stride: int = Field(ge=1, le=20, description="Distance between those frames.")
    activation: Activation = Field(description="Activation function of the hidden layers.")
    keep: int | None = Field(default=None, ge=0, description="Input dimensions passed on. Left out: all.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        return Affine(dim=len(range(info.dim)[: self.keep]) + self.dim).describe(info)

    def reach(self) -> int:
        return self.context * self.stride

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        """`params` has the frames' "centre" and "scale", and the matrices "layer0", "layer1" and so on."""
        layers = [params[f"layer{number}"] for number in range(len(params) - 2)]
        frames = (batch.frames - params["centre"]) / params["scale"]
        windows = neighbours(batch.bounds, self.context, self.stride)
        out = np.pad(batch.frames[:, : self.keep], ((0, 0), (0, self.dim)))
        for start in range(0, len(frames), BLOCK):
            inputs = frames.take(windows[start : start + BLOCK], axis=0).reshape(-1, len(layers[0]) - 1)
            out[start : start + BLOCK, -self.dim :] = forward(layers, inputs, self.activation)[-1][:, 1:]
        return batch.with_frames(out)
