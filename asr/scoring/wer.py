"""Word, character and sentence error rates, with the alignments behind them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar

from rapidfuzz.distance import Levenshtein

from asr.errors import AsrError, suggest
from asr.scoring.counts import Counts, count, finite, percent
from asr.scoring.edits import SCLITE_MAX_WORDS, sclite_scripts, unit_script
from asr.text import fold, nfc

Transcripts = Mapping[str, Sequence[str]]
Weights = Literal["unit", "sclite"]
Pair = tuple[str | None, str | None]
Label = TypeVar("Label", bound=Hashable)

_DROPPED = 0


class Vocabulary(dict[str, int]):
    """Maps words to integers as they are met. Spellings that count as the same word share a number."""

    def __init__(self, folding: Mapping[str, str | None], case_sensitive: bool) -> None:
        self._key = nfc if case_sensitive else fold
        self._folding = {self._key(source): target for source, target in folding.items()}
        self._numbers: dict[str, int] = {}
        self._keys = [""]
        self._spellings = [""]

    def __missing__(self, word: str) -> int:
        target = self._folding.get(self._key(word), word)
        self[word] = number = _DROPPED if target is None else self._number(target)
        return number

    def _number(self, word: str) -> int:
        key = self._key(word)
        if key not in self._numbers:
            self._numbers[key] = len(self._keys)
            self._keys.append(key)
            self._spellings.append(word)
        return self._numbers[key]

    def encode(self, words: Iterable[str]) -> tuple[int, ...]:
        """The numbers of the words that the folding keeps."""
        return tuple(filter(None, map(self.__getitem__, words)))

    def text(self, numbers: Iterable[int]) -> str:
        """The characters that are compared, with a space between words."""
        return " ".join([self._keys[number] for number in numbers])

    def spelling(self, word: str | None) -> str | None:
        """The first spelling seen of a word, after folding."""
        return None if word is None else self._spellings[self[word]]


class Score(Counts):
    """The pooled counts of a set of hypotheses, and the detail behind them. `score` makes one.

    `scripts` has each utterance's steps: C correct, S substitution, D deletion, I insertion.
    `missing` ids have no hypothesis and count as deletions. `extra` ids have no reference and do not count.
    """

    def __init__(
        self,
        references: Transcripts,
        hypotheses: Transcripts,
        speakers: Mapping[str, str],
        vocabulary: Vocabulary,
        weights: Weights,
    ) -> None:
        self.references = {id: tuple(words) for id, words in references.items()}
        self.hypotheses = {id: tuple(hypotheses.get(id, ())) for id in references}
        self.speakers = dict(speakers)
        self.missing = tuple(id for id in references if id not in hypotheses)
        self.extra = tuple(id for id in hypotheses if id not in references)
        self._vocabulary = vocabulary
        self._refs = list(map(vocabulary.encode, self.references.values()))
        self._hyps = list(map(vocabulary.encode, self.hypotheses.values()))
        if weights == "sclite":
            scripts = sclite_scripts(self._refs, self._hyps)
        else:
            scripts = list(map(unit_script, self._refs, self._hyps))
        self.scripts = dict(zip(references, scripts, strict=True))
        super().__init__(**vars(count(scripts)))

    @cached_property
    def cer(self) -> float:
        """Character error rate in percent, with unit costs. The space between words is a character."""
        errors = characters = 0
        for ref, hyp in zip(self._refs, self._hyps, strict=True):
            text = self._vocabulary.text(ref)
            characters += len(text)
            if ref != hyp:
                errors += Levenshtein.distance(text, self._vocabulary.text(hyp))
        return percent(errors, characters)

    @cached_property
    def utterances(self) -> dict[str, Counts]:
        """Each utterance's counts, in the order of the references."""
        return {id: count([script]) for id, script in self.scripts.items()}

    def by(self, groups: Mapping[str, Label]) -> dict[Label, Counts]:
        """Counts pooled under each utterance's label. Utterances without one are left out."""
        scripts = defaultdict(list)
        for id, script in self.scripts.items():
            if id in groups:
                scripts[groups[id]].append(script)
        return {label: count(group) for label, group in scripts.items()}

    def by_speaker(self) -> dict[str, Counts]:
        """Counts for each speaker. An utterance with no known speaker is its own."""
        return self.by({id: self.speakers.get(id, id) for id in self.scripts})

    def alignment(self, id: str) -> list[Pair]:
        """(reference word, hypothesis word) as spelt, or None, for each step of `scripts[id]`."""
        ref = filter(self._vocabulary.__getitem__, self.references[id])
        hyp = filter(self._vocabulary.__getitem__, self.hypotheses[id])
        return [
            (None if step == "I" else next(ref), None if step == "D" else next(hyp))
            for step in self.scripts[id]
        ]

    def confusions(self) -> Counter[Pair]:
        """How often each error occurs, commonest first. None marks an insertion or a deletion."""
        spelling = self._vocabulary.spelling
        errors = Counter(
            (spelling(ref), spelling(hyp))
            for id, script in self.scripts.items()
            for step, (ref, hyp) in zip(script, self.alignment(id), strict=True)
            if step != "C"
        )
        return Counter(dict(errors.most_common()))

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. A rate of errors against no reference words is None."""
        speakers = self.by_speaker() if self.speakers else {}
        return super().as_dict() | {
            "cer": finite(self.cer),
            "missing": list(self.missing),
            "extra": list(self.extra),
            "speakers": {name: counts.as_dict() for name, counts in speakers.items()},
        }


def score(
    references: Transcripts,
    hypotheses: Transcripts,
    *,
    speakers: Mapping[str, str] | None = None,
    weights: Weights = "unit",
    folding: Mapping[str, str | None] | None = None,
    case_sensitive: bool = False,
) -> Score:
    """Score hypotheses against references, both as utterance id -> words.

    `speakers` maps utterance ids to speakers. `folding` rewrites both sides first; None drops a word.
    """
    if weights not in ("unit", "sclite"):
        raise AsrError(f"unknown weights '{weights}'; {suggest(weights, ['unit', 'sclite'])}")
    for transcripts in (references, hypotheses):
        for id, words in transcripts.items():
            if isinstance(words, str):
                raise AsrError(f"the transcript of '{id}' is one string; pass its words, as text.split()")
            if weights == "sclite" and len(words) > SCLITE_MAX_WORDS:
                raise AsrError(
                    f"'{id}' has {len(words):,} words and sclite weights allow {SCLITE_MAX_WORDS:,}; "
                    "split it, or use unit weights"
                )
    return Score(references, hypotheses, speakers or {}, Vocabulary(folding or {}, case_sensitive), weights)


def edit_distance(ref: Sequence[str], hyp: Sequence[str], *, case_sensitive: bool = False) -> int:
    """The errors that `score` counts in one utterance under unit weights."""
    key = nfc if case_sensitive else fold
    return Levenshtein.distance(list(map(key, ref)), list(map(key, hyp)))
