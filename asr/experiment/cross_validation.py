"""Scoring the training set in folds, each by a system that never met the fold's speakers."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from asr.config.schema import Config, SetConfig
from asr.corpus.utterance import Skipped, Utterance
from asr.errors import AsrError
from asr.experiment.evaluation import evaluate
from asr.experiment.inputs import Inputs, SpeechSet
from asr.experiment.results import RunResult, SetResult
from asr.phones.notes import phone_error_notes
from asr.runtime.context import RunContext
from asr.scoring.wer import Score

log = logging.getLogger(__name__)

POOLED = "cross_validation"
"""The name of the set that holds every fold's hypotheses."""
REMEMBERED_DATASETS = 16


def _owner(utterance: Utterance) -> str:
    """What is held out as a whole. Copies and stereo twins go with their source."""
    original = utterance.source or utterance
    return original.speaker or original.recording or original.id


def check_folds(config: Config, inputs: Inputs) -> list[str]:
    """Warnings. Raises AsrError if the training set cannot be split as asked."""
    if config.cross_validate is None:
        return []
    if POOLED in inputs.tests:
        raise AsrError(f"corpus.test: '{POOLED}' names the pooled folds; give this test set another name")
    if (count := len(set(map(_owner, inputs.train.utterances)))) < config.cross_validate:
        remedy = f"use at most {count} folds" if count > 1 else "remove it and give a test set"
        raise AsrError(f"cross_validate: the training set has {count} speaker{'s' * (count > 1)}; {remedy}")
    if any(u.speaker is None for u in inputs.train.utterances):
        return ["train: speakers are unknown, so one may be in several folds, which flatters the WER"]
    return []


def folds(inputs: Inputs, count: int) -> list[Inputs]:
    """Speakers are dealt out in order of name. A fold is tested on its original speech."""
    utterances = inputs.train.utterances
    place = {owner: number % count for number, owner in enumerate(sorted(set(map(_owner, utterances))))}

    def fold(number: int) -> Inputs:
        rest = [u for u in utterances if place[_owner(u)] != number]
        held = [u for u in utterances if place[_owner(u)] == number and u.source is None]
        train = replace(inputs.train, utterances=rest)
        return replace(inputs, train=train, tests={POOLED: SpeechSet(SetConfig(), held, [])})

    return [fold(number) for number in range(count)]


def cross_validate(config: Config, inputs: Inputs, context: RunContext, need_model: bool = True) -> RunResult:
    """`evaluate`, with the pooled folds as one more set if the config asks for them.

    With no test set and no `need_model`, only the folds are trained, and the system is the first fold's.
    """
    if config.cross_validate is None:
        return _evaluate(config, inputs, context)
    whole = _evaluate(config, inputs, context) if need_model or inputs.tests else None
    parts, projections, skipped, seconds = [], [], list[Skipped](), Counter[str]()
    for number, fold in enumerate(
        folds(inputs if config.tunes else replace(inputs, dev=None), config.cross_validate)
    ):
        log.info("fold %d of %d", number + 1, config.cross_validate)
        run = _evaluate(config, fold, context)
        whole = whole or replace(
            run, sets={}, skipped={"train": run.skipped["train"]}, timings=(), notes=run.system.notes
        )
        parts.append(run.sets[POOLED])
        projections += run.projections
        skipped += run.skipped[POOLED]
        for step, taken in run.timings:
            seconds[f"folds: {step.removesuffix(f' {POOLED}')}"] += taken  # type: ignore[assignment]
    assert whole is not None
    pooled, notes = _pooled(parts, inputs), whole.notes
    if whole.system.text.unit == "phone":
        notes += tuple(phone_error_notes(whole.system.model, pooled.score.confusions(), POOLED))
    return replace(
        whole,
        sets=whole.sets | {POOLED: pooled},
        notes=notes,
        fold_projections=tuple(projections),
        skipped=whole.skipped | {POOLED: skipped},
        timings=(*whole.timings, *seconds.items()),
    )


def _evaluate(config: Config, inputs: Inputs, context: RunContext) -> RunResult:
    """Marks a test set that shares audio with dev as tuned on, and lists utterances without text."""
    # Folds and variants would otherwise fill the scratch folder with their columns.
    for oldest in list(context.memories)[:-REMEMBERED_DATASETS]:
        del context.memories[oldest]
    run = evaluate(config, inputs, context)
    tuned = [name for name, speech in inputs.tests.items() if config.tunes and inputs.shared_with_dev(speech)]
    return replace(
        run,
        sets=run.sets | {name: replace(run.sets[name], tuned_on=True) for name in tuned},
        skipped={name: run.skipped[name] + _untranscribed(speech) for name, speech in inputs.sets.items()},
    )


def _untranscribed(speech: SpeechSet) -> list[Skipped]:
    faults = {True: "it has no transcript, so it is left out", False: "its transcript is empty"}
    return [Skipped(u.id, f"{u.origin}: {faults[u.words is None]}") for u in speech.untranscribed]


def _pooled(parts: Sequence[SetResult], inputs: Inputs) -> SetResult:
    def joined(mappings: Sequence[Mapping]) -> dict:
        return dict(sorted(item for mapping in mappings for item in mapping.items()))

    def scored(scores: Sequence[Score]) -> Score:
        return inputs.language.score(
            joined([s.references for s in scores]),
            joined([s.hypotheses for s in scores]),
            joined([s.speakers for s in scores]),
        )

    counted = [part.phone_outcomes for part in parts if part.phone_outcomes is not None]
    return SetResult(
        sorted((u for part in parts for u in part.utterances), key=lambda u: u.id),
        joined([part.hypotheses for part in parts]),
        scored([part.score for part in parts]),
        {name: scored([part.earlier[name] for part in parts]) for name in parts[0].earlier},
        phone_outcomes=joined(counted) if counted else None,
        rejected=joined([part.rejected for part in parts]),
    )
