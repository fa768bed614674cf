"""`run`, `check`, `ablate` and `classify`: from a config to results and their files."""

import logging
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path

from asr.config.layers import Overrides, Source
from asr.config.schema import Config, load_config
from asr.config.variants import expand
from asr.errors import AsrError
from asr.experiment.ablation import outcomes, summarise
from asr.experiment.preparation import Job, prepare, prepare_variants
from asr.experiment.repeats import run_repeats
from asr.experiment.results import AblationResult, RunResult
from asr.phones.comparison import Comparison
from asr.report import outputs
from asr.report.guess_file import write_guesses
from asr.runtime.context import RunContext, open_context
from asr.runtime.reservation import reserved
from asr.system.stage import Stage

log = logging.getLogger(__name__)

Folder = str | PathLike[str] | None


def check(config: Source | Config, overrides: Overrides = (), *, allow_commands: bool = False) -> Job:
    """The config, what it names, and warnings. One AsrError lists every problem, in variants too."""
    with open_context(allow_commands=allow_commands) as context:
        job = prepare(load_config(config, overrides), context, cut=False)
        if job.config.ablate and (
            errors := prepare_variants(expand(config, overrides, ())[1], context, cut=False)[1]
        ):
            raise AsrError(*(f"variant '{name}': {error}" for name, error in errors.items()))
    return job


def run(
    config: Source | Config,
    out: Folder = None,
    overrides: Overrides = (),
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> RunResult:
    """Train, decode and score. `config` is a path, a bundled name or a mapping. Files go to `out`."""
    resolved = load_config(config, overrides)
    with reserved(out), _open(jobs, cache, scheduler, allow_commands) as context:
        _, inputs, warnings = job = prepare(resolved, context)
        if out is not None:
            outputs.claim_run(Path(out), resolved, inputs)
            write_guesses(inputs.guesses, Path(out))
        for warning in warnings:
            log.warning("%s", warning)
        result = run_repeats(job, context)
        if out is not None:
            outputs.write_run(result, Path(out))
    return result


def ablate(
    config: Source | Config,
    out: Folder = None,
    overrides: Overrides = (),
    *,
    only: Sequence[str] = (),
    sdi: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> AblationResult:
    """Run the variants in the config's `ablate` section, or `only` some. One that fails stops no other.

    `sdi` adds substitutions, deletions and insertions to the Markdown and LaTeX tables.
    """
    base, variants = expand(config, overrides, [only] if isinstance(only, str) else only)
    folders, runs = outputs.variant_folders([variant.name for variant in variants]), {}
    with reserved(out), _open(jobs, cache, scheduler, allow_commands) as context:
        ready, errors = prepare_variants(variants, context)
        if not ready:
            raise AsrError(*dict.fromkeys(line for error in errors.values() for line in error.splitlines()))
        if out is not None:
            outputs.claim_ablation(Path(out))
            for name, (resolved, inputs, _) in ready.items():
                outputs.claim_run(Path(out, folders[name]), resolved, inputs)
                write_guesses(inputs.guesses, Path(out, folders[name]))
        warnings = list(dict.fromkeys(warning for job in ready.values() for warning in job.warnings))
        for warning in [*warnings, *(f"{name} cannot run: {error}" for name, error in errors.items())]:
            log.warning("%s", warning)
        for name, outcome in zip(ready, outcomes(ready, context), strict=True):
            if isinstance(outcome, str):
                errors[name] = outcome
                log.warning("%s failed: %s", name, outcome)
                continue
            runs[name] = outcome
            if out is not None:
                outputs.write_variant(outcome, Path(out, folders[name]))
        result = summarise(base, variants, folders, runs, errors, warnings)
        if out is not None:
            outputs.write_ablation(result, Path(out), sdi)
    return result


def classify(
    config: Source | Config,
    out: Folder = None,
    overrides: Overrides = (),
    *,
    jobs: int | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> Comparison:
    """Train and score the tree, flat and greedy phone classifiers. Files go to `out` if it is given."""
    from asr.experiment.classification import classify_options, classify_synthetic
    from asr.experiment.classification_speech import classify_speech

    options = classify_options(config, overrides)
    with reserved(out), open_context(jobs, cache, allow_commands=allow_commands) as context:
        if out is not None:
            outputs.claim_classification(Path(out))
        if options.synthetic:
            result = classify_synthetic(options.synthetic, options)
        else:
            result = classify_speech(load_config(config, overrides), options, context)
        if out is not None:
            outputs.write_classification(result, options, Path(out))
    return result


def _open(
    jobs: int | None, cache: bool, scheduler: str | None, allow_commands: bool
) -> AbstractContextManager[RunContext]:
    for value in vars(sys.modules["__main__"]).values() if scheduler else ():
        if isinstance(value, type) and issubclass(value, Stage) and value.__module__ == "__main__":
            raise AsrError(f"workers cannot load {value.__name__}; move it to a file under `plugins`")
    return open_context(jobs, cache, scheduler, allow_commands)
