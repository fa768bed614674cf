"""Transcripts as typed -> the words that are scored, by the text pipeline that runs use."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from typing import Protocol

from asr.errors import AsrError
from asr.language.lexicon import Lexicon
from asr.language.normaliser import Normaliser
from asr.language.pipeline import TextPipeline
from asr.language.text_changes import TextChanges
from asr.scoring.aligning import Transcripts
from asr.scoring.folding import FOLDINGS
from asr.scoring.markup import has_marks, rewritten
from asr.text import fold


class HasText(Protocol):
    @property
    def text(self) -> TextPipeline: ...
    @property
    def lexicon(self) -> Lexicon: ...


class HasSystem(Protocol):
    """A loaded model."""

    @property
    def system(self) -> HasText: ...


def tells_case(text: TextPipeline) -> bool:
    return text.unit == "phone" or (text.rules is not None and text.rules.case == "keep")


class Normalising:
    """What `score`'s options mean for text. Phones, such as `h#` and `@`, are taken verbatim."""

    def __init__(
        self,
        folding: Mapping[str, str | None] | None,
        case_sensitive: bool,
        verbatim: bool,
        language: str | None,
        model: HasSystem | None,
    ) -> None:
        if verbatim and (language or model):
            raise AsrError("verbatim scoring applies no text rules; give it no language and no model")
        text = (model.system.text if model else TextPipeline()).in_language(language)
        phones = case_sensitive or folding in FOLDINGS.values()
        self._verbatim = verbatim or text.unit == "phone" or (phones and not language and not model)
        self.folding = (text.folding if folding is None else folding) or {}
        self.case_sensitive = case_sensitive or tells_case(text)
        if text.rules and case_sensitive:
            text = replace(text, rules=replace(text.rules, case="keep"))
        self._text, self._lexicon = text, model.system.lexicon if model else None

    def apply(self, transcripts: Transcripts) -> tuple[Transcripts, TextChanges]:
        """The words to score, and what was changed. What the folding names is left for it to rewrite."""
        if self._verbatim or (rules := self._text.rules) is None:
            return dict(transcripts), TextChanges()
        named = [word for pair in self.folding.items() for word in pair if word]
        kept, tags = set(map(fold, named)), Counter[str]()
        if self._lexicon is None:
            normaliser = Normaliser(rules, named, closed=False)
        else:
            normaliser = self._text.normaliser(self._lexicon)
        is_tag = cache(lambda word: normaliser.is_tag(word) and fold(word) not in kept)

        def scored(typed: Sequence[str]) -> list[str]:
            spoken = normaliser.spoken(typed)
            if any(map(is_tag, spoken)):
                tags.update(filter(is_tag, spoken))
                return list(filterfalse(is_tag, spoken))
            return spoken

        # Most transcripts hold only plain words that have come through unchanged before. A user's own
        # patterns may span words, so with those every transcript goes through.
        unchanged: set[str] = set()
        words = dict(transcripts)
        for id, typed in transcripts.items():
            if not unchanged.issuperset(typed):
                words[id] = found = rewritten(typed, scored) if has_marks(typed) else scored(typed)
                if not (rules.notes or rules.speaker_labels) and found == list(typed):
                    unchanged.update(filter(str.isalpha, found))
        changes = normaliser.changes
        for tag, times in tags.items():
            changes.add("notes", tag, times)
        return words, changes
