"""Refusing an --out whose suffix promises a format that the command does not write."""

from collections.abc import Collection
from pathlib import Path

from asr.errors import AsrError, at

_FORMATS = """
    txt ctm json jsonl csv tsv xml yaml yml toml html htm md tex rtf pdf doc docx odt xls xlsx ods parquet db
    srt vtt ass ssa sub sbv ttml lrc eaf textgrid trs cha exb stm trn rttm mlf slf
    arpa fst bin binary dmp klm trie carpa jsgf gram asr mdl onnx pt pth pkl pickle safetensors
    ark scp npz npy htk mfc mat h5 hdf5 arff gz bz2 xz zst zip tar tgz 7z
    wav flac mp3 ogg opus m4a mp4 mov mkv webm png jpg svg py
"""
FORMAT_SUFFIXES = frozenset(f".{name}" for name in _FORMATS.split())
"""Any other ending, as in `hyp.dev` or `run.2`, is only part of a name."""


def check_suffix(out: Path, written: Collection[str] = (), *, or_folder: bool = False) -> None:
    """`written` are the suffixes of what the command writes. With `or_folder`, it can fill a folder."""
    suffix = out.suffix.lower()
    if out.is_dir() and not or_folder:
        raise AsrError(at(out, None, "is a folder; give --out a file name"))
    if suffix in FORMAT_SUFFIXES and suffix not in map(str.lower, written) and not out.is_dir():
        choices = [f"a {' or '.join(written)} file"] * bool(written) + ["a folder"] * or_folder
        raise AsrError(
            at(out, None, f"this command writes no {out.suffix} file; name {', or '.join(choices)}")
        )
