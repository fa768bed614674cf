"""What an adapter learns from: one speaker's speech, and the states that it is taken to have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Posteriors
from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array, ranges
from asr.search.alignment import Alignment
from asr.system.speech import Speech
from asr.system.system import System


def pdf_weights(tying: Tying, silence_weight: float) -> Array:
    """(P,) what a frame of each pdf counts for."""
    return np.where(tying.pdf_phone <= GARBAGE_ID, silence_weight, 1.0)


def speech_shares(model: AcousticModel, silence_weight: float = 0.0) -> Array:
    """(G,) each Gaussian's share of the training frames, counted as an adapter would."""
    counts = (model.gmm.counts + 1e-3) * pdf_weights(model.tying, silence_weight)[model.gmm.pdf]
    return counts / counts.sum()


def weighted_posteriors(alignment: Alignment, tying: Tying, silence_weight: float) -> Posteriors:
    posteriors = alignment.posteriors(tying.n_pdfs)
    return posteriors.scaled(pdf_weights(tying, silence_weight)[posteriors.index])


@dataclass(frozen=True, eq=False)
class AdaptationData:
    speech: Speech
    alignment: Alignment
    """Of the latest hypotheses, or of enrolment transcripts."""
    weights: Array | None = None
    """(T,) how far each frame is trusted; None is 1 throughout."""

    def select(self, utterances: Sequence[int]) -> "AdaptationData":
        bounds = self.alignment.bounds
        at = ranges(bounds[list(utterances)], np.diff(bounds)[list(utterances)])
        weights = None if self.weights is None else self.weights[at]
        return AdaptationData(self.speech.select(utterances), self.alignment.select(utterances), weights)

    def frames(self, system: System) -> Array:
        return self.speech.features(system.frontend).frames

    def pdf_posteriors(self, system: System, silence_weight: float = 0.0) -> Posteriors:
        posteriors = weighted_posteriors(self.alignment, system.model.tying, silence_weight)
        return posteriors if self.weights is None else posteriors.scaled(self.weights[posteriors.frame])

    def posteriors(self, system: System, silence_weight: float = 0.0) -> Posteriors:
        """Of the system's Gaussians, on its own frames."""
        return self.pdf_posteriors(system, silence_weight).of_gaussians(system.model.gmm, self.frames(system))
