"""CSV and TSV manifests: a header row, then one utterance a row."""

import csv
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

from asr.corpus.reading import Reading, ids_for, is_count, locate, safe_id, words_of
from asr.corpus.roots import one_root
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at
from asr.text import Lines, read_lines

_NAMES = {
    "audio": "audio path file filename filepath wav wavfilename wavpath audiofile audiopath audiofilepath",
    "text": "text transcript transcription sentence words",
    "speaker": "speaker speakerid spk spkid clientid",
    "id": "id uttid utteranceid",
    "start": "start starttime begin offset",
    "end": "end endtime",
    "duration": "duration",
    "channel": "channel",
}
_COLUMNS = {name: column for column, names in _NAMES.items() for name in names.split()}
_TIMES = ("start", "end", "duration")
_TIME_PAIRS = ("onset", "offset"), ("tmin", "tmax"), ("xmin", "xmax"), ("from", "to")
"""Together these are a start and an end, though an `offset` alone is a start."""
_LIKE_A_TIME = re.compile(r"(?i:start|begin|end|stop)($|[\W_]|(?<=[a-z])[A-Z])")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|ERROR!|N/A)")
"""What becomes of a sentence that starts with `-` or `=`."""
_HEADER_WITHIN_LINES = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")

Row = dict[str, str]


def has_header(path: Path) -> bool:
    """Whether a table is a manifest, and not some other table that lies among the audio."""
    try:
        _find_header(path, [line for _, line in islice(read_lines(path), _HEADER_WITHIN_LINES)])
    except AsrError:
        return False
    return True


def read_manifest(path: Path, reading: Reading) -> list[Utterance]:
    return utterances_of(list(_rows(path, reading)), path.parent, reading)


def column_of(name: str) -> str | None:
    """The column that a header's cell or a JSON key stands for."""
    return _COLUMNS.get(_plain(name))


def columns_of(names: Sequence[str]) -> list[str | None]:
    """As `column_of`, with the names that mean a time only as a pair."""
    plain = list(map(_plain, names))
    for pair in filter(set(plain).issuperset, _TIME_PAIRS):
        if {"start", "end"}.isdisjoint(_COLUMNS.get(name) for name in plain if name not in pair):
            return list(map((_COLUMNS | {pair[0]: "start", pair[1]: "end"}).get, plain))
    return list(map(_COLUMNS.get, plain))


def refuse_if_time(name: str, origin: str, reading: Reading) -> None:
    """An unknown column of times cannot be ignored, or a segment's text would get the whole recording."""
    if _LIKE_A_TIME.match(name):
        reading.report(origin, f"'{name}' looks like a time; give seconds, in columns `start` and `end`")


def utterances_of(rows: list[tuple[str, Row]], folder: Path, reading: Reading) -> list[Utterance]:
    """The utterances of a manifest in `folder`, from each row's `file:line` and columns."""
    roots = reading.roots(folder)
    roots.insert(1 + bool(reading.audio_root), folder.absolute() / "clips")  # Common Voice
    roots = one_root((row["audio"] for _, row in rows), roots)
    names = ids_for([Path(row["audio"].replace("\\", "/")).with_suffix("") for _, row in rows])
    transcribed = any(row.get("text") for _, row in rows)
    utterances = []
    for name, (origin, row) in zip(names, rows, strict=True):
        start, end = reading.span(row.get("start", ""), row.get("end", ""), origin)
        if row.get("start") and row.get("duration") and end is None:
            end = start + reading.span(row["duration"], "", origin)[0]
        channel = row.get("channel", "")
        if channel and not is_count(channel):
            reading.report(origin, f"the channel '{channel}' must be a number, counted from 0")
        audio = AudioSource(
            locate(row["audio"], roots), None, start, end, int(channel) if is_count(channel) else None
        )
        recording = name if start or end is not None else None
        key = safe_id(row.get("id", "")) or (f"{name}-{start * 1000:08.0f}" if recording else name)
        words = _transcript(row["text"]) if transcribed and "text" in row else None
        speaker = safe_id(row.get("speaker", "")) or None
        utterances.append(Utterance(key, audio, words, speaker, recording, origin))
    return utterances


def _transcript(cell: str) -> tuple[str, ...] | None:
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return None
    return Lines.of(map(words_of, cell.splitlines())) if "\n" in cell else words_of(cell)


def _rows(path: Path, reading: Reading) -> Iterator[tuple[str, Row]]:
    """Yield each row's `file:line` and its known columns, with decimal commas in times made points."""
    lines = [line for _, line in read_lines(path)]
    skipped, delimiter, header = _find_header(path, lines)
    columns = _columns(header, f"{path}:{skipped + 1}", reading)
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = []
    for number, cells in table_records(path, lines, skipped + 1, delimiter):
        if not any(cells) or cells == header:
            continue
        row = {column: cells[index] if index < len(cells) else "" for column, index in columns.items()}
        if any(cells[width:]):
            reading.report(f"{path}:{number}", f"too many cells; put quotes around text with {delimiter!r}")
        elif len(cells) <= columns.get("text", 0):
            reading.report(f"{path}:{number}", "this row ends before its text; complete it or remove it")
        elif not Path(row["audio"]).name:
            reading.report(f"{path}:{number}", "this row names no audio file; fill it in or remove it")
        else:
            rows.append((f"{path}:{number}", row))
    times = [row[column] for _, row in rows for column in _TIMES if column in row]
    decimal_commas = delimiter == ";" or any("," in t and not _MAYBE_THOUSANDS.match(t) for t in times)
    for origin, row in rows:
        for column in row.keys() & (_TIMES if "start" in row else ["end"]):
            if _MAYBE_THOUSANDS.fullmatch(row[column]) and not decimal_commas:
                reading.report(origin, f"the comma in '{row[column]}' is ambiguous; write seconds as 1.25")
            row[column] = row[column].replace(",", ".")
        yield origin, row


def table_records(path: Path, lines: list[str], skip: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t" and len({line.count("\t") for line in lines[skip - 1 :] if line.strip()}) == 1:
        # No cell spans a tab or a line, so a stray quote is text, as it is in Common Voice.
        for number, line in enumerate(lines[skip:], skip + 1):
            yield number, [_unquoted(cell.strip()) for cell in line.split("\t")]
        return
    ended = (line.rstrip(" ") + "\n" for line in lines[skip:])
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise AsrError(
            at(path, number, f'a quote is out of place ({error}); write " as "" in quotes')
        ) from None


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"').strip() if (match := _QUOTED.fullmatch(cell)) else cell


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"[\W_](s|sec|secs|seconds)\W?$", "", name.lower()))


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the delimiter and the header's cells."""
    best = 0, 0, ",", [""]
    for (index, line), delimiter in product(enumerate(lines[:_HEADER_WITHIN_LINES]), ",\t;|"):
        cells = [_unquoted(cell.strip()) for cell in line.split(delimiter)]
        known = {column_of(cell) for cell in cells} - {None}
        if "audio" in known and len(known) > best[0]:
            best = len(known), index, delimiter, cells
    if not best[0]:
        raise AsrError(at(path, None, "no header names an audio column; start with `audio,text,speaker`"))
    return best[1:]


def _columns(header: list[str], origin: str, reading: Reading) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, (name, column) in enumerate(zip(header, columns_of(header), strict=True)):
        if column:
            if (first := columns.setdefault(column, index)) != index:
                reading.report(
                    origin, f"'{header[first]}' and '{name}' could both be the {column}; rename one"
                )
        else:
            refuse_if_time(name, origin, reading)
    for name in header:
        for near in get_close_matches(_plain(name), _COLUMNS, n=1, cutoff=0.85):
            if _COLUMNS[near] not in columns:
                reading.report(origin, f"the column '{name}' is unknown; did you mean '{near}'?")
    return columns
