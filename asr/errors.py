"""The exception for mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class AsrError(Exception):
    """Bad input. Each problem names its file and line where it has one, and the remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


def at(path: str | PathLike[str], line: int | None, message: str) -> str:
    """A problem with its place in front: `path:line: message`."""
    return f"{path}: {message}" if line is None else f"{path}:{line}: {message}"


def suggest(name: str, valid: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest valid one, or else all of them."""
    names = sorted(valid)
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from: {', '.join(names)}" if names else "there are none to choose from"


def some(items: Iterable[str], most: int = 10) -> str:
    """The first few, and how many more there are."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
