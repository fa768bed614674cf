"""`run` and `check`: an experiment from its config."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from asr.config.layers import Overrides, Source
from asr.config.schema import Config, load_config
from asr.config.variants import expand
from asr.errors import AsrError
from asr.experiment.cross_validation import cross_validate
from asr.experiment.preparation import Job, prepare, prepare_variants
from asr.experiment.results import RunResult
from asr.report.outputs import claim_run, write_run
from asr.runtime.context import open_context

log = logging.getLogger(__name__)


def check(config: Source | Config, overrides: Overrides = (), *, allow_commands: bool = False) -> Job:
    """The config, what it names, and warnings. One AsrError lists every problem, in variants too."""
    job = prepare(load_config(config, overrides), allow_commands)
    if job.config.ablate:
        _, errors = prepare_variants(expand(config, overrides, ())[1], allow_commands)
        if errors:
            raise AsrError(*(f"variant '{name}': {error}" for name, error in errors.items()))
    return job


def run(
    config: Source | Config,
    out: str | PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> RunResult:
    """Train, decode and score. `config` is a path, a bundled name or a mapping. Files go to `out`."""
    resolved, inputs, warnings = prepare(load_config(config, overrides), allow_commands)
    if out is not None:
        claim_run(Path(out), resolved, inputs)
    for warning in warnings:
        log.warning("%s", warning)
    with open_context(jobs, cache, scheduler) as context:
        result = replace(cross_validate(resolved, inputs, context), warnings=warnings)
    if out is not None:
        write_run(result, Path(out))
    return result
