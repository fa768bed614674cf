"""Reading the text that an n-gram model is estimated from."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from asr.errors import AsrError, at
from asr.text import read_lines

_SAMPLE_LINES = 2000
_TRAILING_ID = re.compile(r"\(\S+\)")


def text_file(path: Path) -> Path:
    """The file itself, or the transcripts of a Kaldi data directory."""
    return path / "text" if path.is_dir() else path


def read_sentences(path: Path, *, ids: bool | None = None) -> Iterator[list[str]]:
    """The words of each line, without utterance ids.

    With `ids` left open, the `text` of a Kaldi data directory starts its lines with ids, and a file whose
    lines all end in `(id)` loses those. Any other file that seems to have ids is refused.
    """
    file = text_file(path)
    lines = (words for _, line in read_lines(file) if (words := line.split()))
    sample = list(islice(lines, _SAMPLE_LINES))
    if not sample:
        raise AsrError(at(file, None, "there is no text; write one sentence a line"))
    in_data_directory = file.name == "text" and any(
        file.with_name(n).exists() for n in ("wav.scp", "utt2spk")
    )
    if ids or (ids is None and (path.is_dir() or in_data_directory)):
        keep = slice(1, None)
    elif ids is None and all(_TRAILING_ID.fullmatch(words[-1]) for words in sample):
        keep = slice(None, -1)
    elif ids is None and _start_with_ids(sample):
        problem = f"the lines seem to start with utterance ids, such as '{sample[0][0]}'"
        remedy = "make the model with `asr lm`, and give --ids to drop them or --no-ids if they are words"
        raise AsrError(at(file, None, f"{problem}; {remedy}"))
    else:
        keep = slice(None)
    return (words[keep] for words in chain(sample, lines) if words[keep])


def _start_with_ids(lines: list[list[str]]) -> bool:
    """Ids never occur inside sentences and hardly repeat. In a short text they must also look like ids."""
    inner = {word for words in lines for word in words[1:]}
    firsts = {words[0] for words in lines} - inner
    coded = sum(bool(re.search(r"[\d_]", word)) for word in firsts)
    if coded > len(lines) / 2:
        return bool(inner)
    mostly_sentences = sum(len(words) > 1 for words in lines) > len(lines) / 2
    return len(lines) >= 20 and len(firsts) >= 0.95 * len(lines) and mostly_sentences
