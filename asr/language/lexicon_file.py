"""Reading pronunciation dictionaries in the CMU, Sphinx, Kaldi and MFA layouts."""

import logging
import re
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from asr.errors import AsrError, at
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation, is_event
from asr.text import fold, nfc, read_lines

log = logging.getLogger(__name__)

_COMMENT = re.compile(r"^\s*(?:;;;|#+(?:\s|$)).*|(?<=\S)\s+#.*")
_ALTERNATE = re.compile(r"(?<=.)\(\d+\)$")
_DECIMAL = re.compile(r"[-+]?(?:\d*[.,]\d+(?:[eE][-+]?\d+)?|\d+[eE]-\d+)")
_STRESSED = re.compile(r"(A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX])[012]?", re.IGNORECASE)
_CONSONANT = re.compile(r"[BDFGKLMNPQRSTVWYZ]|[CDHJSTWZ]H|NG|[DN]X|E[LMN]", re.IGNORECASE)
_NOISES = {"spn", "nsn", "+spn+", "+nsn+", GARBAGE}


class _Row(NamedTuple):
    line: int
    word: str
    fields: list[str]


def read_lexicon(path: Path, *, stress: Literal["merge", "keep"] = "merge") -> Lexicon:
    """Read `word [probability] phone...` lines. "merge" drops the stress digits of ARPAbet vowels."""
    path = Path(path)
    rows = _read_rows(path)
    entries = [_pronunciation(path, *pair) for pair in zip(rows, _number_columns(rows), strict=True)]
    renamed = _event_phones(entries)
    if stress == "merge":
        renamed |= _unstressed({p for e in entries if not is_event(e.word) for p in e.phones} - set(renamed))
    merged: dict[tuple[str, tuple[str, ...]], Pronunciation] = {}
    for entry in entries:
        phones = tuple(renamed.get(phone, phone) for phone in entry.phones)
        first = merged.get(key := (fold(entry.word), phones), entry)
        merged[key] = Pronunciation(first.word, phones, max(first.probability, entry.probability))
    return Lexicon(tuple(merged.values()))


def read_words(path: Path) -> list[str]:
    """The spoken words of a lexicon, or of a list with one word a line."""
    return [row.word for row in _read_rows(path) if not is_event(row.word)]


def _read_rows(path: Path) -> list[_Row]:
    lines = [(n, text) for n, line in read_lines(path) if (text := _COMMENT.sub("", nfc(line)).strip())]
    if not lines:
        raise AsrError(at(path, None, "there are no words; write one entry a line"))
    if all(re.match(r"\S+[,;]", text) for _, text in lines):
        raise AsrError(at(path, lines[0][0], "commas or semicolons part the columns; use spaces or tabs"))
    rows = []
    phrases = _phrase_lines(lines)
    if phrases:
        log.warning(at(path, min(phrases), f"left out {len(phrases)} entries of several words"))
    for number, text in lines:
        if number not in phrases:
            word, *fields = text.split()
            rows.append(_Row(number, _ALTERNATE.sub("", word), fields))
    return rows


def _phrase_lines(lines: list[tuple[int, str]]) -> set[int]:
    """Where a tab ends the word, the entries such as `new york`, whose second word is not a phone."""
    if not all("\t" in text for _, text in lines):
        return set()
    spaced = {number for number, text in lines if len(text.partition("\t")[0].split()) > 1}
    return spaced if 2 * len(spaced) <= len(lines) else set()


def _number_columns(rows: list[_Row]) -> list[int]:
    """How many numbers precede each row's phones. A digit alone may be a phone, as in X-SAMPA."""
    shared = 0
    while True:
        cells = ["".join(row.fields[shared : shared + 1]) for row in rows]
        if not any(map(_DECIMAL.fullmatch, cells)):
            all_ones = shared == 0 and set(cells) == {"1"} and all(len(row.fields) > 1 for row in rows)
            return [1 if all_ones else shared] * len(rows)
        if not all(map(_is_number, cells)):
            break
        shared += 1
    # Only some rows have more numbers. There, 0 and 1 are numbers unless the file also has them as phones.
    numbers = {"0", "1"} - {phone for row in rows for phone in dropwhile(_is_number, row.fields)}
    return [
        shared + len(list(takewhile(lambda f: f in numbers or _DECIMAL.fullmatch(f), row.fields[shared:])))
        for row in rows
    ]


def _is_number(field: str) -> bool:
    return field.isdecimal() or bool(_DECIMAL.fullmatch(field))


def _pronunciation(path: Path, row: _Row, columns: int) -> Pronunciation:
    if len(row.fields) <= columns:
        raise AsrError(at(path, row.line, f"'{row.word}' has no phones; add them after a space"))
    probability = float(row.fields[0].replace(",", ".")) if columns else 1.0
    if not 0 < probability <= 1:
        raise AsrError(at(path, row.line, f"the probability {row.fields[0]} must be above 0 and at most 1"))
    return Pronunciation(row.word, tuple(row.fields[columns:]), probability)


def _event_phones(entries: list[Pronunciation]) -> dict[str, str]:
    """The file's own names for silence and garbage. A `sil` that only spells words is a syllable."""
    in_events = {phone for entry in entries if is_event(entry.word) for phone in entry.phones}
    syllables = {phone for entry in entries if len(entry.phones) > 1 for phone in entry.phones} - in_events
    phones = {phone for entry in entries for phone in entry.phones}
    silences = {phone: SILENCE for phone in phones - syllables if phone.lower() in ("sil", SILENCE)}
    return silences | {phone: GARBAGE for phone in phones if phone.lower() in _NOISES}


def _unstressed(phones: set[str]) -> dict[str, str]:
    """Each vowel without its stress, if this is ARPAbet with few additions. Elsewhere digits may be tones."""
    vowels = {phone: match[1] for phone in phones if (match := _STRESSED.fullmatch(phone))}
    foreign = [phone for phone in phones - set(vowels) if not _CONSONANT.fullmatch(phone)]
    is_arpabet = len(foreign) <= len(phones) / 10 and not any(phone[-1].isdigit() for phone in foreign)
    return vowels if is_arpabet else {}
