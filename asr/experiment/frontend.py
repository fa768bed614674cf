"""The front-end that a config or a model file stands for."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from asr.config.layers import Overrides, read_layers
from asr.config.schema import resolve
from asr.corpus.survey import model_rate
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.experiment.evaluation import training_data
from asr.experiment.fitting import fit
from asr.experiment.inputs import read_inputs
from asr.system.arrangement import arrange, frame_stages
from asr.system.dataset import RunContext
from asr.system.frontend import Frontend
from asr.system.model_file import load_system
from asr.system.options import Step
from asr.system.stage import FrameStage
from asr.system.streams import Join


def frontend_of(
    source: str, overrides: Overrides, corpus: Sequence[Utterance], context: RunContext
) -> Frontend:
    """A model's whole front-end, or a config's, whose corpus is read only if a stage learns from it."""
    if source.endswith(".asr") or (Path(source).is_file() and zipfile.is_zipfile(source)):
        if overrides:
            raise AsrError("--set changes a config, but a model's front-end is fixed")
        return load_system(source).frontend
    config = resolve({"corpus": {}} | read_layers(source, overrides), overrides, source)
    stages = arrange(config.frontend)[2]
    if all(getattr(type(stage), "fit", None) is FrameStage.fit for stage in stages):
        head = Frontend.head_of(config.frontend, config.sample_rate or model_rate(corpus))
        return _whole(replace(head, steps=tuple(map(Step, frame_stages(config.frontend, head.rate)))))
    inputs, context = read_inputs(config, context), replace(context, seed=config.seed)
    untrained = config.model_copy(update={"train": (), "adapt": ()})
    return _whole(fit(untrained, inputs, training_data(inputs, context)).system.frontend)


def _whole(frontend: Frontend) -> Frontend:
    """With no projection to wait for, the wide streams come last, with all their columns."""
    dim = sum(frontend.infos[0].wide)
    return frontend.then(Join(wide=True, dim=dim)) if dim else frontend
