"""The ARPA text format of back-off n-gram models."""

import gzip
import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError, at
from asr.language.ngram import BLOCK, END, MARKERS, UNKNOWN, Level
from asr.language.ngram_graph import NgramModel
from asr.runtime.memory import memory_limit
from asr.runtime.progress import track
from asr.text import fold, nfc, read_lines

_LN10 = float(np.log(10))
_NEVER = -99.0
"""The format's stand-in for the log of zero."""
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})", re.IGNORECASE)
_IRSTLM = ("iARPA", "qARPA", "iqARPA")
_FIELD = re.compile(r"\S+", re.ASCII)  # a no-break space is part of a word
BYTES_PER_NGRAM = 70
"""The memory that it takes to read a model and prepare it for decoding."""
_BATCH = 1 << 16
_GZIP_LEVEL = 4  # the default takes several times as long, to save a twentieth

_Lines = Iterator[tuple[int, str]]


class _Table(NamedTuple):
    """The n-grams of one order, unsorted: (N, order) word ids, and natural logs."""

    rows: Array
    logp: Array
    backoff: Array


def read_arpa(path: Path) -> NgramModel:
    """Read an ARPA file, gzipped if named .gz."""
    path = Path(path)
    lines = read_lines(path)
    for number, line in lines:
        if (text := line.strip()) == "\\data\\":
            break
        if text in _IRSTLM:
            problem = f"this is IRSTLM's {text} format, whose numbers are not ARPA's"
            raise AsrError(at(path, number, f"{problem}; convert it with `compile-lm --text=yes IN OUT`"))
    else:
        raise AsrError(at(path, None, "there is no \\data\\ line, so this is not an ARPA language model"))
    counts, (number, heading) = _read_counts(path, lines)
    if (needed := BYTES_PER_NGRAM * sum(counts)) > (memory := memory_limit()):
        problem = f"the header lists {sum(counts):,} n-grams, which need about {needed / 2**30:.1f} GB"
        remedy = "estimate a model from its text with `asr lm`, or prune it on a larger machine"
        raise AsrError(at(path, None, f"{problem}, and this machine allows {memory / 2**30:.1f}; {remedy}"))
    ids = {marker: i for i, marker in enumerate(MARKERS)}
    words = list(MARKERS)
    tables = []
    for order, count in enumerate(track(counts, "Reading the language model"), 1):
        if heading != f"\\{order}-grams:":
            if count:
                raise AsrError(at(path, number, f"expected \\{order}-grams: here; the file is incomplete"))
            tables.append(_Table(np.empty((0, order), np.int32), np.empty(0), np.empty(0)))
            continue
        table, (number, heading) = _read_section(path, lines, order, ids, words)
        if len(table.rows) != count:
            problem = f"the header promises {count} {order}-grams but there are {len(table.rows)}"
            raise AsrError(at(path, number, f"{problem}; copy the file again or correct its header"))
        tables.append(table)
        del table
    if heading != "\\end\\":
        raise AsrError(at(path, number, f"expected \\end\\, not {heading}; list every order in the header"))
    while not len(tables[-1].rows):
        tables.pop()
    return _assemble(tuple(words), tables)


def _truncated(path: Path) -> AsrError:
    return AsrError(at(path, None, "the file is truncated: it stops before \\end\\; copy it again"))


def _read_counts(path: Path, lines: _Lines) -> tuple[list[int], tuple[int, str]]:
    """The header's count for each order, and the heading that follows."""
    counts: list[int] = []
    for number, line in lines:
        text = line.strip()
        if text.startswith("\\") and counts and counts[0]:
            return counts, (number, text)
        if (match := _COUNT.fullmatch(text)) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
        elif text:
            raise AsrError(at(path, number, f"expected 'ngram {len(counts) + 1}=COUNT', with some 1-grams"))
    raise _truncated(path)


def _read_section(
    path: Path, lines: _Lines, order: int, ids: dict[str, int], words: list[str]
) -> tuple[_Table, tuple[int, str]]:
    """One order's entries, and the heading that follows. Unigrams are added to `ids` and `words`."""
    rows, logps, backoffs = array("i"), array("d"), array("d")
    lookup, end, infinity = ids.__getitem__, order + 1, np.inf
    for number, line in lines:
        if not (fields := line.split() if line.isascii() else _FIELD.findall(line)):
            continue
        if fields[0][0] == "\\":
            table = _Table(np.asarray(rows).reshape(-1, order), _natural(logps), _natural(backoffs))
            return table, (number, line.strip())
        try:
            logp, backoff = float(fields[0]), 0.0 if len(fields) == end else float(fields[end])
            if not (logp < 1e-3 and backoff < infinity and len(fields) <= end + 1):
                raise ValueError
            if order == 1 and fields[1] not in ids:
                _add_word(fields[1], ids, words)
            rows.extend(map(lookup, fields[1:end]))
        except (ValueError, IndexError, KeyError) as error:
            if next(lines, None) is None:
                break
            problem = f"expected a log10 probability of at most 0, {order} word(s) and an optional back-off"
            if isinstance(error, KeyError):
                problem = f"{error} is not among the 1-grams; add it there"
            raise AsrError(at(path, number, problem)) from None
        logps.append(logp)
        backoffs.append(backoff)
    raise _truncated(path)


def _add_word(word: str, ids: dict[str, int], words: list[str]) -> None:
    if fold(word) in MARKERS:
        ids[word] = ids[fold(word)]
    else:
        ids[word] = len(words)
        words.append(nfc(word))


def _natural(log10s: array) -> Array:
    values = np.asarray(log10s)
    values[values <= _NEVER] = -np.inf
    values *= _LN10
    return values if values.any() else np.zeros(len(values))  # untouched zeros take no memory


def _assemble(words: tuple[str, ...], tables: list[_Table]) -> NgramModel:
    """Sort the tables into a trie. Of repeated n-grams the first is kept. The list is emptied."""
    # A model that does not list </s> lets a sentence end anywhere, at no cost.
    markers = np.arange(len(MARKERS))
    absent = _Table(markers[:, None], np.where(markers == END, 0, -np.inf), np.zeros(len(markers)))
    model = _extended(NgramModel(words, ()), _joined(tables.pop(0), absent))
    while tables:
        model = _extended(model, tables.pop(0))
    return model


def _joined(first: _Table, second: _Table) -> _Table:
    return _Table(*map(np.concatenate, zip(first, second, strict=True)))


def _extended(model: NgramModel, table: _Table) -> NgramModel:
    """The model with one more order. Histories that pruning removed return with their backed-off weight."""
    keys = _keys(model, table.rows)
    if (keys < 0).any():
        lost, top = table.rows[keys < 0, :-1], model.levels[-1]
        listed = _Table(model.rows(model.order, np.arange(len(top.keys))), top.logp, top.backoff)
        restored = _Table(lost, model.logps(lost), np.zeros(len(lost)))
        model = _extended(NgramModel(model.words, model.levels[:-1]), _joined(listed, restored))
        keys = _keys(model, table.rows)
    level = Level(keys, table.logp, table.backoff)
    del table
    if (keys[1:] <= keys[:-1]).any():
        first = np.argsort(keys, kind="stable")
        keys.sort()
        distinct = np.append(True, keys[1:] != keys[:-1])
        first = first[distinct]
        backoff = level.backoff[first] if level.backoff.any() else np.zeros(len(first))
        level = Level(keys[distinct], level.logp[first], backoff)
    return NgramModel(model.words, (*model.levels, level))


def _keys(model: NgramModel, rows: Array) -> Array:
    """Negative where the model lacks the history."""
    keys = np.empty(len(rows), np.int64)
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        keys[start : start + BLOCK] = model.find(block[:, :-1]) * len(model.words) + block[:, -1]
    return keys


def write_arpa(model: NgramModel, path: Path, *, name: str | None = None) -> None:
    """Write an ARPA file, gzipped if named .gz. `name` is the one that it will get, if that is another."""
    path, name = Path(path), name or Path(path).name
    listed = [np.arange(len(level.keys)) for level in model.levels]
    if np.isneginf(model.levels[0].logp[UNKNOWN]) and not _mentions_unknown(model):
        listed[0] = np.delete(listed[0], UNKNOWN)
    try:
        with (
            path.open("wb") as raw,
            io.TextIOWrapper(
                gzip.GzipFile(name, "wb", _GZIP_LEVEL, raw) if name.lower().endswith(".gz") else raw,
                encoding="utf-8",
                newline="\n",
            ) as file,
        ):
            file.write("\\data\\\n")
            file.writelines(f"ngram {order}={len(positions)}\n" for order, positions in enumerate(listed, 1))
            for order, positions in enumerate(track(listed, "Writing the language model"), 1):
                file.write(f"\n\\{order}-grams:\n")
                for start in range(0, len(positions), _BATCH):
                    file.write(_entries(model, order, positions[start : start + _BATCH]))
            file.write("\n\\end\\\n")
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be written ({error.strerror}); check the path")) from None


def _mentions_unknown(model: NgramModel) -> bool:
    ends_one = any((level.keys % len(model.words) == UNKNOWN).any() for level in model.levels[1:])
    return ends_one or any((level.keys // len(model.words) == UNKNOWN).any() for level in model.levels[1:2])


def _entries(model: NgramModel, order: int, positions: Array) -> str:
    level = model.levels[order - 1]
    grams = map(" ".join, np.array(model.words, object)[model.rows(order, positions)].tolist())
    logps, backoffs = (np.maximum(v[positions] / _LN10, _NEVER).tolist() for v in (level.logp, level.backoff))
    return "".join(
        f"{logp:.6f}\t{gram}\t{backoff:.6f}\n" if backoff else f"{logp:.6f}\t{gram}\n"
        for logp, gram, backoff in zip(logps, grams, backoffs, strict=True)
    )
