"""Text as it is typed -> the words that were spoken, with or without a lexicon.

>>> Normaliser(TextRules(language="en")).words("ANNA: “Room 27,” she said. [door slams]")
['room', 'twenty', 'seven', 'she', 'said']
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from asr.language.lexicon import is_event
from asr.language.numerals import join_thousands
from asr.language.text_changes import TextChanges
from asr.language.text_rules import TextRules
from asr.language.unspoken import Unspoken
from asr.language.vocabulary import Vocabulary
from asr.language.word_forms import Change, Token, WordForms
from asr.text import lines_of, nfc

Text = str | Iterable[str]
"""A transcript of any number of lines, or its whitespace-separated words."""


class _Forms(dict[str, tuple[str, ...]]):
    """The words of each distinct run of characters, worked out once, since a large text has few of them."""

    def __init__(self, forms: WordForms, capitals: bool, met: Callable[[Iterable[str]], None]) -> None:
        self._forms, self._capitals, self._met = forms, capitals, met
        self.changes: dict[str, list[Change]] = {}
        self.seen: Counter[str] = Counter()

    def tokens(self, typed: str) -> list[Token]:
        changes: list[Change] = []
        tokens = self._forms.tokens(typed, changes, self._capitals)
        if sum(bool(token.typed) for token in tokens) > 1:
            changes.append(("splits", typed))
        if changes:
            self.changes[typed] = changes
        return tokens

    def __missing__(self, typed: str) -> tuple[str, ...]:
        words = self[typed] = tuple(token.word for token in self.tokens(typed))
        self._met(words)
        return words


class Normaliser:
    """Applies the rules, and counts what it changes.

    `vocabulary` is a lexicon's words. They stand as they are spelt there, marks and all. Unless `closed` is
    false, other words are split into them where that is possible.
    """

    def __init__(
        self,
        rules: TextRules | None = None,
        vocabulary: Iterable[str] | Vocabulary = (),
        *,
        closed: bool = True,
    ) -> None:
        rules = rules or TextRules()
        known = (
            vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary, rules.base_language)
        )
        closed = closed and bool(known)
        self._removed, self._letters = TextChanges(), rules.letters
        self._unspoken = Unspoken(rules, known, closed, self._removed.add)
        digits_are_words = known.find("000") or any(map(str.isdecimal, rules.letters))
        self._numeral_language = None if digits_are_words else rules.language
        forms = WordForms(rules, known, closed)
        self._tags: set[str] = set()
        self._mixed = _Forms(forms, False, self._note_tags)
        self._capitals = (
            self._mixed if rules.base_language in ("tr", "az") else _Forms(forms, True, self._note_tags)
        )

    def tokens(self, text: Text) -> list[Token]:
        """What is aligned: each spoken word with its typed form. Unknown speech, such as <unk>, is one."""
        return [token for forms, runs in self._lines(text) for run in runs for token in forms.tokens(run)]

    def spoken(self, text: Text) -> list[str]:
        """The words of `tokens`, which is what acoustic models are trained on."""
        words: list[str] = []
        for forms, runs in self._lines(text):
            words += chain.from_iterable(map(forms.__getitem__, runs))
        return words

    def words(self, text: Text) -> list[str]:
        """What is scored: `spoken` without tags such as <unk>."""
        return [word for word in self.spoken(text) if not self.is_tag(word)]

    def sentences(self, lines: Iterable[Text]) -> Iterator[list[str]]:
        """What a language model is estimated from: the `words` of each line that has any, and <unk>."""
        for line in lines:
            words = self.spoken(line)
            if self._tags and not self._tags.isdisjoint(words):
                words = [word for word in words if word not in self._tags or word.lower() == "<unk>"]
            if words:
                yield words

    def is_tag(self, word: str) -> bool:
        return is_event(word) and word[0] not in self._letters

    @property
    def changes(self) -> TextChanges:
        """In all the text so far."""
        total = TextChanges()
        total.counts.update({kind: counts.copy() for kind, counts in self._removed.counts.items()})
        for forms in {id(forms): forms for forms in (self._mixed, self._capitals)}.values():
            for typed, changes in forms.changes.items():
                for kind, text in changes:
                    total.add(kind, text, forms.seen[typed])
        return total

    def _note_tags(self, words: Iterable[str]) -> None:
        self._tags.update(filter(self.is_tag, words))

    def _lines(self, text: Text) -> Iterator[tuple[_Forms, list[str]]]:
        """A line in capitals keeps them, since some corpora are written so throughout."""
        lines = lines_of(text)
        dialogue = len(lines) > 2 and self._unspoken.is_dialogue(list(filter(str.strip, lines)))
        for number, typed in enumerate(lines):
            if typed:
                line = self._unspoken.remove(nfc(typed), starts_line=number > 0, dialogue=dialogue)
                line = join_thousands(line, self._numeral_language)
                forms, runs = self._capitals if line.isupper() else self._mixed, line.split()
                forms.seen.update(runs)
                yield forms, runs


class Verbatim(Normaliser):
    """Changes nothing."""

    def tokens(self, text: Text) -> list[Token]:
        return [Token(word, word) for word in self.spoken(text)]

    def spoken(self, text: Text) -> list[str]:
        return text.split() if isinstance(text, str) else list(text)

    def is_tag(self, word: str) -> bool:
        return False
