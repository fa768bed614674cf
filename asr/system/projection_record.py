"""What a projection found in one training, in a form that adds up over folds and repeats."""

from collections.abc import Mapping
from dataclasses import dataclass

from asr.arrays import Array


@dataclass(frozen=True, eq=False)
class PhonePairs:
    """Confusions between N phones, counted on the same speech under plain LDA and under a projection."""

    phones: tuple[str, ...]
    """As in `Tying`: silence and garbage come first."""
    frames: Array
    """(2, N, N) frames by aligned phone and decoded phone, under plain LDA and then under the projection."""
    distances: Array
    """(3, N, N) Mahalanobis, between the phones' means: in the input, after LDA and after the projection."""
    weights: Array
    """(N, N) in the between-class scatter, where plain LDA's are 1. NaN, as is a distance, without frames."""
    seconds: float
    """Of the speech that was counted."""
    method: str
    """How it was decoded, in words that complete "training speech, ..."."""
    classes: Mapping[str, Array]
    """The table of the projection's own classes, which cannot be added to another training's."""


@dataclass(frozen=True, eq=False)
class ProjectionRecord:
    stage: str
    correlations: Array
    """The canonical correlations between its output and plain LDA's, largest first."""
    pairs: PhonePairs | None = None
