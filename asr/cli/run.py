"""`asr run`."""

from asr.cli.options import AllowCommands, ConfigName, Jobs, NoCache, Out, Scheduler, Sets, out_folder


def run(
    config: ConfigName,
    out: Out = None,
    sets: Sets = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    allow_commands: AllowCommands = False,
) -> None:
    """Train a recogniser, decode the test sets and score them."""
    from asr import api
    from asr.report.terminal import print_run
    from asr.runtime import progress

    folder = out_folder(out, config)
    with progress.shown():
        result = api.run(
            config,
            folder,
            sets or (),
            jobs=jobs,
            scheduler=scheduler,
            cache=not no_cache,
            allow_commands=allow_commands,
        )
    print_run(result, folder)
