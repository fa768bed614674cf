"""Recognised words with their times and confidences."""

import numpy as np

from asr.acoustic.tying import Tying
from asr.arrays import Array
from asr.language.word_graph import WordGraph
from asr.search.beam import Beam, Found
from asr.search.lattice.build import word_lattices
from asr.search.lattice.lattice import Lattice
from asr.search.lattice.rescore import rescored
from asr.search.lattice.risk import Word, consensus

CALIBRATION = np.array([0.57, 0.28, -0.91])
"""Logistic regression on `predictors`, as benchmarks/confidence.py fits it to held-out speakers."""
_SUREST = 0.999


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


def calibrated(words: list[Word]) -> list[Word]:
    """One utterance's words, with each posterior turned into the chance that the word is right."""
    chances = 1 / (1 + np.exp(-predictors(words) @ CALIBRATION))
    return [word._replace(confidence=chance) for word, chance in zip(words, chances.tolist(), strict=True)]


def predictors(words: list[Word]) -> Array:
    """(N, 3): the log-odds of each word's posterior and of the other words' mean posterior, and 1.

    Doubt about the other words shows speech that fits the model badly, where posteriors run too high.
    """
    own = np.array([word.confidence for word in words])
    others = (own.sum() - own) / (len(own) - 1) if len(own) > 1 else own
    both = np.clip([own, others], 1 - _SUREST, _SUREST)
    return np.column_stack([*np.log(both / (1 - both)), np.ones(len(own))])
