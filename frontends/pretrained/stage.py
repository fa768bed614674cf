"""The `pretrained` stage."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import soxr
from pydantic import Field, NonNegativeInt, field_validator

from asr.arrays import Array, Params
from asr.system.frames import FrameInfo
from asr.system.source import FeatureSource, Signal, SpectrumStage
from frontends.pretrained.checkpoint import Checkpoint, checkpoint

MARGIN = 0.1
"""The share of a window at each inner edge that only gives context."""


class Pretrained(FeatureSource):
    """A frozen layer of a Whisper, wav2vec 2.0, HuBERT or WavLM encoder. List it beside mfcc."""

    name = "pretrained"
    spectral, wide = False, True

    model: str = Field(
        default="openai/whisper-base", min_length=1, description="A Hugging Face Hub name, or a folder."
    )
    revision: str | None = Field(default=None, description="A branch, tag or commit on the Hub.")
    layer: NonNegativeInt | tuple[NonNegativeInt, ...] | None = Field(
        default=None,
        description="One layer or a list, from 1; 0 is their input. Left out: two thirds of the way up.",
    )
    mix: Literal["concatenate", "mean"] = Field(
        default="concatenate", description="Whether several layers stand side by side, or are averaged."
    )
    window_seconds: float = Field(
        default=10.0,
        ge=1,
        le=30,
        description="Longer audio is encoded in overlapping windows of this length.",
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="auto is bfloat16 on a processor that has instructions for it."
    )

    @field_validator("model", mode="wrap")
    @classmethod
    def _folder_or_name(cls, raw: Any, validate: Any) -> str:
        """A folder is counted from the config file that names it, like any other path."""
        name = validate(str(raw) if isinstance(raw, Path) else raw)
        folder = getattr(raw, "folder", Path.cwd()) / Path(name).expanduser()
        return str(folder.resolve()) if folder.is_dir() or name.startswith((".", "~")) else name

    @field_validator("layer")
    @classmethod
    def _distinct(cls, layer: Any) -> Any:
        if isinstance(layer, tuple) and not 0 < len(layer) == len(set(layer)):
            raise ValueError("list at least one layer, and each only once")
        return layer

    @property
    def files(self) -> Checkpoint:
        return checkpoint(self.model, self.revision)

    @property
    def layers(self) -> tuple[int, ...]:
        depth = self.files.depth
        layer = round(2 * depth / 3) if self.layer is None else self.layer
        layers = layer if isinstance(layer, tuple) else (layer,)
        if max(layers) > depth:
            raise self.files.error(f"it has {depth} layers, so there is no layer {max(layers)}; lower layer")
        return layers

    def describe(self, rate: int) -> FrameInfo:
        files, count = self.files, len(self.layers)
        dim = files.width * (count if self.mix == "concatenate" else 1)
        return FrameInfo("other", dim, dim, files.rate, files.hop)

    def first_centre(self, rate: int) -> float:
        return self.files.span / 2 / self.files.rate

    def prepare(self, rate: int) -> Params:
        return {"weights": np.array(self.files.weights_digest())}

    def extract(self, signal: Signal, params: Params, filters: Sequence[SpectrumStage], warp: float) -> Array:
        from frontends.pretrained.networks import network

        files, layers, samples = self.files, self.layers, signal.samples
        if (weights := files.weights_digest()) != str(params["weights"]):
            raise files.error(
                "its weights are not those that the model was trained with; restore those, or train again"
            )
        if signal.rate != files.rate:
            samples = soxr.resample(samples, signal.rate, files.rate)
        hop, span = files.hop, max(files.span, 1)
        count = max((len(samples) - span) // hop + 1, 0)
        frames = np.empty((count, self.describe(signal.rate).dim), np.float32)
        longest = min(
            int(self.window_seconds * files.rate / hop), files.config.get("max_source_positions", count)
        )
        for start, stop, kept in windows(count, longest):
            encode = network(files, weights, max(layers), self.precision)
            states = encode(
                samples[start * hop : None if stop == count else (stop - 1) * hop + max(span, hop)], layers
            )
            states = states[kept.start - start : kept.stop - start]
            frames[kept] = states.mean(axis=1) if self.mix == "mean" else states.reshape(len(states), -1)
        if not np.isfinite(frames).all():
            raise files.error(
                "it gave values that are not finite; check its weights, or set precision: float32"
            )
        return frames


def windows(count: int, longest: int) -> Iterator[tuple[int, int, slice]]:
    """Runs of at most `longest` of `count` frames, each with the part of it that is kept."""
    if not count:
        return
    margin = int(MARGIN * longest)
    parts = 1 if count <= longest else -(-count // (longest - 2 * margin))
    for first, last in pairwise((np.arange(parts + 1) * count // parts).tolist()):
        yield max(first - margin, 0), min(last + margin, count), slice(first, last)
