"""Judging a transcript by how much worse its states fit the audio than the best states do."""

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.arrays import Array
from asr.inference.results import Fit

STRETCH = 0.3
"""Seconds: about one word."""
SUSPECT_GAP = 0.25
"""For each feature dimension."""


def fit_of(gmm: Gmm, frames: Array, pdf: Array, judged: Array, origin: float, hop: float) -> Fit:
    """Of one utterance that has a path. Only the frames where `judged` is true can count against it."""
    scores = gmm.log_likelihoods(frames)
    aligned = scores[np.arange(len(pdf)), pdf]
    gaps, width = (scores.max(axis=1) - aligned) * judged, min(len(pdf), max(1, round(STRETCH / hop)))
    stretches = np.convolve(gaps, np.full(width, 1 / width), "valid")
    worst, time = float(stretches.max()), origin + (int(stretches.argmax()) + width / 2) * hop
    return Fit(float(aligned.mean()), float(gaps.mean()), worst, time, worst > SUSPECT_GAP * gmm.dim)
