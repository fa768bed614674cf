"""How much a recognised path sounds like its words, and like speech at all.

Lattice posteriors only compare hypotheses, so the best of several bad ones can be certain. These measures
look at the audio. Steady noise suits some one state very well, so a small gap (see `misfit.py`) is not
enough: words must also explain their frames better than any one state that is held throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.acoustic.misfit import chance_gap
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID
from asr.arrays import Array

STRIDE, MOST_FRAMES = 3, 3000
"""Scoring every state is costly, so one frame in STRIDE stands for the rest, or fewer in a long utterance."""
SPEECH = np.array([28.8, -3.4, -0.7])
"""Logistic regression of speech against noise, on an utterance's contrast, its slowness, and 1."""


@dataclass(frozen=True, eq=False)
class WordFit:
    """Of one utterance's best path. The arrays have an entry for each of its N frames outside pauses."""

    frames: Array
    """Their numbers."""
    gap: Array
    """By which the path's state falls short of the best one, as a share of the gap by chance."""
    contrast: Array
    """By which it beats the one state that best suits the whole word, for each feature dimension."""
    leaves: Array
    """Whether the path leaves its state."""
    leaving: Array
    """The chance of that, to the model."""
    whole_contrast: float
    """The mean by which the path beats the one state that best suits all N frames, in the gap's units."""

    @property
    def speech_chance(self) -> float:
        """That the words were spoken, and not found in noise."""
        odds = SPEECH @ [self.whole_contrast, _slowness(self.leaving.sum(), self.leaves.sum()), 1]
        return float(logistic(odds))

    def of_spans(self, starts: Sequence[int], stops: Sequence[int]) -> tuple[Array, Array, Array]:
        """The mean gap, the mean contrast and the slowness of each of these spans of frames."""
        first, last = self.frames.searchsorted([starts, stops])
        columns = self.gap, self.contrast, self.leaving, self.leaves
        totals = (np.append(0, np.cumsum(column, dtype=float)) for column in columns)
        gap, contrast, leaving, leaves = (total[last] - total[first] for total in totals)
        sizes = np.maximum(last - first, 1)
        return np.maximum(gap / sizes, 0), contrast / sizes, _slowness(leaving, leaves)


def measure_fit(
    model: AcousticModel, frames: Array, pdf: Array, leaves: Array, ends: Array
) -> WordFit | None:
    """From frames (T, D), and each one's state and whether it ends that or a word. None if all are pauses."""
    spoken = np.flatnonzero((pdf >= 0) & (model.tying.pdf_phone[pdf] != SILENCE_ID))
    if not len(spoken):
        return None
    stride = max(STRIDE, -(-len(spoken) // MOST_FRAMES))
    chosen = spoken[::stride]
    scores, times = model.gmm.log_likelihoods(frames[chosen]), np.arange(len(chosen))
    own, best = scores[times, pdf[chosen]], scores.max(axis=1)
    _, firsts, word = np.unique((np.cumsum(ends) - ends)[chosen], return_index=True, return_inverse=True)
    sums = np.array([part.sum(axis=0) for part in np.split(scores, firsts[1:])])
    contrast = (own - scores[times, sums.argmax(axis=1)[word]]) / model.gmm.dim
    chance = chance_gap(model, scores)
    # The garbage phone is broad, not steady: it wins on any speech that the model suits badly.
    held = sums.sum(axis=0)[model.tying.pdf_phone != GARBAGE_ID].max()
    whole = float(own.sum() - held) / len(chosen) / chance
    gap, nearest = (best - own) / chance, np.arange(len(spoken)) // stride
    return WordFit(
        spoken, gap[nearest], contrast[nearest], leaves[spoken], 1 - model.stay[pdf[spoken]], whole
    )


def logistic(odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _slowness(expected: Array, changes: Array) -> Array:
    """The log of the factor by which states last longer than in training, or 0 if they do not."""
    return np.log(np.maximum(expected / np.maximum(changes, 1), 1))
