"""`asr ablate`."""

from typing import Annotated

import typer

from asr.cli.options import AllowCommands, ConfigName, Jobs, NoCache, Out, Scheduler, Sets, out_folder

Only = Annotated[
    list[str] | None,
    typer.Option(metavar="VARIANT", help="Run just this variant and its baseline. Repeatable."),
]
Sdi = Annotated[
    bool, typer.Option("--sdi", help="Add substitutions, deletions and insertions to ablation.md and .tex.")
]


def ablate(
    config: ConfigName,
    out: Out = None,
    sets: Sets = None,
    only: Only = None,
    sdi: Sdi = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    allow_commands: AllowCommands = False,
) -> None:
    """Run a config's variants and compare them. The exit status is 1 if some failed."""
    from asr import api
    from asr.report.terminal import print_ablation
    from asr.runtime import progress

    folder = out_folder(out, config)
    with progress.shown():
        result = api.ablate(
            config,
            folder,
            sets or (),
            only=only or (),
            sdi=sdi,
            jobs=jobs,
            scheduler=scheduler,
            cache=not no_cache,
            allow_commands=allow_commands,
        )
    print_ablation(result, folder)
    if result.failed:
        raise typer.Exit(1)
