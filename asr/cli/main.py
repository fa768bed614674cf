"""The `asr` command. Each module beside this one is a command, and imports the library only when it runs."""

import atexit
import errno
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import typer

from asr.errors import AsrError

COMMANDS = sorted(
    {module.name for module in iter_modules([str(Path(__file__).parent)])} - {"main", "options"}
)

_INTERRUPTED = 130  # Typer's exit status after Ctrl-C

app = typer.Typer(
    help="Train, run and compare GMM/HMM speech recognisers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"asr.cli.{_name}"), _name))


def main() -> None:
    # Imports make many lasting objects. Scanning them often, and again at exit, is much of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:  # Windows' code pages lack most scripts
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="asr")
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            print("Interrupted. Finished work is in the cache, so a new run resumes.", file=sys.stderr)
        raise
    except AsrError as error:
        print(*(f"error: {problem}" for problem in error.problems), sep="\n", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            place = error.filename or "the cache or the output folder"
            remedy = "free some space (`asr cache` shows what the cache takes) and run again, which resumes"
        else:
            place, remedy = error.filename or "a file", "check the path and its permissions"
        print(f"error: {place}: {error.strerror or error}; {remedy}", file=sys.stderr)
        sys.exit(2)
