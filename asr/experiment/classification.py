"""The settings of `asr classify`, and its experiment on synthetic data."""

from dataclasses import replace
from os import PathLike

import numpy as np

from asr.config.classify import ClassifyOptions, SyntheticOptions
from asr.config.layers import Overrides, Source, assemble, read_layers
from asr.config.schema import Config, load_config
from asr.config.validation import validated
from asr.errors import AsrError
from asr.phones.comparison import Comparison, compare
from asr.phones.synthetic import PUBLISHED, complete_tree, draw

_SPEECH_ONLY = {"tree", "labels", "fold", "context", "frames", "train_per_phone", "test_per_phone"}


def classify_options(config: Source | Config, overrides: Overrides = ()) -> ClassifyOptions:
    """The config's `classify` section, which can be read without a corpus."""
    layers = {"classify": config.classify} if isinstance(config, Config) else read_layers(config, overrides)
    raw = assemble(layers, overrides)
    if raw.keys() - Config.model_fields.keys():
        load_config(config, overrides)  # it names the unknown key
    section, place = raw.get("classify"), str(config) if isinstance(config, str | PathLike) else "config"
    options = validated(ClassifyOptions, {} if section is None else section, place, "classify")
    if options.synthetic and (unused := sorted(_SPEECH_ONLY & options.model_fields_set)):
        raise AsrError(f"{place}: classify.{unused[0]} does not apply to synthetic data; remove one of them")
    return options


def classify_synthetic(spec: SyntheticOptions, options: ClassifyOptions) -> Comparison:
    tree = complete_tree(spec.branches, spec.depth)
    draws = (
        (
            draw(tree, spec.train, spec.deviation, random),
            {"test": draw(tree, spec.test, spec.deviation, random)},
        )
        for random in map(np.random.default_rng, range(options.seeds))
    )
    result = compare(tree, draws, options, f"Synthetic data with {len(tree)} labels.", standardise=False)
    return (
        replace(result, published=PUBLISHED)
        if spec.model_dump() == SyntheticOptions().model_dump()
        else result
    )
