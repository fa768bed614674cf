"""`asr classify`."""

from asr.cli.options import AllowCommands, ConfigName, Jobs, NoCache, Out, Sets, out_folder


def classify(
    config: ConfigName,
    out: Out = None,
    sets: Sets = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    allow_commands: AllowCommands = False,
) -> None:
    """Compare the hierarchical phone classifier with flat and greedy ones."""
    from asr import api
    from asr.report.terminal import print_tables
    from asr.runtime import progress

    folder = out_folder(out, config)
    with progress.shown():
        result = api.classify(
            config, folder, sets or (), jobs=jobs, cache=not no_cache, allow_commands=allow_commands
        )
    print_tables([result.summary()])
    print(f"{result.labels} Results are in {folder}")
