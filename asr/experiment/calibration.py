"""Fitting a model's confidences to the held-out speech that tuning decodes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asr.acoustic.word_fit import WordFit
from asr.arrays import Array
from asr.experiment.language import LanguageSource
from asr.search.lattice.lattice import Lattice
from asr.search.lattice.risk import consensus
from asr.search.lattice.words import fitted_calibration, predictors
from asr.system.recogniser import Recognition


class Heard(NamedTuple):
    """One decoded utterance. Its words are read only once the weights are chosen."""

    reference: tuple[str, ...]
    lattice: Lattice
    fit: WordFit


def heard_in(recognition: Recognition, references: Sequence[tuple[str, ...]]) -> Iterator[Heard]:
    """The utterances that were not rejected."""
    for reference, lattice, verdict in zip(
        references, recognition.lattices(), recognition.verdicts, strict=True
    ):
        if verdict.fit:
            yield Heard(reference, lattice, verdict.fit)


def calibrate(
    heard: Sequence[Heard], language: LanguageSource, weight: float, penalty: float, mbr: bool
) -> Array | None:
    """The coefficients for words that are decoded with these settings. None if there are no words."""
    found = [consensus([replace(h.lattice, lm_weight=weight, word_penalty=penalty)], mbr=mbr) for h in heard]
    references = {str(i): h.reference for i, h in enumerate(heard)}
    hypotheses = {str(i): tuple(word.word for word in words) for i, words in enumerate(found)}
    scripts = language.score(references, hypotheses, {}).scripts if heard else {}
    rows, right = [], list[bool]()
    for i, (one, words) in enumerate(zip(heard, found, strict=True)):
        steps = scripts[str(i)].replace("D", "")
        if words and len(steps) == len(words):  # scoring may drop or split words
            rows.append(predictors(words, one.fit))
            right += [step == "C" for step in steps]
    return fitted_calibration(np.vstack(rows), np.array(right)) if rows else None
