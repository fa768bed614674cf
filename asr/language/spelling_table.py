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
from pathlib import Path

from asr.errors import AsrError, at
from asr.text import nfc, read_lines

Row = tuple[str, str, str, str]
"""As in `TextRules.sounds`."""

_ARROWS, _SILENT = {"->", "→", "=>"}, {"∅", "-"}
_HEADER = re.compile(r"(?i)graphemes?|letters?|orth|orthography|spelling")
_CONTEXT_ITEM = re.compile(r"\[([^\]]+)\]|\{([^}]+)\}")


def read_spelling_table(path: Path) -> tuple[Row, ...]:
    classes: dict[str, list[str]] = {}
    rows: dict[tuple[str, str, str], tuple[str, int]] = {}
    for number, line in read_lines(path):
        fields = _fields(nfc(line), path.suffix.lower() == ".csv")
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


def _fields(line: str, is_csv: bool) -> list[str]:
    if is_csv:
        line = " ".join(next(csv.reader([line[:10_000]], delimiter=";" if ";" in line else ","), []))
    return re.sub(r"\s*(->|→|=>)\s*", r" \1 ", line).split()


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
