"""`asr cache`."""

from enum import StrEnum
from typing import Annotated

import typer


class Action(StrEnum):
    show = "show"
    clear = "clear"


def cache(
    action: Annotated[Action, typer.Argument(help="Clearing is safe while a run is going.")] = Action.show,
    clear: Annotated[bool, typer.Option("--clear", help="The same as `asr cache clear`.")] = False,
) -> None:
    """Show the cache's folder, size and limit, or clear it."""
    from asr.runtime import cache

    if clear or action is Action.clear:
        files, size = cache.clear()
        print(f"Removed {files} results, {size / 1e6:.1f} MB")
    print(cache.cache_folder())
    for name, (files, size) in cache.usage().items():
        print(f"  {name:8}{size / 1e6:10.1f} MB in {files} files")
    limit = cache.size_limit() / 1e9
    print(f"Results are kept under {limit:g} GB, least recently used out first. ASR_CACHE_GB sets the limit.")
