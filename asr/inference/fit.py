"""Judging a transcript by how much worse its states fit the audio than the best states do."""

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID
from asr.arrays import Array
from asr.inference.results import Fit

STRETCH = 0.3
"""Seconds: about one word."""
SUSPECT_GAP = 0.25
"""For each feature dimension."""
STILL = 0.05
"""Seconds of phones on frames that do not change, as in digital silence, that make a transcript suspect."""


def fit_of(model: AcousticModel, frames: Array, pdf: Array, origin: float, hop: float) -> Fit:
    """Of one utterance that has a path. Digital silence and words with no pronunciation have no gap."""
    gmm, phone = model.gmm, model.tying.pdf_phone[pdf]
    still = np.append(False, np.abs(np.diff(frames, axis=0)).max(axis=1) < 1e-3)
    judged = (phone != GARBAGE_ID) & ~still
    scores = gmm.log_likelihoods(frames)
    aligned = scores[np.arange(len(pdf)), pdf]
    gaps, width = (scores.max(axis=1) - aligned) * judged, min(len(pdf), max(1, round(STRETCH / hop)))
    stretches = np.convolve(gaps, np.full(width, 1 / width), "valid")
    worst, time = float(stretches.max()), origin + (int(stretches.argmax()) + width / 2) * hop
    suspect = worst > SUSPECT_GAP * gmm.dim or int((still & (phone != SILENCE_ID)).sum()) * hop >= STILL
    return Fit(float(aligned.mean()), float(gaps.mean()), worst, time, suspect)
