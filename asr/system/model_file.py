"""The .asr file, which holds one system."""

import zipfile
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import xxhash

from asr.errors import AsrError, at
from asr.runtime.archive import DAMAGED, read_archive, write_archive
from asr.runtime.files import replacing
from asr.system.codec import CODEC
from asr.system.migration import migrate
from asr.system.system import System
from asr.system.validation import check_system

FORMAT, VERSION = "gmm-asr model", 3
_SEAL = "checksum.txt"


def save_system(system: System, path: str | PathLike[str]) -> None:
    with replacing(Path(path)) as temporary:
        stored = replace(system, speakers={}, unaligned=(), notes=(), projection=None)
        write_archive(temporary, stored, CODEC, {"format": FORMAT, "version": VERSION})
        with zipfile.ZipFile(temporary, "a") as file:
            file.writestr(zipfile.ZipInfo(_SEAL), _checksum(file))


def load_system(path: str | PathLike[str]) -> System:
    """Nothing is built from a file whose checksum fails, and what is built is checked before use."""
    try:
        system = read_archive(Path(path), CODEC, _check_and_migrate)
        check_system(system)
    except AsrError as error:
        raise AsrError(*(at(path, None, _with_remedy(problem)) for problem in error.problems)) from None
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be read ({error.strerror}); check the path")) from None
    except DAMAGED as error:
        problem = f"is not a whole model file ({str(error).splitlines()[0] if str(error) else 'cut short'})"
        raise AsrError(at(path, None, f"{problem}; copy or train it again")) from None
    return system


def _check_and_migrate(header: Any, file: zipfile.ZipFile) -> None:
    if header["format"] != FORMAT:
        raise ValueError("it is another kind of file")
    if header["version"] > VERSION:
        raise AsrError(f"its format version is {header['version']}, newer than {VERSION}; upgrade gmm-asr")
    if _SEAL not in file.namelist() or file.read(_SEAL).decode() != _checksum(file):
        raise ValueError("it was altered after it was saved")
    migrate(header["value"]["System"], header["version"])


def _checksum(file: zipfile.ZipFile) -> str:
    """Of every member's name and content. Unlike the CRCs, it is not renewed by zipping the files again."""
    state = xxhash.xxh3_128()
    for name in sorted(set(file.namelist()) - {_SEAL}):
        state.update(f"{name}:{file.getinfo(name).file_size}:".encode())
        with file.open(name) as member:
            while block := member.read(1 << 20):
                state.update(block)
    return state.hexdigest()


def _with_remedy(problem: str) -> str:
    if not problem.startswith("there is no "):
        return problem
    return f"{problem.partition(';')[0]}; if it is your own, pass --plugin FILE, or else upgrade gmm-asr"
