"""Training each config several times, with consecutive seeds, side by side."""

import logging
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from asr.config.schema import Config
from asr.experiment.cross_validation import cross_validate
from asr.experiment.preparation import Job
from asr.experiment.projection_notes import projection_notes
from asr.experiment.results import RunResult
from asr.experiment.set_confusions import confusion_notes
from asr.runtime.cluster import Cluster
from asr.runtime.context import RunContext
from asr.runtime.pool import Pool, Threads
from asr.runtime.progress import track
from asr.runtime.side_by_side import side_by_side

log = logging.getLogger(__name__)
R = TypeVar("R")


def run_repeats(job: Job, context: RunContext) -> RunResult:
    """One training, unless the config asks for more. Only the first is sure to train on all the speech."""

    def work(one: Job, own: RunContext) -> RunResult:
        return train_once(one, own, need_model=one.config.seed == job.config.seed)

    [runs] = repeated(work, [job], context)
    return joined(job.config, runs)


def train_once(job: Job, context: RunContext, need_model: bool) -> RunResult:
    run = cross_validate(job.config, job.inputs, context, need_model)
    changes = {name: speech.text_changes for name, speech in job.inputs.sets.items()}
    return replace(run, warnings=[*job.warnings, *run.warnings], text_changes=changes)


def joined(config: Config, runs: Sequence[RunResult]) -> RunResult:
    """The first run, holding the others, and with the notes that pool them all."""
    run = replace(runs[0], config=config, later=tuple(runs[1:]))
    return replace(run, notes=(*confusion_notes(run), *projection_notes(run.projections), *run.notes))


def repeated(
    work: Callable[[Job, RunContext], R], jobs: Sequence[Job], context: RunContext
) -> Iterator[list[R]]:
    """For each job in turn, the results of `work` on each of its seeds."""
    groups = [[_with_seed(job, k) for k in range(job.config.repeats or 1)] for job in jobs]
    trainings = [one for group in groups for one in group]
    with closing(_results(work, trainings, len(groups[0]), context)) as results:
        shown = track(results, "trainings", len(trainings)) if len(trainings) > 1 else results
        for group in groups:
            yield list(islice(shown, len(group)))


def _with_seed(job: Job, step: int) -> Job:
    return job._replace(config=job.config.model_copy(update={"seed": job.config.seed + step, "repeats": 1}))


def _results(
    work: Callable[[Job, RunContext], R], trainings: Sequence[Job], leading: int, context: RunContext
) -> Generator[R, None, None]:
    """Trainings with one seed run in turn, so that each finds the stages that the earlier ones made.

    On a cluster, those after the `leading` ones are a task each, if that keeps every thread busy.
    """
    pool, alike = context.pool, _one_table_of_stages(trainings)
    seeds = [job.config.seed for job in trainings]
    contexts = {seed: replace(context, seed=seed, memories={}) for seed in seeds}
    last = dict(zip(seeds, trainings, strict=True))

    def here(job: Job, workers: Pool = pool) -> R:
        own = replace(contexts[job.config.seed], pool=workers)
        result = work(job, own)
        if job is last[own.seed]:
            own.memories.clear()
        return result

    if isinstance(pool, Threads) and alike and (width := min(pool.jobs, len(contexts))) > 1:
        yield from side_by_side(here, trainings, seeds, width, Threads(max(2, math.ceil(pool.jobs / width))))
    elif isinstance(pool, Cluster) and alike and len(whole := trainings[leading:]) >= pool.jobs:
        yield from map(here, trainings[:leading])
        log.info("%d more trainings, each on one worker", len(whole))
        alone = replace(context, pool=Threads(), memories={})
        yield from pool.map(lambda job: work(job, replace(alone, seed=job.config.seed, memories={})), whole)
    else:
        yield from map(here, trainings)


def _one_table_of_stages(jobs: Sequence[Job]) -> bool:
    """Whether no name stands for two stages, as it may when variants have plug-ins of their own."""
    configs = [job.config for job in jobs]
    kinds = {type(stage) for c in configs for stage in (*c.frontend, *c.train, *c.adapt)}
    return len({c.plugins for c in configs}) == 1 and len({(k.slot, k.name) for k in kinds}) == len(kinds)
