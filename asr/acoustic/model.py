"""The acoustic model: tied HMM states, their mixtures and their durations."""

from dataclasses import dataclass

from asr.acoustic.gmm import Gmm
from asr.acoustic.tying import Tying
from asr.arrays import Array


@dataclass(frozen=True, eq=False)
class AcousticModel:
    tying: Tying
    gmm: Gmm
    stay: Array
    """(P,) the probability that a state lasts another frame."""

    def __post_init__(self) -> None:
        if not (self.tying.n_pdfs,) == (self.gmm.n_pdfs,) == self.stay.shape:
            raise ValueError("the trees, mixtures and transitions do not agree in their number of states")
        if not ((self.stay >= 0) & (self.stay < 1)).all():
            raise ValueError("the transition probabilities are out of range")
