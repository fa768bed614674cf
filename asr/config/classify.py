"""The `classify` section of a config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from asr.phones.options import ClassifierOptions
from asr.system.stage import Options

MOST_LABELS, MOST_VALUES = 1000, 500_000_000
"""Of the synthetic tree, and of one set's inputs."""


class SyntheticOptions(Options):
    branches: int = Field(default=3, ge=2, le=100, description="Children of each internal vertex.")
    depth: int = Field(default=4, ge=1, le=10, description="Edges from the root to a leaf.")
    deviation: float = Field(default=0.16, ge=0, le=100, description="Of the noise on each input.")
    train: int = Field(default=100, ge=1, le=100_000, description="Training examples of each label.")
    test: int = Field(default=50, ge=1, le=100_000, description="Test examples of each label.")

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        labels = sum(self.branches**level for level in range(self.depth + 1))
        if labels > MOST_LABELS:
            raise ValueError(f"{labels} labels are over the limit of {MOST_LABELS}; lower branches or depth")
        if 4 * labels**2 * max(self.train, self.test) > MOST_VALUES:
            raise ValueError(
                f"the examples of {labels} labels would take too much memory; lower train or test"
            )
        return self


class ClassifyOptions(ClassifierOptions):
    synthetic: SyntheticOptions | None = Field(
        default=None, description="Classify noisy prototypes of a complete tree, in place of speech."
    )
    labels: Literal["alignment", "corpus"] | None = Field(
        default=None, description="Left out: the corpus's own phone labels if every set has them."
    )
    fold: Literal["timit48", "timit39"] | None = Field(
        default=None, description="Applied to the corpus's own labels."
    )
    context: int = Field(default=2, ge=0, le=20, description="Frames stacked on each side.")
    frames: int = Field(default=1_000_000, ge=100, le=20_000_000, description="About the most of one set.")
    train_per_phone: int | None = Field(default=None, ge=1, description="Most training frames of a phone.")
    test_per_phone: int | None = Field(default=None, ge=1, description="Most test frames of a phone.")
    seeds: int = Field(default=1, ge=1, le=100, description="Repeats, each with its own random draws.")
