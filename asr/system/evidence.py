"""What an adapter learns from: one speaker's speech, and the states that it is taken to have."""

from dataclasses import dataclass

import numpy as np

from asr.acoustic.stats import Posteriors
from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.search.alignment import Alignment
from asr.system.speech import Speech
from asr.system.system import System


@dataclass(frozen=True, eq=False)
class Evidence:
    speech: Speech
    alignment: Alignment
    """Of the latest hypotheses, or of enrolment transcripts."""
    weights: Array | None = None
    """(T,) how far each frame is trusted; None is 1 throughout."""

    def frames(self, system: System) -> Array:
        return self.speech.features(system.frontend).frames

    def pdf_posteriors(self, system: System, silence_weight: float = 0.0) -> Posteriors:
        tying = system.model.tying
        posteriors = self.alignment.posteriors(tying.n_pdfs)
        factors = np.where(tying.pdf_phone <= GARBAGE_ID, silence_weight, 1.0)[posteriors.index]
        return posteriors.scaled(
            factors if self.weights is None else factors * self.weights[posteriors.frame]
        )

    def posteriors(self, system: System, silence_weight: float = 0.0) -> Posteriors:
        """Of the system's Gaussians, on its own frames."""
        return self.pdf_posteriors(system, silence_weight).of_gaussians(system.model.gmm, self.frames(system))
