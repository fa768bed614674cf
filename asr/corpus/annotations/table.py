"""ELAN's tab-delimited export, with a row for each annotation or a column for each tier.

The user chooses its columns and there may be no header, so they are known by what they hold: any tier and
participant, then the begin, end and duration in one or more formats, then the text.
"""

import csv
import re
from collections import Counter, defaultdict
from pathlib import Path

from asr.corpus.annotations.subtitles import clock_seconds
from asr.corpus.annotations.tiers import Entry, Tier, file_text, filled
from asr.errors import AsrError, at

Row = tuple[int, list[str]]

_TIME = re.compile(r"(?:\d{1,4}:){0,3}\d{1,9}(?:[.,]\d+)?")
_NO_TIER = {"file", "file name", "filename", "file path"}


def is_timed_table(path: Path) -> bool:
    """Whether most of its rows have times in cells of their own, which a plain transcript's do not."""
    try:
        rows = _rows(path)
    except AsrError:
        return False
    timed = sum(_is_timed(cells) for _, cells in rows)
    return timed > 0 and 2 * timed + 2 >= len(rows)


def read_table(path: Path) -> list[Tier]:
    rows = _rows(path)
    first = next((place for place, (_, cells) in enumerate(rows) if _is_timed(cells)), None)
    if first is None:
        raise AsrError(at(path, None, "no row has a begin and an end time; export both from ELAN"))
    header, rows = rows[first - 1][1] if first else [], rows[first:]
    rows = [row for row in rows if row[1] != header]
    columns, (begin, end), unit = _time_columns(path, rows)
    lead, after = columns[0], columns[-1] + 1
    by_column = {i: name for i, name in enumerate(header) if i >= after and name.lower() not in _NO_TIER}
    tiers = defaultdict[tuple[str, str], list[Entry]](list)
    for line, cells in rows:
        cells = cells + [""] * (max(after + 1, len(header)) - len(cells))
        if not (_TIME.fullmatch(cells[begin]) and _TIME.fullmatch(cells[end])):
            raise AsrError(at(path, line, "this row lacks the times that the others have; complete it"))
        start, stop = (clock_seconds(cells[column]) / unit for column in (begin, end))
        if stop < start:
            raise AsrError(at(path, line, "this row ends before it begins; export begin and end times"))
        for column, name in by_column.items() if by_column and not lead else [(after, "")]:
            key = (cells[0] if lead else name or "text"), cells[1] if lead > 1 else ""
            tiers[key].append(Entry(start, stop, cells[column], line))
    return [Tier(name, filled(entries), participant=who) for (name, who), entries in tiers.items()]


def _rows(path: Path) -> list[Row]:
    """Without blank lines, and the `#` lines in which ELAN names the media."""
    text = file_text(path)
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not line.startswith(("#", '"#'))]
    if "\t" in text or path.suffix.lower() != ".csv":
        split = [(n, [_unquoted(cell) for cell in line.split("\t")]) for n, line in lines]
    else:
        delimiter = ";" if all(";" in line for _, line in lines if line.strip()) else ","
        try:
            split = [(n, next(csv.reader([line], delimiter=delimiter), [])) for n, line in lines]
        except csv.Error as error:
            raise AsrError(at(path, None, f"this is not a table ({error}); export it again")) from None
    return [(n, stripped) for n, cells in split if any(stripped := [cell.strip() for cell in cells])]


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := re.fullmatch(r'"((?:[^"]|"")*)"', cell)) else cell


def _is_timed(cells: list[str]) -> bool:
    return len(cells) > 2 and sum(bool(_TIME.fullmatch(cell)) for cell in cells) >= 2


def _time_columns(path: Path, rows: list[Row]) -> tuple[list[int], list[int], int]:
    """All columns of times, those of the begin and the end, and their units in a second."""
    counts = Counter(i for _, cells in rows for i, cell in enumerate(cells) if _TIME.fullmatch(cell))
    last = max(len(cells) for _, cells in rows) - 1  # text, even if it is a numeral
    formats = defaultdict[str, list[int]](list)
    for column in sorted(i for i, count in counts.items() if 2 * count > len(rows) and i < last):
        values = [cells[column] for _, cells in rows if column < len(cells)]
        colons = max(value.count(":") for value in values)
        fraction = any("." in value or "," in value for value in values)
        kind = "frames" if colons == 3 else "clock" if colons else "seconds" if fraction else "whole"
        formats[kind].append(column)
    if len(formats["seconds"]) == 1:  # a spreadsheet writes 0.0 as 0
        formats["seconds"] = sorted(formats["seconds"] + formats.pop("whole", [])[-1:])
    whole = formats["whole"]
    if len(whole) > 2 and not _is_duration(rows, *whole[-3:]):
        del whole[:-2]  # a numbered tier or participant
    del whole[:-3]
    times = sorted(column for columns in formats.values() if len(columns) > 1 for column in columns)
    for kind, unit in (("clock", 1), ("seconds", 1), ("whole", 1000)):
        if len(formats[kind]) > 1:
            return times, formats[kind][:2], unit
    raise AsrError(at(path, rows[0][0], "the times are unclear; export begin and end times as ss.msec"))


def _is_duration(rows: list[Row], *columns: int) -> bool:
    times = ([cells[column] for column in columns] for _, cells in rows if len(cells) > columns[-1])
    return all(int(b) - int(a) == int(c) for a, b, c in times if all(map(str.isdecimal, (a, b, c))))
