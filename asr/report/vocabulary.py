"""Saying when a WER is largely the vocabulary's fault, and not the acoustic model's."""

from asr.experiment.cross_validation import POOLED
from asr.experiment.description import unknown_words
from asr.experiment.results import RunResult
from asr.text import fold

MUCH = 0.2
"""The share of the errors from which unknown words are remarked on."""


def vocabulary_remarks(result: RunResult, name: str) -> list[str]:
    """One sentence on a set, or none. Each fold has its own vocabulary, so pooled folds get none."""
    score, lm = result.sets[name].score, result.system.lm
    if lm is None or name == POOLED or result.system.text.unit != "word" or not score.errors:
        return []
    missed = [
        [said for said, heard in score.alignment(id) if said and fold(said) != fold(heard or "")]
        for id in score.scripts
    ]
    unknown = unknown_words(missed, lm.index).total()
    if unknown < MUCH * score.errors:
        return []
    if lm.subwords:
        said = ([word for word, _ in score.alignment(id) if word] for id in score.scripts)
        new = unknown_words(said, lm.index).total()
        return [
            f"{new / score.words:.1%} of the words are new to the language model (out of vocabulary), and"
            f" {1 - unknown / new:.0%} of those were spelt correctly; the rest are"
            f" {unknown / score.errors:.0%} of the errors, so give it more text with `lm`"
        ]
    return [
        f"{unknown / score.words:.1%} of the words are unknown to the language model (out of vocabulary),"
        f" which explains at least {unknown / score.errors:.0%} of the errors; give it more text with `lm`"
    ]
