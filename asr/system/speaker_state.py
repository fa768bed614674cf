"""What is known of one speaker, in training and in recognition alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from asr.arrays import Array

Level = Literal["plain", "warped", "transformed"]
"""How far a speaker's features have been normalised. Each level has its own acoustic model."""


@dataclass(frozen=True, eq=False)
class SpeakerState:
    warp: float | None = None
    """The VTLN warp, or None if none has been estimated."""
    transforms: Mapping[str, Array] = field(default_factory=dict)
    """fMLLR matrices [A b], each under the label of the front-end's `SpeakerTransform` that applies it."""

    @property
    def level(self) -> Level:
        return "transformed" if self.transforms else "plain" if self.warp is None else "warped"
