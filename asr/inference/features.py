"""A corpus's features under the front-end of a config or a model."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from asr.arrays import Array
from asr.config.layers import Overrides, read_layers
from asr.config.schema import resolve
from asr.corpus.survey import model_rate
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.experiment.evaluation import training_data
from asr.experiment.fitting import fit
from asr.experiment.inputs import read_inputs
from asr.runtime.pool import Pool
from asr.runtime.progress import track
from asr.system.dataset import RunContext
from asr.system.frontend import Frontend, Step, arrange
from asr.system.model_file import load_system
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.stage import FrameStage

LONGEST = 3 * 3600.0
"""Seconds. An utterance is analysed whole, which takes about 0.7 GB an hour."""

Frames = Iterator[tuple[Utterance, Array]]


def frontend_of(
    source: str, overrides: Overrides, corpus: Sequence[Utterance], context: RunContext, allow_commands: bool
) -> Frontend:
    """A model's whole front-end, or a config's, whose corpus is read only if a stage learns from it."""
    if source.endswith(".asr") or (Path(source).is_file() and zipfile.is_zipfile(source)):
        if overrides:
            raise AsrError("--set changes a config, but a model's front-end is fixed")
        return load_system(source).frontend
    config = resolve({"corpus": {}} | read_layers(source, overrides), overrides, source)
    stages = arrange(config.frontend)[2]
    if all(type(stage).fit is FrameStage.fit for stage in stages):
        head = Frontend.head_of(config.frontend, config.sample_rate or model_rate(corpus))
        return replace(head, steps=tuple(map(Step, stages)))
    inputs = read_inputs(config, allow_commands)
    untrained = config.model_copy(update={"train": (), "adapt": ()})
    return fit(untrained, *training_data(inputs, context), inputs.rate).system.frontend


def extract(frontend: Frontend, utterances: Sequence[Utterance], pool: Pool, problems: list[str]) -> Frames:
    """Each utterance's frames, normalised with its speaker's. Any with none are added to `problems`."""

    def compute(speaker: Speaker) -> tuple[list[Array], dict[int, str]]:
        speech = Speech(speaker)
        return speech.features(frontend).split(), speech.unreadable

    remedy = f"is over the limit of {LONGEST / 3600:g} hours; cut it with a segments file"
    problems += [f"{u.origin}: '{u.id}' {remedy}" for u in utterances if u.seconds > LONGEST]
    speakers = group_speakers([u for u in utterances if u.seconds <= LONGEST])
    results = zip(speakers, pool.map(compute, speakers), strict=True)
    for speaker, (matrices, unreadable) in track(results, "features", len(speakers)):
        for i, (u, frames) in enumerate(zip(speaker.utterances, matrices, strict=True)):
            if len(frames):
                yield u, frames
            else:
                problems.append(unreadable.get(i, f"{u.origin}: '{u.id}' is shorter than one frame"))
