"""Words and their pronunciations."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from asr.language.vocabulary import Vocabulary
from asr.runtime.digest import digest
from asr.text import fold

SILENCE = "<sil>"
GARBAGE = "<spn>"
"""The phone that absorbs words with no pronunciation."""

_PAUSES = {SILENCE, "<s>", "</s>", "<eps>", "!sil", "[sil]", "<silence>", "[silence]"}
_BRACKETED = re.compile(r"<.+>|\[.+\]|\{.+\}|\+\+.+\+\+")
_ENGLISH_CLITIC = re.compile(r"'(?=(?:s|t|d|m|ll|re|ve)\W*$)")
_QUOTED = re.compile(r"^\W*'(.+)'\W*$")
_SILENT = re.compile("[\u0640\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
"""The Arabic stretching stroke and the variation selectors, which change only a letter's shape."""
_MODIFYING_CLASSES = {7, 8, 9, 21, 24, 25, 33}
"""Unicode combining classes of the nukta, kana voicing, virama, dagesh, shin and sin dots, and shadda."""


@dataclass(frozen=True)
class Pronunciation:
    word: str
    phones: tuple[str, ...]
    probability: float = 1.0
    silence_after: float | None = None
    """The learnt chance of a pause after this word; None takes the default."""
    place: int | None = None
    """Set only for a phone that stands as a word in phone recognition: its position in the real word."""
    guessed: bool = False
    """Whether it comes from G2P."""


@dataclass(frozen=True)
class Lexicon:
    pronunciations: tuple[Pronunciation, ...]

    @cached_property
    def _by_word(self) -> dict[str, tuple[Pronunciation, ...]]:
        table: dict[str, tuple[Pronunciation, ...]] = {}
        for entry in self.pronunciations:
            key = fold(entry.word)
            table[key] = (*table.get(key, ()), entry)
        return table

    @cached_property
    def as_json(self) -> str:
        """As a model file holds it."""
        rows = [
            (p.word, p.phones, p.probability, p.silence_after, p.place, p.guessed)
            for p in self.pronunciations
        ]
        return json.dumps(rows, check_circular=False)

    @cached_property
    def key(self) -> str:
        return digest(self.as_json)

    def lookup(self, word: str) -> tuple[Pronunciation, ...]:
        """The pronunciations of a word in any spelling that folds to it; empty if it has none."""
        return self._by_word.get(fold(word), ())

    def updated(self, entries: Sequence[Pronunciation]) -> "Lexicon":
        """With these entries, which replace any that it has for the same words."""
        if not entries:
            return self
        given = {fold(entry.word) for entry in entries}
        return Lexicon((*(p for p in self.pronunciations if fold(p.word) not in given), *entries))

    def without_guesses(self) -> "Lexicon":
        return Lexicon(tuple(p for p in self.pronunciations if not p.guessed))

    def vocabulary(self, language: str = "") -> Vocabulary:
        """Its words, for the text pipeline to find. Letter case depends on the language."""
        if language not in self._vocabularies:
            paused = (p.word for p in self.pronunciations if p.phones == (SILENCE,))
            silent = (word for word in paused if all(p.phones == (SILENCE,) for p in self.lookup(word)))
            given = (p.word for p in self.pronunciations if not p.guessed)  # a guess must not change tokens
            self._vocabularies[language] = Vocabulary(given, language, silent)
        return self._vocabularies[language]

    @cached_property
    def _vocabularies(self) -> dict[str, Vocabulary]:
        return {}

    @cached_property
    def phones(self) -> tuple[str, ...]:
        """The speech phones, sorted."""
        return tuple(sorted({p for entry in self.pronunciations for p in entry.phones} - {SILENCE, GARBAGE}))


def is_pause(word: str) -> bool:
    return fold(word) in _PAUSES


def is_event(word: str) -> bool:
    """Whether a token names a pause or a noise, such as <sil> or [laughter], and not a spoken word."""
    return fold(word) in _PAUSES or _BRACKETED.fullmatch(word) is not None


def graphemes(word: str, letters: str | None = None, *, cased: bool = False) -> tuple[str, ...]:
    """The units of a word's spelling; empty if it is all punctuation.

    An apostrophe is a unit, since many orthographies write a glottal stop or an ejective with it,
    unless it quotes the word or starts an English clitic. Other punctuation, digits and symbols are units
    only if they are among `letters`. Without `letters`, as in older models, all digits and symbols are.
    """
    key = fold(word)
    if is_event(key) and key[0] not in (letters or ""):
        return (SILENCE if key in _PAUSES else GARBAGE,)
    key = word if cased else key
    if "'" not in (letters or ""):
        key = _ENGLISH_CLITIC.sub("", _QUOTED.sub(r"\1", key))
    key, classes = _SILENT.sub("", key).replace("ς", "σ"), "LMNS" if letters is None else "LM"
    units: list[str] = []
    for char in key:
        if units and _is_diacritic(char):
            units[-1] += char
        elif "가" <= char <= "힣":
            units.extend(unicodedata.normalize("NFD", char))
        elif char in "'" + (letters or "") or unicodedata.category(char)[0] in classes:
            units.append(char)
    return tuple(units) if set(units) - {"'"} else ()


def _is_diacritic(char: str) -> bool:
    """Accents alter their letter. Other marks, such as Indic and Thai vowel signs, are sounds themselves."""
    generic = unicodedata.name(char, "").startswith("COMBINING")
    return generic or unicodedata.combining(char) in _MODIFYING_CLASSES
