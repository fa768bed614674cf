"""The .asr file, which holds one system."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from asr.errors import AsrError, at
from asr.system.archive import DAMAGED, read_archive, write_archive
from asr.system.system import System

FORMAT, VERSION = "gmm-asr model", 1


def save_system(system: System, path: str | PathLike[str]) -> None:
    write_archive(Path(path), replace(system, voices={}, notes=()), {"format": FORMAT, "version": VERSION})


def load_system(path: str | PathLike[str]) -> System:
    def check(header: dict[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        if header["version"] > VERSION:
            raise AsrError(
                f"its format version is {header['version']}, newer than {VERSION}; upgrade gmm-asr"
            )

    try:
        system: System = read_archive(Path(path), check)
        if system.lm is not None:
            system.lm.validate()
        system.model.gmm.packed  # noqa: B018  (checks the values)
    except AsrError as error:
        raise AsrError(*(at(path, None, problem) for problem in error.problems)) from None
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be read ({error.strerror}); check the path")) from None
    except DAMAGED as error:
        raise AsrError(
            at(path, None, f"is not a whole model file ({error}); copy or train it again")
        ) from None
    return system
