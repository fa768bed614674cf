"""`asr stages`."""

from typing import Annotated

import typer


def stages(
    name: Annotated[str | None, typer.Argument(help="A stage to show the options of.")] = None,
) -> None:
    """List the stages, or show one's options and defaults."""
    from asr.report.stages import describe_stage, list_stages

    print(describe_stage(name) if name else list_stages())
