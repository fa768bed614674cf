"""Praat's TextGrid text files, long and short.

As in Praat, only the free-standing numbers, strings and flags count, so one parser serves both forms.
praatio is not used here: it passes a truncated file, and drops the last interval of some whole ones.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from asr.corpus.annotations.tiers import Entry, Tier, file_bytes, file_text, filled
from asr.errors import AsrError, at

_TOKEN = re.compile(r'"[^"]*(?:""[^"]*)*"|!.*|(?<![^\s=])(?:[-+.]?\d\S*|<\w+>)')
_LATEST = 1e9  # seconds


def read_textgrid(path: Path) -> list[Tier]:
    """Every tier, from the top."""
    remedy = "open it in Praat and choose `Save as text file`"
    if file_bytes(path).startswith(b"ooBinaryFile"):
        raise AsrError(at(path, None, f"this TextGrid is binary; {remedy}"))
    text = file_text(path)
    if not re.match(r'\s*(File type *= *)?"ooTextFile( short)?"\s*(Object class *= *)?"TextGrid"', text):
        raise AsrError(at(path, 1, f"this is not a TextGrid in the long or the short form; {remedy}"))
    tokens = _Tokens(path, text)
    tokens.skip(4)
    tiers = [_tier(tokens) for _ in range(int(tokens.number()) if tokens.next() == "<exists>" else 0)]
    tokens.finish()
    return tiers


class _Tokens:
    def __init__(self, path: Path, text: str) -> None:
        self.line, self._path, self._tokens = 1, path, self._scan(text)

    def _scan(self, text: str) -> Iterator[str]:
        counted = 0
        for match in _TOKEN.finditer(text):
            self.line += text.count("\n", counted, match.start())
            counted = match.start()
            if not match[0].startswith("!"):
                yield match[0]

    def error(self, problem: str) -> AsrError:
        return AsrError(at(self._path, self.line, problem))

    def next(self) -> str:
        if (token := next(self._tokens, None)) is None:
            raise self.error("the TextGrid ends too early; copy it again, or correct its sizes")
        return token

    def skip(self, count: int) -> None:
        for _ in range(count):
            self.next()

    def number(self) -> float:
        token = self.next()
        try:
            if abs(value := float(token)) < _LATEST:
                return value
        except ValueError:
            pass
        raise self._unexpected(token, "a number such as 1.25")

    def string(self) -> str:
        if not (token := self.next()).startswith('"'):
            raise self._unexpected(token, "text in quotes")
        return token[1:-1].replace('""', '"')

    def finish(self) -> None:
        if next(self._tokens, None) is not None:
            raise self.error("the TextGrid has more intervals or tiers than its sizes say; correct them")

    def _unexpected(self, token: str, wanted: str) -> AsrError:
        found = " ".join(token[:30].split())
        return self.error(f'expected {wanted}, not {found}; check the sizes, and write " in a label as ""')


def _tier(tokens: _Tokens) -> Tier:
    if (kind := tokens.string()) not in ("IntervalTier", "TextTier"):
        raise tokens.error("expected an IntervalTier or a TextTier; check the size of the tier above")
    name, points, entries = tokens.string(), kind == "TextTier", []
    tokens.skip(2)
    for _ in range(int(tokens.number())):
        start = tokens.number()
        if (end := start if points else tokens.number()) < start:
            raise tokens.error(f"this interval ends at {end:g}, before its start at {start:g}; correct it")
        entries.append(Entry(start, end, tokens.string(), tokens.line))
    return Tier(name, tuple(entries) if points else filled(entries), points)
