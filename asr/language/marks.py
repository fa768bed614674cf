"""Tone and length marks, which change a letter's sound less than other accents do."""

import unicodedata
from collections.abc import Sequence

from asr.text import nfc

LENGTH_MARKS = frozenset("ːˑ:꞉")
TONE_MARKS = frozenset("\u0300\u0301\u0302\u0304\u0309\u030b\u030c\u030f\u1dc4\u1dc5\u1dc6\u1dc7")
"""Grave, acute, circumflex, macron, hook, double acute, caron, double grave, and the contour tones."""
_TONELESS = frozenset("bcdfghjkpqstvxzгкʒ")
"""These bear no tone, so č, ś and ѓ are letters of their own."""


def split_mark(phone: str) -> tuple[str, str]:
    """A phone without its tone and length marks, and those marks."""
    chars = unicodedata.normalize("NFD", phone)
    marks = LENGTH_MARKS if chars[:1].lower() in _TONELESS else LENGTH_MARKS | TONE_MARKS
    base = chars[:1] + "".join(char for char in chars[1:] if char not in marks)
    mark = "".join(char for char in chars[1:] if char in marks)
    return (nfc(base), mark) if mark and nfc(base + mark) == phone else (phone, "")


def bases_and_marks(phones: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The distinct phones without their marks, and the distinct marks, of which the first is none."""
    parts = list(map(split_mark, phones))
    return tuple(sorted({base for base, _ in parts})), tuple(sorted({"", *(mark for _, mark in parts)}))
