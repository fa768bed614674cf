"""The variants of a config, run side by side and compared."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from asr.config.schema import Config
from asr.config.variants import Variant, as_text
from asr.errors import AsrError
from asr.experiment.ablation_table import compared, grid_plots
from asr.experiment.cross_validation import cross_validate
from asr.experiment.preparation import Job
from asr.experiment.results import AblationResult, RunResult, VariantResult
from asr.runtime.cluster import Cluster
from asr.runtime.context import RunContext
from asr.runtime.pool import Threads
from asr.runtime.progress import track

log = logging.getLogger(__name__)


def summarise(
    base: Config,
    variants: Sequence[Variant],
    folders: Mapping[str, str],
    runs: Mapping[str, RunResult],
    errors: Mapping[str, str],
    warnings: list[str],
) -> AblationResult:
    """The variants' runs, or else their errors, compared with their baselines."""
    results = {
        v.name: VariantResult(
            v.name,
            folders[v.name],
            {str(key): as_text(value) for key, value in v.changes.items()},
            runs.get(v.name),
            errors.get(v.name, ""),
        )
        for v in variants
    }
    result = AblationResult(base, results, compared(variants, runs), (), warnings)
    return replace(result, notes=grid_plots(variants, result.rows, result.metric))


def outcomes(ready: dict[str, Job], context: RunContext) -> Iterator[RunResult | str]:
    """One variant at a time, its shards in parallel, so that each finds all that the earlier ones made.

    On a cluster, when there are enough to keep every thread busy, those after the first are each one task.
    """
    pool, jobs = context.pool, list(ready.values())
    alike = len({config.plugins for config, _, _ in jobs}) == 1  # a worker has one table of stages
    whole = jobs[1:] if isinstance(pool, Cluster) and alike and len(jobs) > pool.jobs else []
    for number, name in enumerate(list(ready)[: len(jobs) - len(whole)], 1):
        log.info("variant %d of %d: %s", number, len(jobs), name)
        yield _attempt(ready[name], context)
    if whole:
        log.info("%d more variants, each on one worker", len(whole))
        alone = replace(context, pool=Threads(), memories={})
        yield from track(
            pool.map(lambda job: _attempt(job, replace(alone, memories={})), whole), "variants", len(whole)
        )


def _attempt(job: Job, context: RunContext) -> RunResult | str:
    """The result, or what went wrong."""
    config, inputs, warnings = job
    try:
        return replace(cross_validate(config, inputs, context, need_model=False), warnings=warnings)
    except AsrError as error:
        return str(error)
    except OSError:  # a full disk would fail every variant
        raise
    except Exception as error:
        log.debug("the variant failed", exc_info=True)
        return f"{type(error).__name__}: {error} (`asr run` on this variant shows where)"
