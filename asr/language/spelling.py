"""Spelling to sound with no lexicon: by a user's table, and otherwise a phone for each letter."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

import regex

from asr.language.lexicon import graphemes, is_event
from asr.language.marks import LENGTH_MARKS, split_mark
from asr.language.text_rules import TextRules
from asr.text import fold, nfc

_NUMERAL_START = regex.compile(r"[^\p{L}\p{N}]*(\p{N})")


class _Rule(NamedTuple):
    phones: tuple[str, ...]
    before: regex.Pattern[str]
    after: regex.Pattern[str]


class Speller:
    """Reads a word from left to right. The longest letters win, and then the first row whose context fits."""

    def __init__(self, rules: TextRules) -> None:
        self._letters, self._cased = rules.letters, rules.case == "keep"
        self._table: defaultdict[str, list[_Rule]] = defaultdict(list)
        for letters, phones, before, after in sorted(rules.sounds, key=lambda row: not (row[2] or row[3])):
            contexts = regex.compile(f"(?<={before})"), regex.compile(after)
            self._table[self._key(letters)].append(_Rule(tuple(phones.split()), *contexts))
        self._longest = max(map(len, self._table), default=0)

    def phones(self, word: str) -> tuple[str, ...]:
        """Empty for a numeral, whose digits say nothing of its sound."""
        if is_event(word) and word[0] not in self._letters:
            return graphemes(word)
        if (digit := _NUMERAL_START.match(word)) and digit[1] not in self._letters:
            return ()
        key = self._key(word)
        phones: list[str] = []
        for phone in self._by_table(key) if self._table else self._by_letter(key):
            if phone in LENGTH_MARKS and phones:
                phones[-1] += phone
            else:
                phones.append(phone)
        return tuple(phones)

    def _key(self, word: str) -> str:
        return nfc(word) if self._cased else fold(word)

    def _by_letter(self, letters: str) -> tuple[str, ...]:
        return graphemes(letters.replace("ß", "ss"), self._letters, cased=True)

    def _by_table(self, word: str) -> list[str]:
        """A row for plain letters also serves them under tone marks, which pass on to its phones."""
        letters = regex.findall(r"(?s).[\u0300-\u036f]*", word)
        bases, marks = zip(*map(split_mark, letters), strict=True) if letters else ((), ())
        phones, i = list[str](), 0
        while i < len(letters):
            for stop in range(min(i + self._longest, len(letters)), i, -1):
                sides = [("".join(text[:i]), "".join(text[stop:])) for text in (letters, bases)]
                found = self._row("".join(letters[i:stop]), sides)
                if found is None and (found := self._row("".join(bases[i:stop]), sides)):
                    found = _marked(found, marks[i:stop])
                if found is not None:
                    break
            else:
                stop, found = i + 1, ("'",) if letters[i] == "'" else self._by_letter(letters[i])
            phones += found
            i = stop
        return phones

    def _row(self, letters: str, sides: list[tuple[str, str]]) -> tuple[str, ...] | None:
        for rule in self._table.get(letters, ()):
            if any(rule.before.match(left, len(left)) and rule.after.match(right) for left, right in sides):
                return rule.phones
        return None


def _marked(phones: tuple[str, ...], marks: tuple[str, ...]) -> tuple[str, ...]:
    """Each phone with its own letter's mark, or, if they do not pair off, the last phone with them all."""
    if len(marks) != len(phones):
        marks = ("",) * (len(phones) - 1) + ("".join(dict.fromkeys(marks)),)
    return tuple(
        unicodedata.normalize("NFC", phone + mark) for phone, mark in zip(phones, marks, strict=True)
    )
