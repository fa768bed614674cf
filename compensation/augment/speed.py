"""Speed perturbation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import soxr
from pydantic import Field

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.runtime.digest import digest, source_digest
from asr.system.stage import AugmentStage
from compensation.augment.copying import ONE_OR_MORE, copy_of


@dataclass(frozen=True)
class Resampled:
    factor: float

    @property
    def key(self) -> str:
        return digest(source_digest(__name__), self.factor)

    @property
    def stretch(self) -> float:
        return 1 / self.factor

    def __call__(self, samples: Array, rate: int) -> Array:
        # MQ is the cheapest quality whose pass band reaches the top mel filter.
        return soxr.resample(samples, rate * self.factor, rate, "MQ")


class Speed(AugmentStage):
    """Plays speech faster or slower, which moves pitch and formants too (Ko 2015).

    Each copy counts as a new speaker.
    """

    name = "speed"
    frame_aligned = False

    factors: Annotated[tuple[Annotated[float, Field(ge=0.5, le=2)], ...], *ONE_OR_MORE] = Field(
        default=(0.9, 1.1), description="One copy for each. Above 1 is faster and higher."
    )

    def copies(
        self, utterances: Sequence[Utterance], train: Sequence[Utterance], role: str
    ) -> list[Utterance]:
        return [copy_of(u, Resampled(f), f"speed_{f:g}") for f in self.factors for u in utterances]
