"""The n-gram models of the texts that a config names, and their interpolation."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from asr.config.schema import LmConfig
from asr.language.arpa import read_arpa
from asr.language.estimate import estimate_ngram
from asr.language.interpolation import MOST_HELD_OUT, best_weights, interpolate, weights_for_first
from asr.language.ngram_graph import NgramModel, ngram_graph
from asr.language.normaliser import Normaliser
from asr.language.read import is_arpa
from asr.language.sentences import read_sentences
from asr.language.word_graph import WordGraph
from asr.system.notes import Table


def model_of(path: Path, spec: LmConfig, normaliser: Normaliser) -> NgramModel:
    """An ARPA model may stand in for its text."""
    if is_arpa(path):
        return read_arpa(path)
    model = estimate_ngram(
        normaliser.sentences(read_sentences(path)), order=spec.order, smoothing=spec.smoothing
    )
    normaliser.changes.log(path.name)
    return model


def outline(parts: Sequence[NgramModel]) -> WordGraph:
    """The words and chief n-grams of a mixture whose weights are not known yet."""
    return ngram_graph(interpolate([part.searchable() for part in parts], np.ones(len(parts))).searchable())


def mixed(
    spec: LmConfig, parts: Sequence[NgramModel], train: Sequence[Sequence[str]], vocabulary: Sequence[str]
) -> tuple[NgramModel, list[Table]]:
    """The model, and a table of its weights. Training transcripts that no part has seen choose those."""
    estimate = partial(estimate_ngram, order=spec.order, smoothing=spec.smoothing, vocabulary=vocabulary)
    if not spec.text_files:
        return estimate(train), []
    names = [file.name for file in spec.text_files]
    if spec.adds_train:
        weights = weights_for_first(train, parts, estimate)
        parts, names = [estimate(train), *parts], ["training transcripts", *names]
    else:
        weights = best_weights(parts, train[:: 1 + len(train) // MOST_HELD_OUT])
    columns = {"text": np.array(names), "weight": weights.round(3)}
    caption = "Interpolation weights, chosen on held-out training transcripts."
    return interpolate(parts, weights), [Table("Language model", columns, caption, terminal_rows=len(names))]
