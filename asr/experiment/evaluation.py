"""One experiment from inputs to scores: augment, train, tune, decode."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from asr.arrays import Array
from asr.config.schema import Config
from asr.corpus.utterance import Skipped, Utterance
from asr.experiment.decoding import decode_set, score_set, why_unusable
from asr.experiment.enrolment import Enrolment
from asr.experiment.fitting import Fitted, fit, timed
from asr.experiment.inputs import Inputs, SpeechSet
from asr.experiment.results import RunResult
from asr.experiment.screening import screen
from asr.experiment.set_confusions import count_outcomes
from asr.experiment.speaker_groups import regrouped
from asr.experiment.tuning import DEV_SECONDS, hold_out, tune, with_unseen_text
from asr.phones.notes import phone_error_notes
from asr.runtime.context import RunContext
from asr.runtime.digest import digest, source_digest
from asr.search.graph import Graph
from asr.system.dataset import Dataset, spread
from asr.system.recogniser import Recogniser
from asr.system.system import System

log = logging.getLogger(__name__)


def augmented(speech: SpeechSet, role: str, train: Sequence[Utterance], seed: int = 0) -> list[Utterance]:
    """Copies join a training set and replace any other. Each stage sees what the one before it left."""
    utterances = speech.utterances
    for stage in speech.config.augment:
        copies = stage.seeded(seed).copies(utterances, train, role)
        utterances = [*utterances, *copies] if role == "train" else copies
    return utterances


def training_data(inputs: Inputs, context: RunContext) -> Dataset:
    return Dataset.of(augmented(inputs.train, "train", inputs.train.utterances, context.seed), context)


def evaluate(config: Config, inputs: Inputs, context: RunContext) -> RunResult:
    train = regrouped(training_data(inputs, context), config.speakers.train, config, inputs.rate)
    sets = inputs.scored_sets
    enrolment = None
    if config.speakers.enrol_seconds is not None:
        enrolment = Enrolment(config.speakers, inputs.language, inputs.training_lexicon)
    data, scored = {}, {}
    for name, speech in sets.items():
        given = {
            u.id: u
            for u in augmented(speech, "dev" if speech is inputs.dev else "test", inputs.train.utterances)
        }
        listed = Dataset.of(list(given.values()), context)
        data[name] = regrouped(listed, config.speakers.test, config, inputs.rate, split=not enrolment)
        scored[name] = [
            given[u.id] for u in (enrolment.scored(data[name], name) if enrolment else data[name].utterances)
        ]
    screening = screen(config, inputs, train)
    train = screening.data
    trained = fit(config, inputs, train, screening.begin_on)
    ready = inputs.language.attach(replace(trained.system, decode=config.decode), train.utterances)
    ready = ready.noting(*screening.notes)
    graph = cache(lambda: Recogniser.of(ready).graph)  # compiled only if something is not cached
    key = digest(trained.key, inputs.language.key, config.decode.model_dump())
    dev = data["dev"] if inputs.dev else None
    fitted = _tuned(config, inputs, Fitted(ready, key, trained.timings), trained.system, graph, train, dev)
    system, timings, notes = fitted.system, screening.timings + fitted.timings, fitted.system.notes
    left_out = [*(s for _, s in inputs.train.unusable), *screening.skipped, *_unaligned(system, train)]
    results, skipped = {}, {"train": left_out}
    for name, speech in sets.items():
        passes, seconds = decode_set(
            lambda: Recogniser(system, graph()), fitted.key, data[name], name, enrolment
        )
        result, skipped[name] = score_set(system, passes, scored[name], speech.unusable, inputs)
        if config.phone_confusions:
            result = replace(result, phone_outcomes=count_outcomes(system, fitted.key, data[name], result))
        results[name] = replace(result, tuned_on=speech is inputs.dev)
        timings += ((f"decode {name}", seconds),)
        if system.text.unit == "phone":
            notes += tuple(phone_error_notes(system.model, result.score.confusions(), name))
    return RunResult(config, system, results, skipped, list(screening.warnings), notes, timings)


def _tuned(
    config: Config,
    inputs: Inputs,
    fitted: Fitted,
    trained: System,
    graph: Callable[[], Graph],
    train: Dataset,
    dev: Dataset | None,
) -> Fitted:
    """With the decode settings that the config left open. `trained` is as it was before it had its LM."""
    system, key, language = fitted.system, fitted.key, inputs.language
    if config.decode.lm_weight is not None and config.decode.word_penalty is not None:
        return replace(
            fitted, system=system.with_weights(config.decode.lm_weight, config.decode.word_penalty)
        )

    def compute() -> tuple[float, float, Array | None]:
        if dev:
            recogniser, speakers = Recogniser(system, graph()), spread(dev.speakers, DEV_SECONDS)
        else:
            modelled = train.originals() if config.corpus.train.copies == "frontend" else train
            forgetful, speakers, others = hold_out(replace(trained, decode=config.decode), modelled)
            unseen = with_unseen_text(language, forgetful, modelled.utterances, others)
            recogniser = (
                Recogniser.of(unseen) if unseen else Recogniser(language.attach(forgetful, others), graph())
            )
        return tune(recogniser, speakers, train.context, language, inputs.training_lexicon)

    (*weights, calibration), seconds = train.context.store.fetch(
        digest(key, dev and dev.key, source_digest(tune.__module__)), lambda: timed(compute)
    )
    log.info(
        "LM weight %g and word penalty %g, tuned on %s",
        *weights,
        "dev" if dev else "held-out training speech",
    )
    system = replace(system.with_weights(*weights), calibration=calibration)
    return Fitted(system, digest(key, weights), (*fitted.timings, ("tuning", seconds)))


def _unaligned(system: System, train: Dataset) -> list[Skipped]:
    ids = set(system.unaligned)
    return [Skipped(u.id, why_unusable(u, system)) for u in train.utterances if u.id in ids]
