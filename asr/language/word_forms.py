"""From one run of typed characters, such as `“Twenty-seven,”`, to the words that were spoken."""

from typing import NamedTuple

import regex

from asr.language.lexicon import is_event, is_pause
from asr.language.numerals import NUMERAL, can_spell_numerals, spell_out
from asr.language.text_rules import TextRules
from asr.language.unspoken import is_unknown_speech
from asr.language.vocabulary import UNSPACED, Vocabulary, lower
from asr.text import fold, nfc

LONGEST_HAN_WORD = 4
"""With no lexicon, a longer run of Chinese characters is unspaced text, and each character is a word."""
MOST_EDGE_MARKS = 3
"""How many marks at each end of a word may belong to its spelling in the lexicon."""

_SIGNS = "%&@§$€£¥°"
"""These are spoken when they stand alone or beside a numeral."""
_HYPHENS_AND_APOSTROPHES = str.maketrans("‐‑’‘´`", "--''''")
_STRESS_ACCENT_LANGUAGES = ("ru", "uk", "be", "bg")
_SEPARATOR = (
    r"""--+|(?<!\d)[.,](?![ºª])|[.,](?![\dºª])|(?<!\p{Hebrew})"|"(?!\p{Hebrew})"""
    r"|[;!?…—–―/\\|„¡¿、。，；：！？・।॥،؛؟۔։።፣፡፤\p{Ps}\p{Pe}\p{Pi}\p{Pf}]"
)
_SOUNDLESS = r"\p{Cf}\p{Cc}\p{VS}ˈˌ\u0640\u055b\u055c\u055e"
"""With Arabic's lengthening stroke, and the Armenian ? and !, which stand inside a word."""
_HAN = regex.compile(r"\p{Han}")
_DIGIT = regex.compile(r"\d")


class Token(NamedTuple):
    typed: str
    """In the user's own spelling. Empty if the token before it covers this word too, as `27` does `seven`."""
    word: str
    """As it is looked up."""


Change = tuple[str, str]
"""A kind of change, and the text that underwent it."""


class WordForms:
    """The vocabulary's own spellings always stand. If it is `closed`, other words are split to fit it."""

    def __init__(self, rules: TextRules, vocabulary: Vocabulary, closed: bool) -> None:
        self._rules, self._vocabulary, self._closed = rules, vocabulary, closed
        self._language, self._letters = rules.base_language, rules.letters
        kept = "".join(f"\\U{ord(char):08x}" for char in self._letters)
        not_kept = f"(?![{kept}])" if kept else ""
        letter = rf"[\p{{L}}\p{{M}}\p{{N}}\p{{Co}}{kept}]"
        self._core = regex.compile(rf"{letter}(?:.*{letter})?")
        self._separator = regex.compile(rf"(?:{not_kept}(?![’‘])(?:{_SEPARATOR}))+")
        accent = "|\u0301" if self._language in _STRESS_ACCENT_LANGUAGES else ""
        unwanted = "".join(f"|{regex.escape(char)}" for char in rules.drop)
        self._dropped = regex.compile(rf"{not_kept}(?:[{_SOUNDLESS}]|(?<!\d)\+|\+(?!\d){accent}){unwanted}")
        self._numeral = regex.compile(rf"{not_kept}\d")
        self._words = {fold(nfc(old)): nfc(new) for old, new in rules.replace.items()}
        self._characters = {nfc(old): nfc(new) for old, new in rules.replace_characters.items() if old}
        self._any_characters = regex.compile(r"\L<old>", old=list(self._characters))

    def tokens(self, typed: str, changes: list[Change], capitals: bool = False) -> list[Token]:
        """Adds what it changes to `changes`. With `capitals`, a word that is not known keeps its case."""
        if is_pause(typed) or fold(typed) in self._vocabulary.silent:
            return []
        if is_event(typed) and (self._vocabulary.find(typed) or is_unknown_speech(typed)):
            return [Token(typed, typed)]
        tokens: list[Token] = []
        unspoken = ""
        for piece in self._pieces(typed):
            words = [self._cased(word, capitals) for word in self._spoken(piece, changes)]
            words = [word for word in words if fold(word) not in self._vocabulary.silent]
            if words:
                tokens += [Token("" if i else unspoken + piece, word) for i, word in enumerate(words)]
            unspoken = "" if words else unspoken + piece
        return tokens

    def _pieces(self, typed: str) -> list[str]:
        """The stretches that get times of their own: `yes,no` is two, and so are two words of Chinese."""
        if (typed.isalpha() and typed.isascii()) or self._listed(typed):
            return [typed]
        core = self._core.search(typed)
        ends = [
            m.end() for m in self._separator.finditer(typed) if core and core.start() < m.start() < core.end()
        ]
        pieces = [typed[start:stop] for start, stop in zip([0, *ends], [*ends, len(typed)], strict=True)]
        return [part for piece in pieces for part in self._unspaced(piece)]

    def _unspaced(self, piece: str) -> list[str]:
        core = self._core.search(piece)
        if not core or not UNSPACED.search(piece) or self._listed(piece):
            return [piece]
        if not self._closed and len(_HAN.findall(piece)) <= LONGEST_HAN_WORD:
            return [piece]
        parts = (self._vocabulary if self._closed else Vocabulary(())).split_unspaced(core[0])
        parts[0] = piece[: core.start()] + parts[0]
        parts[-1] += piece[core.end() :]
        return parts

    def _listed(self, text: str) -> tuple[int, int] | None:
        """The span of the text, with as many of its edge marks as may be, that is known or to be replaced."""
        if not self._vocabulary and not self._words:
            return None
        core = self._core.search(text)
        first, last = core.span() if core else (0, len(text))
        starts = range(max(first - MOST_EDGE_MARKS, 0), first + 1)
        stops = range(min(last + MOST_EDGE_MARKS, len(text)), last - 1, -1)
        for start, stop in sorted(
            ((a, b) for a in starts for b in stops), key=lambda span: span[0] - span[1]
        ):
            if fold(text[start:stop]) in self._words or self._is_known(text[start:stop]):
                signed = set(_SIGNS) & set(text[:start] + text[stop:]) and _DIGIT.search(text)
                return None if signed else (start, stop)
        return None

    def _is_known(self, word: str) -> bool:
        """A full stop ends the sentence, though CMUdict has `in.` and `no.` beside `in` and `no`."""
        if len(word) > 2 and word[-1] == "." and word[:-1].isalpha() and "." not in self._letters:
            return bool(self._vocabulary.find(word) and not self._vocabulary.find(word[:-1]))
        return bool(self._vocabulary.find(word))

    def _spoken(self, text: str, changes: list[Change]) -> list[str]:
        if self._characters:
            changes += [("replacements", old) for old in self._any_characters.findall(text)]
            text = nfc(self._any_characters.sub(lambda old: self._characters[old[0]], text))
        return [word for part in text.split() for word in self._words_of(part, changes)]

    def _words_of(self, text: str, changes: list[Change]) -> list[str]:
        span = None if set(self._rules.drop) & set(text) else self._listed(text)
        if span is None:
            changes += [("characters", char) for char in self._dropped.findall(text)]
            text = nfc(self._dropped.sub("", text))
            text = "".join(c if c in self._letters else c.translate(_HYPHENS_AND_APOSTROPHES) for c in text)
            span = self._listed(text) or self._bare(text)
        changes += [("punctuation", mark) for mark in text[: span[0]] + text[span[1] :]]
        word = text[span[0] : span[1]]
        if fold(word) in self._words:
            changes.append(("replacements", word))
            return self._words[fold(word)].split()
        if not word or self._vocabulary.find(word):
            return [word] if word else []
        if word in _SIGNS or self._numeral.search(word):
            if said := spell_out(word, self._rules.language):
                changes.append(("numerals", word))
                return [part for one in said for part in self._parts(one, []) if self._is_said(part)]
            if NUMERAL.match(word.lstrip(_SIGNS)):
                changes.append(("unknown numerals", word))
        return self._parts(word, changes)

    def _bare(self, text: str) -> tuple[int, int]:
        """The span without the punctuation at its edges."""
        core = self._core.search(text)
        if not core:
            signs = [i for i, char in enumerate(text) if char in _SIGNS]
            return (signs[0], signs[0] + 1) if len(signs) == 1 else (0, 0)
        start, stop = core.span()
        before = start > 0 and text[start - 1] in _SIGNS and text[start].isdecimal()
        after = stop < len(text) and text[stop] in _SIGNS and text[stop - 1].isdecimal()
        start -= before
        signed = start > 0 and text[start - 1] in "-−" and text[start + before].isdecimal()
        negative = signed and "-" not in text[: start - 1] and can_spell_numerals(self._rules.language)
        return start - negative, stop + after

    def _is_said(self, word: str) -> bool:
        """The `and` of `one hundred and five` is optional, so a lexicon without it needs no guess."""
        return word != "and" or not self._closed or self._vocabulary.find(word) is not None

    def _parts(self, word: str, changes: list[Change]) -> list[str]:
        if not self._closed or self._vocabulary.find(word):
            return [word]
        if "\u0301" in word and self._vocabulary.find(bare := word.replace("\u0301", "")):
            changes.append(("characters", "\u0301"))
            return [bare]
        split = self._vocabulary.split_unspaced if UNSPACED.search(word) else self._vocabulary.split_at_joints
        parts = split(word) or [word]
        if len(parts) > 1:
            changes.append(("splits", word))
        return parts

    def _cased(self, word: str, capitals: bool) -> str:
        """In lower case, unless its line is in capitals or the lexicon gives it a case of its own."""
        found = self._vocabulary.find(word)
        if self._rules.case == "keep":
            cased = word
        else:
            cased = (
                word if capitals and word.isupper() and "İ" not in word else nfc(lower(word, self._language))
            )
        if found and (fold(found) != fold(cased) or not (capitals or found.isupper())):
            return found
        return cased
