"""Transcripts in CSV, TSV and JSON files, as spreadsheets, NeMo and `asr transcribe` write them."""

import re
from pathlib import Path

from asr.corpus.json_manifest import is_missing
from asr.corpus.lhotse import json_items
from asr.corpus.manifest import Row, column_of, columns_of, table_records, utterances_of
from asr.corpus.reading import Reading
from asr.errors import AsrError, at
from asr.text import read_lines

_HYPOTHESIS = re.compile(r"(?i)hyp|hypothesis|pred|prediction|pred(icted)?[\W_]?text")
_REFERENCE = re.compile(r"(?i)ref|reference|truth|ground[\W_]?truth")
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}


def is_bare_table(path: Path) -> bool:
    """Whether a file is a table of references that is no corpus manifest."""
    try:
        _, first = next(iter(_items(path) or ()), ("", {}))
    except AsrError:
        return False
    columns = set(map(column_of, first))
    bare = "text" in columns and "audio" not in columns and "recording_id" not in first  # which is lhotse's
    return bare or any(map(_REFERENCE.fullmatch, first))


def table_lines(path: Path, *, hypotheses: bool) -> list[tuple[int, str]] | None:
    """A table's rows as Kaldi text, or None if the file is no table. Rows are named as a manifest's are.

    Where a table has both references and hypotheses, `hypotheses` chooses between them.
    """
    if (items := _items(path)) is None:
        return None
    own = _HYPOTHESIS if hypotheses else _REFERENCE
    keys = list(dict.fromkeys(key for _, item in items for key in item))
    texts = [key for key in keys if own.fullmatch(key)] or sorted(
        (key for key in keys if column_of(key) == "text"), key=lambda key: key != "text"
    )
    if items and not texts:
        raise AsrError(at(path, None, "no column holds the words; name one `text`"))
    rows = [(origin, _row(item, texts[0], origin)) for origin, item in items]
    reading = Reading(None, False, True)
    utterances = utterances_of(rows, path.parent, reading)
    reading.raise_problems()
    return [
        (int(place) if (place := u.origin.rpartition(":")[2]).isdecimal() else 1, f"{u.id}\t{words}")
        for u in utterances
        for words in [" ".join(u.words or ())]
    ]


def _items(path: Path) -> list[tuple[str, dict]] | None:
    if (suffix := path.suffix.lower()) in (".json", ".jsonl"):
        return list(json_items(path))
    lines = [line for _, line in read_lines(path)] if suffix in _DELIMITERS else []
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    for delimiter in _DELIMITERS.get(suffix, "") if lines else "":
        header = [cell.strip(' "') for cell in lines[first].split(delimiter)]
        if len(header) > 1 and {"id", "audio"} & set(map(column_of, header)):
            records = [
                (f"{path}:{n}", cells) for n, cells in table_records(path, lines, first + 1, delimiter)
            ]
            if long := [origin for origin, cells in records if any(cells[len(header) :])]:
                raise AsrError(f"{long[0]}: too many cells; put quotes around text with {delimiter!r}")
            return [
                (origin, dict(zip(header, cells, strict=False))) for origin, cells in records if any(cells)
            ]
    if suffix == ".csv" and any(re.match(r"[^\s,;]+[,;]\S", line) for line in lines[first : first + 1]):
        raise AsrError(at(path, first + 1, "no header names the columns; start with `id,text`"))
    return None


def _row(item: dict, text: str, origin: str) -> Row:
    if isinstance(item.get(text), list | dict):
        raise AsrError(f'{origin}: "{text}" must be text; join its words with spaces')
    plain = {
        key: str(value)
        for key, value in item.items()
        if type(value) in (str, int, float) and not is_missing(value)
    }
    named = list(zip(columns_of(list(plain)), plain.values(), strict=True))
    row = {column: value for column, value in reversed(named) if column}
    if row.get("id", "").strip():
        row = {"id": row["id"], "audio": "unused"}
    elif not Path(row.get("audio", "")).name:
        raise AsrError(f"{origin}: this row has no id and names no audio file; add one")
    times = {column: row[column].replace(",", ".") for column in row.keys() & {"start", "end", "duration"}}
    return row | times | {"text": plain.get(text, "")}
