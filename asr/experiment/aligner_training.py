"""Training a model on the corpus that it is to align."""

import logging
from dataclasses import replace

from asr.config.schema import Config
from asr.experiment.bootstrap import with_long_cut
from asr.experiment.evaluation import training_data
from asr.experiment.fitting import fit
from asr.experiment.inputs import read_inputs
from asr.experiment.lexicons import lexicon_warnings
from asr.experiment.screening import screen
from asr.experiment.speaker_groups import regrouped
from asr.runtime.context import RunContext
from asr.system.system import System

log = logging.getLogger(__name__)

ENOUGH_SECONDS = 60.0


def train_aligner(config: Config, context: RunContext) -> System:
    """Nothing is tuned or decoded. It gets an n-gram of the transcripts, as every model file has one."""
    context = replace(context, seed=config.seed)
    inputs = with_long_cut(config, read_inputs(config, context, long_training=True), context)
    if inputs.lexicon:
        texts = {"train": [u.words or () for u in inputs.train.utterances]}
        for warning in lexicon_warnings(inputs.lexicon, inputs.guesses, texts, None):
            log.warning("%s", warning)
    data = regrouped(training_data(inputs, context), config.speakers.train, config, inputs.rate)
    data = screen(config, inputs, data).data
    if (seconds := data.originals().seconds) < ENOUGH_SECONDS:
        log.warning(
            "%.0f s of speech is too little to learn the phones from, so the times may be far off;"
            " align a few minutes of recordings together, or give a model",
            seconds,
        )
    system = replace(fit(config, inputs, data).system, decode=config.decode)
    return inputs.language.attach(system, data.utterances)
