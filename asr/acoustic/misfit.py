"""How well a transcript fits its audio, judged from a forced alignment.

A frame's gap is the log-likelihood by which its aligned state falls short of the best of all states, as in
the goodness of pronunciation of Witt & Young (2000). An utterance's misfit is the mean gap over its speech,
divided by the gap of a state picked by chance. That takes out the model's sharpness: another utterance's
transcript has about 0.4 on any corpus, and a right one has from 0.01 to 0.2.

`measure_gaps` measures one utterance. Given many, `misfit_limit` parts right transcripts from wholly wrong
ones, and `suspects` also finds those with a single wrong word.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID
from asr.arrays import Array

CHANCE_STATES = 48
"""About this many speech states are sampled for the gap by chance."""
PRIOR_SECONDS = 0.12
"""Of perfect fit, counted with each utterance's speech, so that one odd phone cannot condemn a short word."""
LENIENT, STRICT = (3.5, 0.19, 0.31), (3.0, 0.16, 0.26)
"""A limit of misfit: a multiple of the corpus's lower quartile, and the least and the most that it may be."""
MANY_FAULTS = 0.05
"""Where this share is over the lenient limit, a doubtful transcript is more likely wrong than right."""
HIGHEST_LIMIT = LENIENT[-1]
STRETCH = 0.3
"""Seconds: about one word."""
STRETCH_GAP, WHOLE_GAP = 0.25, 0.14
"""For each feature dimension: the least gap of a suspect stretch, and a suspect mean gap over all speech."""
STRETCH_BASE, STRETCH_SPREAD, HIGHEST_STRETCH_LIMIT = 0.12, 20.0, 0.4
USUAL_PERCENTILE = 35
"""Of the stretches' misfits. It is low, so that faults in a short file do not move it."""
STILL = 0.05
"""Seconds of phones on frames that do not change, as in digital silence, that make a transcript suspect."""


@dataclass(frozen=True, eq=False)
class Gaps:
    """Of one aligned utterance of T frames."""

    gap: Array
    """(T,) 0 in digital silence and in words with no pronunciation, which are not judged."""
    speech: Array
    """(T,) whether the frame is judged, and is speech to the transcript or to the model."""
    chance: float
    """The mean gap of the median speech state, over the speech."""
    log_likelihood: float
    """Of the aligned states, per frame."""
    still_seconds: float
    """Of phones that lie in digital silence."""
    hop: float
    dim: int

    @property
    def speech_gap(self) -> float:
        return float(self.gap[self.speech].mean()) if self.speech.any() else 0.0

    @property
    def misfit(self) -> float:
        """0 if the aligned states are the best ones, and 1 if they are no better than chance."""
        seconds = int(self.speech.sum()) * self.hop
        return self.speech_gap / self.chance * seconds / (seconds + PRIOR_SECONDS)

    def worst(self) -> tuple[float, float]:
        """The highest mean gap of a stretch, and that stretch's middle in seconds from the first frame."""
        means = _stretches(self.gap, self.hop)
        width = len(self.gap) - len(means) + 1
        return float(means.max()), (int(means.argmax()) + width / 2) * self.hop


def measure_gaps(model: AcousticModel, frames: Array, pdf: Array, hop: float) -> Gaps:
    """From an utterance's frames (T, D), `hop` seconds apart, and their aligned states (T,), with T > 0."""
    phone_of, scores, times = model.tying.pdf_phone, model.gmm.log_likelihoods(frames), np.arange(len(pdf))
    phone, best_pdf = phone_of[pdf], scores.argmax(axis=1)
    best, aligned = scores[times, best_pdf], scores[times, pdf]
    still = np.append(False, np.abs(np.diff(frames, axis=0)).max(axis=1) < 1e-3)
    judged = (phone != GARBAGE_ID) & ~still
    speech = judged & ((phone > GARBAGE_ID) | (phone_of[best_pdf] > GARBAGE_ID))
    chance = chance_gap(model, scores[speech]) if speech.any() else np.inf
    still_seconds = int((still & (phone != SILENCE_ID)).sum()) * hop
    return Gaps(
        (best - aligned) * judged, speech, chance, float(aligned.mean()), still_seconds, hop, model.gmm.dim
    )


def chance_gap(model: AcousticModel, scores: Array) -> float:
    """The mean gap of the median speech state, from the log-likelihoods, (T, P), of some speech."""
    states = np.flatnonzero(model.tying.pdf_phone > GARBAGE_ID)
    sample = np.sort(scores[:, states[:: max(1, len(states) // CHANCE_STATES)]], axis=1)
    return max(float(np.mean(scores.max(axis=1) - sample[:, (sample.shape[1] - 1) // 2])), 1e-6)


def misfit_limit(misfits: Array) -> float:
    """The misfit above which a transcript is taken to be wrong, given those of a corpus under one model."""
    misfits = misfits[np.isfinite(misfits)]
    if not len(misfits):
        return HIGHEST_LIMIT
    quartile = float(np.percentile(misfits, 25))
    lenient, strict = (min(max(times * quartile, least), most) for times, least, most in (LENIENT, STRICT))
    return strict if np.mean(misfits > lenient) > MANY_FAULTS else lenient


def suspects(utterances: Sequence[Gaps]) -> list[bool]:
    """Whether each transcript probably has a fault, if only of one word. One utterance is enough.

    The limit for a stretch rises with the usual misfit of all the speech that is given, so speech that the
    model suits poorly, such as a learner's, is not suspect for that alone.
    """
    stretches = [_stretches(u.gap[u.speech], u.hop) / u.chance for u in utterances if u.speech.any()]
    usual = float(np.percentile(np.concatenate(stretches), USUAL_PERCENTILE)) if stretches else 0.0
    limit = min(STRETCH_BASE + STRETCH_SPREAD * usual, HIGHEST_STRETCH_LIMIT)
    return [
        u.worst()[0] > max(limit * u.chance, STRETCH_GAP * u.dim)
        or (u.speech_gap > WHOLE_GAP * u.dim and u.misfit > STRETCH_BASE)
        or u.misfit > HIGHEST_LIMIT
        or u.still_seconds >= STILL
        for u in utterances
    ]


def _stretches(gap: Array, hop: float) -> Array:
    width = min(len(gap), max(1, round(STRETCH / hop)))
    return np.convolve(gap, np.full(width, 1 / width), "valid")
