"""Words and their pronunciations."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from asr.text import fold

SILENCE = "<sil>"
GARBAGE = "<spn>"
"""The phone that absorbs words with no pronunciation."""


@dataclass(frozen=True)
class Pronunciation:
    word: str
    phones: tuple[str, ...]
    probability: float = 1.0
    silence_after: float | None = None
    """The learnt chance of a pause after this word; None takes the default."""


@dataclass(frozen=True)
class Lexicon:
    pronunciations: tuple[Pronunciation, ...]
    graphemic: bool = False
    """Words are spelt with their letters, so any new word can be pronounced."""

    @cached_property
    def _by_word(self) -> dict[str, tuple[Pronunciation, ...]]:
        table: dict[str, tuple[Pronunciation, ...]] = {}
        for entry in self.pronunciations:
            table[fold(entry.word)] = (*table.get(fold(entry.word), ()), entry)
        return table

    def lookup(self, word: str) -> tuple[Pronunciation, ...]:
        """The pronunciations of a word in any spelling that folds to it; empty if it has none."""
        found = self._by_word.get(fold(word), ())
        if not found and self.graphemic and (letters := graphemes(word)):
            return (Pronunciation(word, letters),)
        return found

    @cached_property
    def phones(self) -> tuple[str, ...]:
        """The speech phones, sorted."""
        return tuple(sorted({p for entry in self.pronunciations for p in entry.phones} - {SILENCE, GARBAGE}))

    @classmethod
    def of_graphemes(cls, words: Iterable[str]) -> "Lexicon":
        spellings = {fold(word): word for word in sorted(set(words), reverse=True)}
        entries = (Pronunciation(word, graphemes(word)) for _, word in sorted(spellings.items()))
        return cls(tuple(entry for entry in entries if entry.phones), graphemic=True)


def graphemes(word: str) -> tuple[str, ...]:
    return tuple(fold(word))
