"""Plain text with no utterance ids, whose lines pair up in order."""

import re
from pathlib import Path

from asr.errors import AsrError, at
from asr.scoring.markup import plain_words
from asr.scoring.transcripts import Lines
from asr.text import read_lines

_ID = re.compile(r"[\d_/\\]|\.(?:wav|flac|mp3)$")
_TOO_MANY_FOR_CHANCE = 10


def starts_with_ids(lines: Lines) -> bool:
    """Whether most lines start with a field that has a digit, `_` or `/`, or that a tab ends."""
    rows = [line.split(maxsplit=1) for _, line in lines]
    if all(len(row) == 1 and not row[0].isascii() for row in rows):  # sentences of an unspaced script
        return False
    marked = (
        _ID.search(row[0]) or line.startswith(f"{row[0]}\t")
        for row, (_, line) in zip(rows, lines, strict=True)
    )
    return 2 * sum(map(bool, marked)) > len(rows)


def first_words_are_ids(ref: Lines, hyp: Lines) -> bool | None:
    """Whether first fields that look like words, such as `alice`, are ids. None if they could be either."""
    ours, theirs = ([line.split(maxsplit=1)[0] for _, line in lines] for lines in (ref, hyp))
    shared = set(ours) & set(theirs)
    if len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs):
        return False
    if len(shared) < min(len(ours), len(theirs)):
        return len(ours) != len(theirs) and 2 * len(shared) > len(theirs)
    return True if ours != theirs or len(ours) >= _TOO_MANY_FOR_CHANCE else None


def read_parallel(ref: Path, hyps: list[Path]) -> list[dict[str, tuple[str, ...]]]:
    """Each file's words under the reference's line numbers. A blank line is an utterance with no words.

    Where that gives the files different lengths, their blank lines are passed over.
    """
    files = [[(number, line.strip()) for number, line in read_lines(path)] for path in (ref, *hyps)]
    filled = [[(number, line) for number, line in lines if line] for lines in files]
    last = max((lines[-1][0] for lines in filled if lines), default=0)
    if all(len(lines) >= last for lines in files):
        filled = [lines[:last] for lines in files]
    for path, lines in zip(hyps, filled[1:], strict=True):
        if len(lines) != len(filled[0]):
            problem = (
                f"{len(lines)} lines of text for the reference's {len(filled[0])}, and no ids to pair them"
            )
            remedy = (
                "leave a blank line for an empty hypothesis, or start each line with its id and give --ids"
            )
            raise AsrError(at(path, None, f"{problem}; {remedy}"))
    ids = [f"line-{number}" for number, _ in filled[0]]
    return [{id: plain_words(line) for id, (_, line) in zip(ids, lines, strict=True)} for lines in filled]
