"""Character errors."""

from collections.abc import Sequence

import regex

from asr.language.vocabulary import UNSPACED
from asr.scoring.pieces import distance, rejoined

_UNSPACED = rf"(?:{UNSPACED.pattern}|\u30fc)"  # the kana length mark belongs to no one script
_OPTIONAL_SPACE = regex.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})")


def character_errors(pieces: Sequence[tuple[str, str]], verbatim: bool) -> tuple[int, int]:
    """The errors in an utterance, given as consecutive (reference, hypothesis) pieces, and its characters.

    The space between words is a character. Unless `verbatim`, it is none beside a script that uses no spaces.
    """
    if len(pieces) == 1:
        ref, hyp = _compared(pieces[0][0], verbatim), _compared(pieces[0][1], verbatim)
        return distance(ref, hyp), len(ref)
    parts = [(_compared(ref, verbatim), _compared(hyp, verbatim)) for ref, hyp in pieces]
    for k in range(1, len(parts)):
        if " " in _compared(f"{parts[k - 1][0][-1]} {parts[k][0][0]}", verbatim):
            parts[k] = f" {parts[k][0]}", f" {parts[k][1]}"
    return sum(distance(*part) for part in rejoined(parts)), sum(len(ref) for ref, _ in parts)


def _compared(text: str, verbatim: bool) -> str:
    return text if verbatim or text.isascii() else _OPTIONAL_SPACE.sub("", text)
