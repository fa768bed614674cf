"""Reading a table of letters and their sounds.

V = a e i o u
ng   ŋ
x    k s
c -> s / _ [ei]
s -> z / V _ V
h -> ∅ / # _
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from asr.errors import AsrError, at
from asr.text import nfc, read_lines

Row = tuple[str, str, str, str]
"""As in `TextRules.sounds`."""

_ARROWS, _SILENT = {"->", "→", "=>"}, {"∅", "-"}
_HEADER = re.compile(r"(?i)graphemes?|letters?|orth|orthography|spelling")
_PHONES = re.compile(r"(?i)ipa|phon|phones?|phonemes?|sounds?|pronunciation")
_CONTEXT_ITEM = re.compile(r"\[([^\]]+)\]|\{([^}]+)\}")


def read_spelling_table(path: Path) -> tuple[Row, ...]:
    classes: dict[str, list[str]] = {}
    rows: dict[tuple[str, str, str], tuple[str, int]] = {}
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    for number, line in _sheet_lines(path) if is_sheet else read_lines(path):
        fields = re.sub(r"(->|→|=>)", r" \1 ", nfc(line)).split()
        if not fields or fields[0].startswith("#") or (not rows and _HEADER.fullmatch(fields[0])):
            continue
        try:
            if fields[1:2] == ["="]:
                classes[_class_name(fields)] = [member.strip(",") for member in fields[2:]]
                continue
            letters, phones, before, after = _row(fields, classes)
            earlier, place = rows.setdefault((letters, before, after), (phones, number))
            if earlier != phones:
                raise ValueError(
                    f"line {place} gives '{letters}' another sound; remove one, or add a context"
                )
        except ValueError as error:
            raise AsrError(at(path, number, str(error))) from None
    if not rows:
        raise AsrError(at(path, None, "the spelling table is empty; write lines such as `ng ŋ`"))
    return tuple((letters, phones, before, after) for (letters, before, after), (phones, _) in rows.items())


def _sheet_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A spreadsheet's rows as lines of the plain form. A header says which columns to take."""
    lines = [line for _, line in read_lines(path)]
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    try:
        rows = [
            [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])] for line in lines
        ]
    except csv.Error as error:
        raise AsrError(at(path, None, f"cannot be read as a table ({error}); save it as CSV")) from None
    first, columns = 0, None
    for number, cells in enumerate(rows, 1):
        named = [[i for i, cell in enumerate(cells) if name.fullmatch(cell)] for name in (_HEADER, _PHONES)]
        if all(named):
            first, columns = number, [places[0] for places in named]
            break
    for number, cells in enumerate(rows[first:], first + 1):
        chosen = ["".join(cells[i : i + 1]) for i in columns] if columns else list(filter(None, cells))
        if any(chosen) and not chosen[0].startswith("#") and (len(chosen) > 2 or len(chosen[0].split()) != 1):
            remedy = "head the columns `letters` and `phones`"
            raise AsrError(at(path, number, f"expected letters with no spaces, and then phones; {remedy}"))
        yield number, " ".join(chosen)


def _class_name(fields: list[str]) -> str:
    if not fields[0][0].isupper() or len(fields) < 3:
        raise ValueError(
            "a class is a capital letter and its members, as in `V = a e i`; write a rule with ->"
        )
    return fields[0]


def _row(fields: list[str], classes: dict[str, list[str]]) -> Row:
    letters, *rest = fields
    slash = rest.index("/") if "/" in rest else len(rest)
    phones, context = [phone for phone in rest[:slash] if phone not in _ARROWS], " ".join(rest[slash + 1 :])
    if letters in _ARROWS or _ARROWS & set(rest[1:]):
        raise ValueError("write the letters with no space between them, as in `ng -> ŋ`")
    if not phones:
        raise ValueError(f"'{letters}' has no phones; give them after a space, or ∅ if it is silent")
    if "#" in phones:
        raise ValueError("put a comment on a line of its own")
    if slash < len(rest) and context.count("_") != 1:
        raise ValueError("a context has one _ for the letters' place, as in `c -> s / _ e`")
    before, _, after = context.partition("_")
    spoken = " ".join(phone for phone in phones if phone not in _SILENT)
    return letters, spoken, _pattern(before, classes, "^"), _pattern(after, classes, "$")


def _pattern(context: str, classes: dict[str, list[str]], edge: str) -> str:
    """A regular expression for one side of a context."""
    pattern, rest = "", context.strip()
    while rest:
        name = max((name for name in classes if rest.startswith(name)), key=len, default=rest[0])
        if found := _CONTEXT_ITEM.match(rest):
            name, members = (
                found[0],
                list(found[1].replace(" ", "")) if found[1] else found[2].replace(",", " ").split(),
            )
        elif name in "[]{}" or (name.isupper() and name not in classes):
            raise ValueError(f"'{name}' in the context is not a class; define one above, as in `V = a e i`")
        else:
            members = classes.get(name, [name])
        pattern += "(?:" + "|".join(edge if member == "#" else re.escape(member) for member in members) + ")"
        rest = rest[len(name) :].lstrip()
    return pattern
