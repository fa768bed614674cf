"""Pronouncing a list of words by a lexicon or a model, and by G2P where that lacks them."""

import re
import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from asr.errors import AsrError, at
from asr.language.lexicon import Lexicon, Pronunciation, is_event
from asr.language.lexicon_file import read_lexicon
from asr.language.pipeline import TextPipeline
from asr.text import fold, nfc, read_lines

File = str | PathLike[str]


def g2p(
    source: File,
    words: File | Iterable[str],
    nbest: int = 1,
    *,
    keep_stress: bool = False,
    plugins: Iterable[File] = (),
) -> dict[str, tuple[Pronunciation, ...]]:
    """Each word's entries in a lexicon or model file, or else up to `nbest` guesses, or else none.

    `words` is a list, or the path of a file of them.
    """
    if nbest < 1:
        raise AsrError(f"nbest must be at least 1, not {nbest}")
    lexicon, text = _read_source(Path(source), keep_stress, plugins)
    if isinstance(words, str | PathLike):
        words = _read_words(Path(words), lexicon)

    def pronounce(word: str) -> tuple[Pronunciation, ...]:
        if found := text.look_up(word, lexicon):
            return tuple(Pronunciation(word, p.phones, p.probability) for p in found)
        from asr.language.g2p.learning import learn_g2p

        guesses = [] if is_event(word) else learn_g2p(lexicon).guess(word, nbest)
        return tuple(Pronunciation(word, *guess, guessed=True) for guess in guesses)

    return {word: pronounce(word) for word in dict.fromkeys(words)}


def _read_source(path: Path, keep_stress: bool, plugins: Iterable[File]) -> tuple[Lexicon, TextPipeline]:
    """The entries that were given, and the rules that spell other words if there are any."""
    if path.suffix != ".asr" and not zipfile.is_zipfile(path):
        return read_lexicon(path, stress="keep" if keep_stress else "merge"), TextPipeline()
    from asr.inference.model import load

    system = load(path, plugins=plugins).system
    if system.text.unit == "phone":
        raise AsrError(at(path, None, "this model recognises phones and has no words; give its lexicon"))
    return system.lexicon.without_guesses(), system.text


def _read_words(path: Path, lexicon: Lexicon) -> list[str]:
    """Counts or phones after a line's first word, as in missing_words.txt or a lexicon, are not words.

    Of a spreadsheet, the first column is read.
    """
    phones, words = set(lexicon.phones), dict[str, str]()
    for number, line in read_lines(path):
        if path.suffix.lower() in (".csv", ".tsv"):
            line = re.split("[,;\t]", line)[0].strip(' "')
            line = "" if number == 1 and line.lower() in ("word", "words") else line
        fields = nfc(line).split()
        labels = all(
            f in phones or f.rstrip("012") in phones or f.replace(".", "").isdecimal() for f in fields[1:]
        )
        for word in fields[:1] if labels else fields:
            words.setdefault(fold(word), word)
    if not words:
        raise AsrError(at(path, None, "there are no words; write one a line"))
    return list(words.values())
