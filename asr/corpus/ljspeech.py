"""LJSpeech's layout: `id|text|spoken text` lines with no header, and the audio in wavs/."""

import os
from pathlib import Path

from asr.corpus.manifest import column_of, has_header, utterances_of
from asr.corpus.reading import Reading, entries, locate
from asr.corpus.utterance import Utterance
from asr.errors import AsrError


def is_ljspeech(path: Path) -> bool:
    try:
        _, first = next(entries(path), ("", ""))
    except AsrError:
        return False
    name, bar, _ = first.partition("|")
    if not bar or not name or "\t" in name or "audio" in map(column_of, first.split("|")):
        return False
    return os.path.isfile(locate(name.strip(), _folders(path.parent))) or not has_header(path)  # noqa: PTH113


def _folders(*roots: Path) -> list[Path]:
    return [root.absolute() / name for root in roots for name in ("wavs", "wav", "")]


def read_ljspeech(path: Path, reading: Reading) -> list[Utterance]:
    """The last text of a line is read, since it has numbers spelt out. Quotes are text, not CSV's quoting."""
    lines = [(origin, _cells(line)) for origin, line in entries(path)]
    middles = [cells[1] for _, cells in lines if len(cells) == 3 and _may_be_speaker(cells)]
    has_speakers = len(middles) == len(lines) > len(set(middles))  # Piper's `id|speaker|text`
    folders = _folders(*filter(None, [reading.audio_root, path.parent]))
    rows = []
    for origin, cells in lines:
        if not any(cells):
            continue
        if len(cells) not in (2, 3) or not Path(cells[0]).name:
            reading.report(origin, "expected `id|text` or `id|text|spoken text`")
            continue
        audio = str(locate(cells[0], folders))
        speaker = cells[1] if has_speakers else ""
        rows.append((origin, {"audio": audio, "text": cells[-1] or cells[1], "speaker": speaker}))
    return utterances_of(rows, path.parent, reading)


def _may_be_speaker(cells: list[str]) -> bool:
    """Whether the middle cell is one word, and not just another spelling of the last."""
    middle, last = (list(filter(str.isalnum, cell.lower())) for cell in cells[1:])
    return len(cells[1].split()) == 1 and bool(last) and middle != last


def _cells(line: str) -> list[str]:
    """Without the empty cells at the end, or the quotes around every cell, that a spreadsheet may add."""
    cells = [cell.strip() for cell in line.split("|")]
    while len(cells) > 3 and not cells[-1]:
        cells.pop()
    if all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells):
        return [cell[1:-1].replace('""', '"') for cell in cells]
    return cells
