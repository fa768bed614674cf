"""Reading what is scored: Kaldi text, trn, utt2spk and folding maps."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import TypeVar

from asr.errors import AsrError, at
from asr.scoring.markup import marked_words, plain_words
from asr.text import fold, nfc, read_lines

Value = TypeVar("Value")
Lines = Sequence[tuple[int, str]]

_TRN_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?[\d.]+)?\s*\)")  # Sphinx puts a score after the id
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")


def read_transcripts(path: str | PathLike[str]) -> dict[str, tuple[str, ...]]:
    """Utterance id -> words, from Kaldi text (`id words`), trn (`words (id)`) or a Kaldi data directory."""
    file = text_file(Path(path))
    return transcripts_of(file, content(file), verbatim=False)


def text_file(path: Path) -> Path:
    return path / "text" if path.is_dir() else path


def transcripts_of(path: Path, lines: Lines, verbatim: bool) -> dict[str, tuple[str, ...]]:
    """With `verbatim`, Kaldi text has no alternatives, as in Kaldi and jiwer."""
    if is_trn(path, lines):
        return _table(path, _trn_rows(path, lines), "trn id")
    hint = "; lines must be `id words` or `words (id)`, or else give --no-ids"
    return _table(path, _kaldi_rows(path, lines, verbatim), "id", hint)


def read_hypotheses(path: str | PathLike[str], reference_ids: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Transcripts that must share at least one id with the references."""
    hypotheses = read_transcripts(path)
    check_shared_ids(Path(path), hypotheses, reference_ids)
    return hypotheses


def check_shared_ids(path: Path, ids: Collection[str], reference_ids: Collection[str]) -> None:
    if set(ids).isdisjoint(reference_ids):
        cause = _mismatch(ids, reference_ids)
        raise AsrError(at(path, None, f"no utterance id in common with the reference: {cause}"))


def words_at(path: Path, number: int, text: str) -> tuple[str, ...]:
    """The words of a line, with sclite's marks."""
    try:
        return marked_words(text)
    except ValueError as error:
        raise AsrError(at(path, number, str(error))) from None


def read_speakers(path: str | PathLike[str], reference_ids: Collection[str]) -> dict[str, str]:
    """Utterance id -> speaker, from a Kaldi utt2spk file that must cover the references."""
    rows = _fields(Path(path), (2,), "`utterance speaker`")
    speakers = _table(Path(path), ((number, nfc(id), nfc(name)) for number, (id, name) in rows), "id")
    if absent := [id for id in reference_ids if id not in speakers]:
        problem = f"no speaker for {len(absent)} of the reference's utterances, such as '{absent[0]}'"
        raise AsrError(at(path, None, f"{problem}; add a line for each"))
    return speakers


def read_folding(path: str | PathLike[str]) -> dict[str, str | None]:
    """A map from `symbol replacement` lines. A symbol alone on its line is dropped."""
    rows = _fields(Path(path), (1, 2), "`symbol replacement`, or a symbol alone to drop it")
    folding = _table(Path(path), ((n, old, new[0] if new else None) for n, (old, *new) in rows), "symbol")
    if not folding:
        raise AsrError(at(path, None, "this folding is empty; write `symbol replacement` lines"))
    return folding


def content(path: Path) -> Lines:
    """The lines that are neither blank nor `;;` comments."""
    stripped = ((number, line.strip()) for number, line in read_lines(path))
    return [(number, line) for number, line in stripped if line and not line.startswith(";;")]


def _fields(path: Path, widths: Collection[int], form: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in content(path):
        fields = line.split()
        if len(fields) not in widths:
            raise AsrError(at(path, number, f"this line has {len(fields)} field(s); write {form}"))
        yield number, fields


def _table(path: Path, rows: Iterable[tuple[int, str, Value]], kind: str, hint: str = "") -> dict[str, Value]:
    table: dict[str, Value] = {}
    for number, key, value in rows:
        if key in table:
            raise AsrError(at(path, number, f"duplicate {kind} '{key}'; give each one line{hint}"))
        table[key] = value
    return table


def _trn_id(line: str) -> str | None:
    """The id in brackets that ends a line. The `(2)` of `word(2)` is a pronunciation, not an id."""
    start = line.rfind("(")
    if start < 0 or not (match := _TRN_ID.fullmatch(line, start)):
        return None
    return None if match[1].isdigit() and line[:start][-1:].strip() else match[1]


def is_trn(path: Path, lines: Lines) -> bool:
    """Whether the lines are in trn format, `words (id)`, rather than Kaldi's `id words`.

    A Kaldi line may also end in brackets, as in `(laughs)`, but such endings are few or they repeat.
    """
    ids = [_trn_id(line) for _, line in lines]
    if all(ids):
        return True
    if 2 * len(set(ids) - {None}) > len(ids):
        problem = "most lines end in `(id)`, as in a trn file, but not this one; add its id"
        raise AsrError(at(path, lines[ids.index(None)][0], problem))
    return False


def _trn_rows(path: Path, lines: Lines) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    for number, line in lines:
        text, _, ending = line.rpartition("(")
        yield number, nfc(ending[:-1].split()[0]), words_at(path, number, text)


def _kaldi_rows(path: Path, lines: Lines, verbatim: bool) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    for number, line in lines:
        id = line.split(maxsplit=1)[0]
        text = line[len(id) :]
        marked = not verbatim and _ALTERNATIVES.search(text)
        yield number, nfc(id), words_at(path, number, text) if marked else plain_words(text)


def _mismatch(ids: Collection[str], reference_ids: Collection[str]) -> str:
    """The likeliest reason why two files share no id, and its remedy."""
    if not ids or not reference_ids:
        return f"{'the reference' if ids else 'this file'} is empty; check the path"
    examples = f"'{next(iter(ids))}' here, '{next(iter(reference_ids))}' there"
    causes: dict[str, Callable[[str], str]] = {
        "letter case": fold,
        "a folder or file extension": lambda id: PurePosixPath(id).stem,
    }
    for cause, plain in causes.items():
        if not set(map(plain, ids)).isdisjoint(map(plain, reference_ids)):
            return f"the ids differ in {cause} ({examples}); spell them alike"
    return f"{examples}; both must cover the same set; for lines with no ids, give --no-ids"
