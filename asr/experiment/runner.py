"""`run` and `check`: an experiment from its config."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from asr.experiment.audit import audit
from asr.experiment.config import Config, load_config
from asr.experiment.cross_validation import check_folds, cross_validate
from asr.experiment.inputs import Inputs, read_inputs
from asr.experiment.layers import Overrides, Source
from asr.experiment.outputs import claim_run, write_run
from asr.experiment.results import RunResult
from asr.experiment.workshop import open_workshop

log = logging.getLogger(__name__)


def check(
    config: Source | Config, overrides: Overrides = (), *, allow_commands: bool = False
) -> tuple[Config, Inputs, list[str]]:
    """The config, what it names, and warnings. Raises an AsrError that lists every problem."""
    resolved = load_config(config, overrides)
    inputs = read_inputs(resolved, allow_commands)
    if resolved.corpus.test and not any(resolved.corpus.test.values()):
        inputs = replace(inputs, tests={})
    return resolved, inputs, audit(inputs) + check_folds(resolved, inputs)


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
    """Train, decode and score. `config` is a path, a bundled name or a mapping; files go to `out` if given."""
    resolved, inputs, warnings = check(config, overrides, allow_commands=allow_commands)
    if out is not None:
        claim_run(Path(out), resolved, inputs)
    for warning in warnings:
        log.warning("%s", warning)
    with open_workshop(jobs, cache, scheduler) as workshop:
        result = replace(cross_validate(resolved, inputs, workshop), warnings=warnings)
    if out is not None:
        write_run(result, Path(out))
    return result
