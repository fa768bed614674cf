"""The variants of a config, run side by side and compared."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from asr.config.schema import Config
from asr.config.variants import Variant, as_text
from asr.errors import AsrError
from asr.experiment.ablation_phones import with_phone_tables
from asr.experiment.ablation_table import compared, grid_plots
from asr.experiment.preparation import Job
from asr.experiment.repeats import joined, repeated, train_once
from asr.experiment.results import AblationResult, RunResult, VariantResult
from asr.runtime.context import RunContext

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
    return with_phone_tables(replace(result, notes=grid_plots(variants, result.rows, result.metric)))


def outcomes(ready: dict[str, Job], context: RunContext) -> Iterator[RunResult | str]:
    """Each variant's run with its repeats, or what went wrong with one of them."""
    results = repeated(_attempt, list(ready.values()), context)
    for number, ((name, job), attempts) in enumerate(zip(ready.items(), results, strict=True), 1):
        log.info("variant %d of %d is done: %s", number, len(ready), name)
        runs = [run for run in attempts if isinstance(run, RunResult)]
        yield next((error for error in attempts if isinstance(error, str)), None) or joined(job.config, runs)


def _attempt(job: Job, context: RunContext) -> RunResult | str:
    """The result, or what went wrong."""
    if job.config.phone_confusions is None:
        job = job._replace(config=job.config.model_copy(update={"phone_confusions": True}))
    try:
        return train_once(job, context, need_model=False)
    except AsrError as error:
        return str(error)
    except OSError:  # a full disk would fail every variant
        raise
    except Exception as error:
        log.debug("the variant failed", exc_info=True)
        return f"{type(error).__name__}: {error} (`asr run` on this variant shows where)"
