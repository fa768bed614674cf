"""Writing transcripts."""

from collections.abc import Iterable, Mapping
from pathlib import Path


def write_kaldi_text(path: Path, transcripts: Mapping[str, Iterable[str]]) -> None:
    """One `id word word ...` line per utterance, sorted by id."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (" ".join([key, *transcripts[key]]) + "\n" for key in sorted(transcripts))
    path.write_text("".join(lines), encoding="utf-8", newline="\n")
