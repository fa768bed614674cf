"""`asr stages`."""

from typing import Annotated

import typer

from asr.cli.options import Plugins


def stages(
    name: Annotated[str | None, typer.Argument(help="A stage to show the options of.")] = None,
    plugins: Plugins = None,
) -> None:
    """List the stages, or show one's options and defaults."""
    from asr.report.stages import describe_stage, list_stages
    from asr.system.registry import load_plugin

    for plugin in plugins or ():
        load_plugin(plugin)
    print(describe_stage(name) if name else list_stages())
