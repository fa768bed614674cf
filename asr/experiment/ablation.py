"""`ablate`: the variants of a config, run side by side and compared."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from asr.config.layers import Overrides, Source
from asr.config.schema import Config
from asr.config.variants import as_text, expand
from asr.errors import AsrError
from asr.experiment.ablation_table import compared, grid_plots
from asr.experiment.cross_validation import cross_validate
from asr.experiment.preparation import Job, prepare_variants
from asr.experiment.results import AblationResult, RunResult, VariantResult
from asr.report.outputs import claim_ablation, claim_run, variant_folders, write_ablation, write_variant
from asr.runtime.cluster import Cluster
from asr.runtime.context import open_context
from asr.runtime.pool import Threads
from asr.runtime.progress import track
from asr.system.dataset import RunContext

log = logging.getLogger(__name__)


def ablate(
    config: Source | Config,
    out: str | PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    only: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> AblationResult:
    """Run the variants in the config's `ablate` section, or `only` some. One that fails stops no other."""
    base, variants = expand(config, overrides, [only] if isinstance(only, str) else only)
    ready, errors = prepare_variants(variants, allow_commands)
    if not ready:
        raise AsrError(*dict.fromkeys(line for error in errors.values() for line in error.splitlines()))
    folders = variant_folders([variant.name for variant in variants])
    if out is not None:
        claim_ablation(Path(out))
        for name, (resolved, inputs, _) in ready.items():
            claim_run(Path(out, folders[name]), resolved, inputs)
    warnings = list(dict.fromkeys(warning for _, _, found in ready.values() for warning in found))
    for warning in [*warnings, *(f"{name} cannot run: {error}" for name, error in errors.items())]:
        log.warning("%s", warning)

    runs: dict[str, RunResult] = {}
    with open_context(jobs, cache, scheduler) as context:
        for name, outcome in zip(ready, _outcomes(ready, context), strict=True):
            if isinstance(outcome, str):
                errors[name] = outcome
                log.warning("%s failed: %s", name, outcome)
                continue
            runs[name] = outcome
            if out is not None:
                write_variant(outcome, Path(out, folders[name]))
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
        result = replace(result, notes=grid_plots(variants, result.rows, result.metric))
        if out is not None:
            write_ablation(result, Path(out))
    return result


def _outcomes(ready: dict[str, Job], context: RunContext) -> Iterator[RunResult | str]:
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
        alone = partial(RunContext, Threads(), context.store, context.scratch)
        yield from track(pool.map(lambda job: _attempt(job, alone()), whole), "variants", len(whole))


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
