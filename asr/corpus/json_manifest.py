"""NeMo and Hugging Face manifests: one JSON object an utterance, with a manifest's columns as its keys."""

import math
from pathlib import Path
from typing import Any

from asr.corpus.lhotse import Item, json_items
from asr.corpus.manifest import Row, column_of, columns_of, refuse_if_time, utterances_of
from asr.corpus.reading import Reading
from asr.corpus.utterance import Utterance
from asr.errors import AsrError


def is_json_manifest(path: Path) -> bool:
    """Whether the first entry of a JSON file names an audio file, which no entry of lhotse's does."""
    try:
        _, first = next(json_items(path), ("", {}))
    except AsrError:
        return False
    return "audio" in map(column_of, first)


def read_json_manifest(path: Path, reading: Reading) -> list[Utterance]:
    rows = [(origin, _row(item, origin, reading)) for origin, item in json_items(path)]
    complete = []
    for origin, row in rows:
        if not Path(row.get("audio", "")).name:
            reading.report(origin, 'this entry names no audio file; add "audio_filepath" or remove it')
        else:
            complete.append((origin, row))
    return utterances_of(complete, path.parent, reading)


def is_missing(value: object) -> bool:
    """pandas has NaN for an empty cell."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _row(item: Item, origin: str, reading: Reading) -> Row:
    """The known keys' values as text. Of two keys for one column, the usual one wins."""
    row: Row = {}
    keys = sorted(item, key=lambda key: key not in ("audio_filepath", "file_name", "text"))
    columns = columns_of(keys)
    for key, column in zip(keys, columns, strict=True):
        value: Any = item[key]
        if column is None and type(value) in (int, float) and "start" not in columns:
            refuse_if_time(key, origin, reading)
        if column is None or column in row or is_missing(value):
            continue
        if column == "audio" and isinstance(value, dict):  # Hugging Face's Audio feature
            value = value.get("path") or ""
        if type(value) in (str, int, float):
            row[column] = str(value).strip()
        elif key != "words":  # a list of timed words is no transcript
            reading.report(origin, f'"{key}" must be text or a number')
    return row
