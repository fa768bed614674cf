"""Stacked frames of a config's speech, labelled with the vertices of a phone tree."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from asr.arrays import Array
from asr.config.classify import MOST_VALUES, ClassifyOptions
from asr.config.schema import Config
from asr.errors import AsrError
from asr.experiment.evaluation import augmented, training_data
from asr.experiment.fitting import fit
from asr.experiment.inputs import read_inputs
from asr.phones.comparison import Comparison, Examples, compare
from asr.phones.hierarchy import Tree
from asr.phones.labels import aligned_labels, corpus_labels
from asr.phones.sample import count_labels, draw_sample
from asr.phones.tree import fitting_tree, given_tree, phone_tree
from asr.runtime.context import RunContext
from asr.runtime.sharded import Sharded
from asr.scoring.folding import FOLDINGS
from asr.system.dataset import Dataset
from asr.system.frontend import Frontend
from asr.system.system import System

Labelling = tuple[Tree, Callable[[Dataset], Sharded[Array]], str]
"""The tree, what gives a set's frames their vertices, and a sentence on where those come from."""


def classify_speech(config: Config, options: ClassifyOptions, context: RunContext) -> Comparison:
    inputs, context = read_inputs(config, context), replace(context, seed=config.seed)
    train = training_data(inputs, context)
    sets = {
        name: Dataset.of(
            augmented(speech, "dev" if speech is inputs.dev else "test", inputs.train.utterances), context
        )
        for name, speech in inputs.scored_sets.items()
    }
    if not sets:
        raise AsrError("corpus: there is nothing to classify; add a dev or test set")

    @cache
    def system(trained: bool) -> System:
        stages = {"train": config.train if trained else (), "adapt": ()}
        return fit(config.model_copy(update=stages), inputs, train).system

    frontend = system(False).frontend
    if _has_own_labels(options, [("train", train), *sets.items()]):
        tree, label, source = _by_corpus(options, frontend, [train, *sets.values()], lambda: system(True))
    else:
        if options.tree not in (None, "clustered"):
            given_tree(
                system(False).lexicon.phones, options.tree
            )  # a missing phone is refused before training
        tree, label, source = _by_alignment(options, system(True), train)

    def examples(name: str, data: Dataset, most: int | None) -> Examples:
        labels = label(data)
        counts = count_labels(data, labels, len(tree))
        if not counts.any():
            raise AsrError(f"no frame of '{name}' has a phone label; check its audio, text and lexicon")
        wanted = np.minimum(counts, most or counts)
        shares = wanted / np.maximum(counts, 1) * min(options.frames / wanted.sum(), 1)
        if (shares @ counts) * frontend.info.dim * (2 * options.context + 1) > MOST_VALUES:
            raise AsrError(f"classify: '{name}' would take over 2 GB; lower classify.frames or context")
        sample = draw_sample(data, data.features(frontend), labels, shares, options.context)
        return sample.inputs(), sample.labels

    tests = {name: examples(name, data, options.test_per_phone) for name, data in sets.items()}
    draw = examples("train", train, options.train_per_phone), tests
    return compare(tree, [draw] * options.seeds, options, source)


def _has_own_labels(options: ClassifyOptions, sets: list[tuple[str, Dataset]]) -> bool:
    lacking = [name for name, data in sets if not any(u.phones for u in data.utterances)]
    if lacking and options.labels == "corpus":
        raise AsrError(f"classify.labels: '{lacking[0]}' has no phone labels; set it to alignment")
    if (lacking or options.labels == "alignment") and options.fold:
        raise AsrError("classify.fold applies only to a corpus's own phone labels; remove it")
    return not lacking and options.labels != "alignment"


def _by_alignment(options: ClassifyOptions, system: System, train: Dataset) -> Labelling:
    tree, tying = phone_tree(system.model, options.tree), system.model.tying
    of_pdf = tree.vertices(tying.phones)[tying.pdf_phone]

    def label(data: Dataset) -> Sharded[Array]:
        return aligned_labels(system if data is train else system.settled(), data, of_pdf)

    return tree, label, "Frames are model-labelled, by forced alignment."


def _by_corpus(
    options: ClassifyOptions, frontend: Frontend, sets: list[Dataset], trained: Callable[[], System]
) -> Labelling:
    folding = FOLDINGS[options.fold] if options.fold else {}
    written = {phone for data in sets for u in data.utterances for _, _, phone in u.phones}
    folded = {phone: target for phone in written if (target := folding.get(phone, phone))}
    phones = sorted(set(folded.values()))
    source = options.tree or fitting_tree(phones) or "clustered"
    tree = phone_tree(trained().model, source) if source == "clustered" else given_tree(phones, source)
    if missing := [phone for phone in phones if phone not in tree.index]:
        raise AsrError(
            f"the corpus labels {', '.join(map(repr, missing))} are not phones of the lexicon, so cannot be"
            " clustered; give classify.tree a file that has them, or set classify.labels to alignment"
        )
    of_phone = {phone: tree.index[target] for phone, target in folded.items()}
    return tree, lambda data: corpus_labels(frontend, data, of_phone), "Frames have the corpus's own labels."
