"""Matching transcripts as people write them, with punctuation, to a lexicon."""

import unicodedata
from collections.abc import Iterable

from asr.language.lexicon import SILENCE, Lexicon, graphemes, is_event

_MEANINGFUL = "'’[]{}-"
"""Punctuation that may belong to a word, as in 'em, [noise] and a broken-off wor-."""
_SPOKEN = "%&@#§"


def spoken_words(words: Iterable[str], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Each word as the user spelt it and as it is looked up. Pauses and bare punctuation are left out."""
    return [(word, key) for word in words if (key := _key(word, lexicon))]


def is_pronounced(key: str, lexicon: Lexicon, phones: Iterable[str]) -> bool:
    """Noises such as [laughter] need no pronunciation."""
    return is_event(key) or any(set(entry.phones).issubset(phones) for entry in lexicon.lookup(key))


def _key(word: str, lexicon: Lexicon) -> str:
    marks = {char for char in word if unicodedata.category(char)[0] == "P"} - set(_SPOKEN)
    bare = word.strip("".join(marks))
    for key in (word, word.strip("".join(marks - set(_MEANINGFUL))), bare):
        if found := lexicon.lookup(key):
            return "" if all(entry.phones == (SILENCE,) for entry in found) else key
        if is_event(key):
            return "" if graphemes(key) == (SILENCE,) else key
    return bare
