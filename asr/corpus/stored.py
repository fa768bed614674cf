"""Precomputed features in Kaldi archives, HTK files and numpy files."""

import re
import struct
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from asr.arrays import Array
from asr.corpus.utterance import StoredFeatures
from asr.errors import AsrError, at

_HTK_HEADER = struct.Struct(">iihH")
"""Frames, period in 100 ns, bytes in a frame, kind."""
_USER, _COMPRESSED, _CHECKSUMMED = 9, 0o2000, 0o10000
_RANGED = re.compile(r"(.*)\[([\d:,]+)\]")
_DAMAGED = (
    *(AssertionError, ValueError, TypeError, LookupError, EOFError, OverflowError, MemoryError),
    *(RuntimeError, SyntaxError, TokenError, struct.error, zipfile.BadZipFile, zlib.error),
)


def read_features(source: StoredFeatures) -> Array:
    """One utterance's features, (T, D) float32. A damaged or non-finite matrix raises AsrError."""
    path, place = source.path, f"{source.path}:{source.entry}".removesuffix(":")
    entry, ranges = match.groups() if (match := _RANGED.fullmatch(source.entry)) else (source.entry, "")
    try:
        with path.open("rb") as file:
            if path.suffix == ".npz":
                frames = np.load(file)[entry]
            elif path.suffix == ".npy":
                frames = np.lib.format.read_array(file)
            elif entry:
                frames = _read_kaldi(file, int(entry))
            else:
                frames = _read_lone(file, path)
        with np.errstate(all="ignore"):
            frames = frames.astype(np.float32, order="C", casting="same_kind")
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be read ({error.strerror}); check the path")) from None
    except _DAMAGED:
        problem = "there is no whole Kaldi, HTK or numpy matrix here; write the features again"
        raise AsrError(at(place, None, problem)) from None
    if frames.ndim != 2 or not np.isfinite(frames).all():
        raise AsrError(at(place, None, "features must be a matrix of finite numbers; write them again"))
    return _within(frames, ranges, place) if ranges else frames


def _within(frames: Array, ranges: str, place: str) -> Array:
    """Kaldi's `rows` or `rows,columns`: each is `first:last`, both included, or `:`."""
    slices = []
    for size, slack, span in zip(frames.shape, (3, 0), ranges.split(","), strict=False):  # Kaldi's slack
        first, last = (0, size - 1) if span == ":" else map(int, span.split(":"))
        if not (first <= last < size + slack and first < size):
            raise AsrError(at(place, None, f"the range is not within the {frames.shape} matrix; correct it"))
        slices.append(slice(first, last + 1))
    return np.ascontiguousarray(frames[tuple(slices)])


def _read_lone(file: BinaryIO, path: Path) -> Array:
    """A file that is named with no offset: one Kaldi matrix, or HTK features."""
    head = file.read(256)
    if re.match(rb"\0B[FDC]M|\s*\[\s", head):
        return _read_kaldi(file, 0)
    if re.match(rb"[^\0\s]+ (\0B[FDC]M|\s*\[\s)", head):
        problem = "this is a Kaldi archive, so feats.scp must give `file:offset`"
        raise AsrError(
            at(path, None, f"{problem}; make both with `copy-feats ark:IN ark,scp:OUT.ark,feats.scp`")
        )
    return _read_htk(head + file.read())


def _read_kaldi(file: BinaryIO, offset: int) -> Array:
    """kaldiio's own loader is not used, since it would also unpickle."""
    from kaldiio import matio

    file.seek(offset)
    head = file.read(2)
    file.seek(offset)
    with np.errstate(all="ignore"):
        return matio.read_matrix_or_vector(file) if head == b"\0B" else matio.read_ascii_mat(file)


def _read_htk(content: bytes) -> Array:
    count, _, width, kind = _HTK_HEADER.unpack_from(content)
    body = content[_HTK_HEADER.size : -2 if kind & _CHECKSUMMED else None]
    if count < 0 or width < 1 or len(body) != count * width:
        raise ValueError
    if not kind & _COMPRESSED:
        return np.frombuffer(body, ">f4").reshape(count, width // 4)
    scale, shift = np.frombuffer(body[: 4 * width], ">f4").reshape(2, width // 2)  # they count as 4 frames
    with np.errstate(all="ignore"):
        return (np.frombuffer(body[4 * width :], ">i2").reshape(count - 4, width // 2) + shift) / scale


def write_htk(path: Path, frames: Array, hop_seconds: float) -> None:
    """Write (T, D) features as an HTK parameter file of kind USER."""
    if frames.shape[1] >= 1 << 13:
        raise AsrError("an HTK file holds at most 8,191 dimensions; choose another format")
    header = _HTK_HEADER.pack(len(frames), round(hop_seconds * 1e7), 4 * frames.shape[1], _USER)
    path.write_bytes(header + frames.astype(">f4").tobytes())
