"""Finding typed words in a lexicon: in another spelling, or as several of its words."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property

import regex

from asr.text import fold

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
"""A character of a script that is written without spaces between words."""
LONGEST_WORD = 40
"""Characters. No longer stretch is looked up when a word is split."""
_JOINTS = "-'’_:=·."
_TURKISH = frozenset("ıİğĞ")
_UNKNOWN_COST = 1000


def lower(word: str, language: str = "") -> str:
    """Turkish lowers I to ı. With no language, a word's other letters may show that it is Turkish."""
    if language in ("tr", "az") or (not language and not _TURKISH.isdisjoint(word)):
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()


class Vocabulary:
    """The words of a lexicon, which may be none."""

    def __init__(self, words: Iterable[str], language: str = "", silent: Iterable[str] = ()) -> None:
        self._exact, self._language = dict.fromkeys(words), language
        self.silent = frozenset(map(fold, silent))
        """The words that the lexicon pronounces as silence, folded."""

    def __bool__(self) -> bool:
        return bool(self._exact)

    @cached_property
    def _lowered(self) -> dict[str, str]:
        return {fold(lower(word, self._language)): word for word in reversed(self._exact)}

    @cached_property
    def _loose(self) -> dict[str, str]:
        return {key: word for word in reversed(self._exact) for key in self._loose_keys(word)}

    def _loose_keys(self, word: str) -> list[str]:
        """These also ignore what changes with letter case: ß against ss, and which i a capital I is."""
        lowered = [lower(word, self._language), *[lower(word, "tr")] * ("I" in word)]
        return [fold(key.casefold()) for key in lowered]

    def find(self, word: str) -> str | None:
        """The word as the lexicon spells it."""
        if word in self._exact:
            return word
        found = self._lowered.get(fold(lower(word, self._language)))
        return found or next(filter(None, map(self._loose.get, self._loose_keys(word))), None)

    def split_at_joints(self, word: str) -> list[str] | None:
        """`twenty-seven` or `l'vin` as the fewest words of the lexicon. A joint may belong to either side.

        Hyphenated parts that the lexicon lacks stand as they are, if it has any of the others.
        """
        cuts = sorted(
            {0, len(word), *(i + k for i, char in enumerate(word) if char in _JOINTS for k in (0, 1))}
        )
        parts = [part for part in self._cheapest(word, cuts) if part.strip(_JOINTS)]
        if all(map(self.find, parts)):
            return parts
        halves = [half for half in word.split("-") if half]
        if len(halves) > 1 and any(map(self.find, halves)):
            return [part for half in halves for part in self.split_at_joints(half) or [half]]
        return None

    def split_unspaced(self, text: str) -> list[str]:
        """The fewest words of the lexicon. A character that is in none of them stands alone."""
        cuts = [
            i
            for i in range(1, len(text))
            if unicodedata.category(text[i])[0] != "M" and UNSPACED.search(text, i - 1, i + 1)
        ]
        return self._cheapest(text, [0, *cuts, len(text)])

    def _cheapest(self, text: str, cuts: list[int]) -> list[str]:
        """The division at some of `cuts` with the fewest unknown pieces, and then the fewest pieces."""
        best = [(0, 0)]
        for j, stop in enumerate(cuts[1:], 1):
            last = text[cuts[j - 1] : stop]
            choices = [(best[j - 1][0] + (2 if last in _JOINTS else _UNKNOWN_COST), j - 1)]
            for i in range(max(j - LONGEST_WORD, 0), j):
                piece = text[cuts[i] : stop]
                if piece not in _JOINTS and self.find(piece):
                    choices.append((best[i][0] + 1, i))
            best.append(min(choices, key=lambda choice: (choice[0], -choice[1])))
        pieces, j = [], len(cuts) - 1
        while j:
            pieces.append(text[cuts[best[j][1]] : cuts[j]])
            j = best[j][1]
        return pieces[::-1]
