"""Recognised words with their times and confidences."""

import numpy as np

from asr.acoustic.tying import Tying
from asr.acoustic.word_fit import WordFit, logistic
from asr.arrays import Array
from asr.language.word_graph import WordGraph
from asr.search.beam import Beam, Found
from asr.search.lattice.build import word_lattices
from asr.search.lattice.lattice import Lattice
from asr.search.lattice.rescore import rescored
from asr.search.lattice.risk import Word, consensus

CALIBRATION = np.array([0.39, 0.19, -1.19, -2.5, 0.0, 1.9, -2.2])
"""Logistic regression on `predictors`, for a model that has none of its own. It pools three corpora."""
WITHOUT_FIT = np.array([0.57, 0.28, -0.91])
"""The same for a lattice alone."""
PRIOR_MEAN = np.array([0.35, 0.05, 0.6, -4.6, -4.9, 1.6, -1.8])
PRIOR_SPREAD = np.array([0.1, 0.1, 3.0, 2.0, 2.0, 1.5, 0.6])
"""Of one model's coefficients. Its held-out speech may have few errors, and shows nothing of noise."""
_SUREST, _CLEAREST, _NEWTON_STEPS = 0.999, 0.5, 20


def final_lattices(found: Found, tying: Tying, beam: Beam, whole: WordGraph | None) -> list[Lattice]:
    """The search's lattices, under the `whole` language model if it searched a pruned one."""
    lattices = word_lattices(found, tying, beam)
    if whole is None:
        return lattices
    return [exact if len((exact := rescored(own, whole)).edges) else own for own in lattices]


def best_words(
    found: Found, tying: Tying, beam: Beam, mbr: bool = False, whole: WordGraph | None = None
) -> list[list[Word]]:
    """For each utterance, the words of the best path or, with `mbr`, those with the fewest expected errors.

    `beam` is the one that the search used, and must have a `lattice_width`.
    """
    return [
        calibrated(consensus([lattice], mbr=mbr)) for lattice in final_lattices(found, tying, beam, whole)
    ]


def calibrated(words: list[Word], fit: WordFit | None = None, calibration: Array | None = None) -> list[Word]:
    """One utterance's words, with each posterior turned into the chance that the word is right."""
    if fit is None:
        chances = logistic(predictors(words) @ WITHOUT_FIT)
    else:
        odds = predictors(words, fit) @ (CALIBRATION if calibration is None else calibration)
        chances = fit.speech_chance * logistic(odds)
    return [word._replace(confidence=chance) for word, chance in zip(words, chances.tolist(), strict=True)]


def predictors(words: list[Word], fit: WordFit | None = None) -> Array:
    """A row for each word: the log-odds of its posterior and of the other words' mean posterior, and 1.

    A `fit` adds the roots of the word's gap and of the utterance's, and the word's contrast and slowness.
    """
    own = np.array([word.confidence for word in words])
    others = (own.sum() - own) / (len(own) - 1) if len(own) > 1 else own
    both, ones = np.clip([own, others], 1 - _SUREST, _SUREST), np.ones(len(own))
    columns = [*np.log(both / (1 - both)), ones]
    if fit is not None:
        gap, contrast, slowness = fit.of_spans([w.start for w in words], [w.stop for w in words])
        columns += [np.sqrt(gap), np.sqrt(fit.gap.mean()) * ones, np.minimum(contrast, _CLEAREST), slowness]
    return np.column_stack(columns)


def fitted_calibration(rows: Array, right: Array) -> Array:
    """The likeliest coefficients under the prior, given words' `predictors` and whether each was right."""
    coefficients, precision = np.zeros(len(PRIOR_MEAN)), PRIOR_SPREAD**-2.0
    for _ in range(_NEWTON_STEPS):
        chances = logistic(rows @ coefficients)
        slope = rows.T @ (right - chances) - precision * (coefficients - PRIOR_MEAN)
        coefficients += np.linalg.solve(rows.T * (chances * (1 - chances)) @ rows + np.diag(precision), slope)
    return coefficients
