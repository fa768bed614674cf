"""The text pipeline: text as typed -> tokens -> pronunciations, and the units that are scored."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from asr.language.g2p.guesses import guessed
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation, graphemes, is_event
from asr.language.normaliser import Normaliser, Text, Verbatim
from asr.language.spelling import Speller
from asr.language.text_rules import TextRules
from asr.language.word_forms import Token
from asr.runtime.digest import digest, source_digest
from asr.runtime.store import Store
from asr.text import fold

_MEANINGFUL = "'’[]{}-"
"""Punctuation that may belong to a word, as in 'em, [noise] and a broken-off wor-."""
_SPOKEN = "%&@#§"


@dataclass(frozen=True, eq=False)
class TextPipeline:
    """A system's rules for text. They are stored in its model file."""

    spelling: Literal["lexicon", "letters"] = "lexicon"
    """With `letters`, a word that the lexicon lacks is pronounced as it is spelt."""
    unit: Literal["word", "phone"] = "word"
    """What is recognised and scored. Unlike words, phones are case-sensitive."""
    folding: Mapping[str, str | None] | None = None
    """Rewrites references and hypotheses before they are scored. None drops a unit."""
    rules: TextRules | None = field(default_factory=TextRules)
    """None takes text verbatim, as models of 0.2.0 did: only alignment ignores punctuation around a word."""
    g2p: bool = False
    """Whether a word that is neither in the lexicon nor spelt is guessed by G2P, learnt from the lexicon."""

    @cached_property
    def key(self) -> str:
        """Of all that training depends on."""
        return digest(self.spelling, repr(self.rules), self.g2p, source_digest(__name__))

    @cached_property
    def _speller(self) -> Callable[[str], tuple[str, ...]]:
        return Speller(self.rules).phones if self.rules else graphemes

    def in_language(self, language: str | None) -> "TextPipeline":
        """With `--language`. A verbatim pipeline takes the default rules along with it."""
        if language is None:
            return self
        return replace(self, rules=(self.rules or TextRules()).in_language(language))

    def normaliser(self, lexicon: Lexicon | None) -> Normaliser:
        """For any amount of text, of which it counts the changes."""
        if self.rules is None:
            return Verbatim()
        known = lexicon.vocabulary(self.rules.base_language) if lexicon else ()
        return Normaliser(self.rules, known, closed=self.spelling == "lexicon")

    def tokens(self, typed: Text, lexicon: Lexicon) -> list[Token]:
        """The spoken words of a transcript, each with its typed form."""
        if self.rules:
            return self.normaliser(lexicon).tokens(typed)
        return [Token(text, word) for text in Verbatim().spoken(typed) if (word := self._word(text, lexicon))]

    def pronounce(self, word: str, lexicon: Lexicon, store: Store | None = None) -> tuple[Pronunciation, ...]:
        """The lexicon's pronunciations of a word, or else the pipeline's own. Empty if neither has one."""
        return self.look_up(word, lexicon) or self.guesses([word], lexicon, store)

    def look_up(self, word: str, lexicon: Lexicon) -> tuple[Pronunciation, ...]:
        """As `pronounce`, but with no new guess."""
        return self._whole(word, lexicon) or self._by_parts(word, lexicon)

    def _whole(self, word: str, lexicon: Lexicon) -> tuple[Pronunciation, ...]:
        found = lexicon.lookup(word)
        if not found and self.spelling == "letters" and (letters := self._speller(word)):
            return (Pronunciation(word, letters),)
        return found

    def _by_parts(self, word: str, lexicon: Lexicon) -> tuple[Pronunciation, ...]:
        """A grammar or an ARPA model may have `27` or `x-ray`. Each part takes its first pronunciation."""
        if self.rules is None or is_event(word) or (word.isascii() and word.isalpha()):
            return ()
        parts = [self._whole(part, lexicon) for part in self.normaliser(lexicon).spoken([word])]
        if not parts or not all(parts):
            return ()
        return (Pronunciation(word, tuple(phone for found in parts for phone in found[0].phones)),)

    def guesses(
        self, words: Iterable[str], lexicon: Lexicon, store: Store | None = None
    ) -> tuple[Pronunciation, ...]:
        """G2P's pronunciations of those words that the lexicon lacks. `store` keeps a large G2P model."""
        if not self.g2p or self.spelling != "lexicon":
            return ()
        missing = _distinct(word for word in words if not self.look_up(word, lexicon))
        return tuple(p for word in missing for p in guessed(word, lexicon, store))

    def lexicon_for(self, words: Iterable[str], lexicon: Lexicon, store: Store | None = None) -> Lexicon:
        """A lexicon of these words alone, as `pronounce` gives them. The first spelling of each is kept."""
        return Lexicon(tuple(p for word in _distinct(words) for p in self.pronounce(word, lexicon, store)))

    def is_pronounced(self, word: str, lexicon: Lexicon, phones: Iterable[str]) -> bool:
        """Whether it can be said with these phones. Noises such as [laughter] need no pronunciation."""
        return is_event(word) or any(set(p.phones).issubset(phones) for p in self.pronounce(word, lexicon))

    def phones_of(self, words: Iterable[str], lexicon: Lexicon) -> tuple[str, ...]:
        """By each word's first pronunciation. A word with none is one garbage phone."""
        found = (own[0].phones if (own := self.look_up(word, lexicon)) else (GARBAGE,) for word in words)
        return tuple(phone for phones in found for phone in phones if phone != SILENCE)

    def _word(self, typed: str, lexicon: Lexicon) -> str:
        marks = {char for char in typed if unicodedata.category(char)[0] == "P"} - set(_SPOKEN)
        bare = typed.strip("".join(marks))
        for word in (typed, typed.strip("".join(marks - set(_MEANINGFUL))), bare):
            if found := self.look_up(word, lexicon):
                return "" if all(entry.phones == (SILENCE,) for entry in found) else word
            if is_event(word):
                return "" if graphemes(word) == (SILENCE,) else word
        return bare


def _distinct(words: Iterable[str]) -> list[str]:
    """Sorted, each in the first spelling met."""
    spellings: dict[str, str] = {}
    for word in words:
        spellings.setdefault(fold(word), word)
    return [word for _, word in sorted(spellings.items())]
