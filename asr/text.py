"""Reading users' text files, and deciding when two spellings are the same word."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Self

from asr.errors import AsrError, at

_UNDECODED = re.compile("[\udc80-\udcff]")
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Every line of a UTF-8 file (gzipped if named .gz) with its number, without its line end.

    The text is not normalised, since a path in it must keep its exact characters.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                    raise AsrError(at(path, number, "this is not UTF-8 text; save it as UTF-8"))
                yield number, line.rstrip("\n")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise AsrError(at(path, None, f"the gzip file is damaged ({error}); copy it again")) from None
    except OSError as error:
        raise AsrError(at(path, None, f"cannot be read ({error.strerror}); check the path")) from None


class Lines(tuple[str, ...]):
    """A transcript's words, which remember where its lines begin, since speaker labels stand there."""

    starts: tuple[int, ...] = ()
    """The index of each line's first word. With none, the words are from the middle of a line."""

    @classmethod
    def of(cls, lines: Iterable[tuple[str, ...]]) -> Self:
        filled = [line for line in lines if line]
        words = cls(word for line in filled for word in line)
        words.starts = tuple(accumulate(map(len, filled[:-1]), initial=0))
        return words


def lines_of(text: str | Iterable[str]) -> list[str]:
    """What comes before the first start of a line, which is usually nothing, and then each line."""
    if isinstance(text, str):
        return ["", *text.splitlines()]
    if isinstance(text, Lines):
        return [" ".join(text[start:stop]) for start, stop in pairwise((0, *text.starts, len(text)))]
    return ["", " ".join(text)]


def nfc(text: str) -> str:
    """Composed form. Unlike NFKC it keeps tʰ apart from th."""
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=1 << 18)
def fold(word: str) -> str:
    """The key under which words match: letter case, composition and apostrophe shape ignored."""
    return word.lower() if word.isascii() else nfc(word.lower()).translate(_APOSTROPHES)
