"""`classify`: the hierarchical phone classifier against its baselines, on speech or on synthetic data."""

import json
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from asr.config.classify import ClassifyOptions, SyntheticOptions
from asr.config.layers import Overrides, Source, assemble, read_layers
from asr.config.schema import Config, load_config
from asr.config.validation import validated
from asr.errors import AsrError
from asr.experiment.classification_speech import classify_speech
from asr.experiment.inputs import read_inputs
from asr.phones.comparison import Comparison, compare
from asr.phones.synthetic import PUBLISHED, complete_tree, draw
from asr.report.html import render_notes
from asr.runtime.context import open_context
from asr.runtime.out_folder import OutFolder

RESULTS, REPORT = "classification.json", "classification.html"
_SPEECH_ONLY = {"tree", "labels", "fold", "context", "frames", "train_per_phone", "test_per_phone"}


def classify(
    config: Source | Config,
    out: str | PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    jobs: int | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> Comparison:
    """Train and score the tree, flat and greedy classifiers. Files go to `out` if it is given."""
    options = classify_options(config, overrides)
    if out is not None:
        OutFolder(Path(out)).claim([RESULTS, REPORT])
    if options.synthetic:
        result = _classify_synthetic(options.synthetic, options)
    else:
        resolved = load_config(config, overrides)
        inputs = read_inputs(resolved, allow_commands)
        with open_context(jobs, cache) as context:
            result = classify_speech(resolved, inputs, options, context)
    if out is not None:
        folder, record = OutFolder(Path(out)), result.as_dict() | {"options": options.model_dump(mode="json")}
        folder.write_text(RESULTS, json.dumps(record, indent=1))
        folder.write_text(REPORT, render_notes("Phone classification", [result.summary(), *result.figures()]))
    return result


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


def _classify_synthetic(spec: SyntheticOptions, options: ClassifyOptions) -> Comparison:
    tree = complete_tree(spec.branches, spec.depth)
    draws = (
        (
            draw(tree, spec.train, spec.deviation, random),
            {"test": draw(tree, spec.test, spec.deviation, random)},
        )
        for random in map(np.random.default_rng, range(options.seeds))
    )
    with threadpool_limits(1):
        result = compare(tree, draws, options, f"Synthetic data with {len(tree)} labels.", standardise=False)
    return (
        replace(result, published=PUBLISHED)
        if spec.model_dump() == SyntheticOptions().model_dump()
        else result
    )
