"""Word, character and sentence error rates, with the alignments behind them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from rapidfuzz.distance import Levenshtein

from asr.errors import AsrError, suggest
from asr.language.pipeline import TextPipeline
from asr.language.text_changes import TextChanges
from asr.runtime.display import Summarised, Summary
from asr.scoring.aligning import Transcripts as Transcripts
from asr.scoring.aligning import Weights as Weights
from asr.scoring.aligning import align
from asr.scoring.characters import character_errors
from asr.scoring.counts import Counts, count, finite, percent
from asr.scoring.given import Texts, by_id
from asr.scoring.markup import has_marks
from asr.scoring.normalising import HasSystem, Normalising, tells_case
from asr.scoring.numbering import Vocabulary
from asr.text import fold, nfc

Pair = tuple[str | None, str | None]
Label = TypeVar("Label", bound=Hashable)


class Score(Summarised, Counts):
    """The pooled counts of a set of hypotheses, and the detail behind them. `score` makes one.

    `scripts` has each utterance's steps: C correct, S substitution, D deletion, I insertion.
    `missing` ids have no hypothesis and count as deletions. `extra` ids have no reference and do not count.
    `changes` says what normalising did to the "references" and to the "hypotheses", if anything.
    """

    def __init__(
        self,
        references: Transcripts,
        hypotheses: Transcripts,
        speakers: Mapping[str, str],
        vocabulary: Vocabulary,
        weights: Weights,
        verbatim: bool = False,
    ) -> None:
        self.references = {id: tuple(words) for id, words in references.items()}
        self.hypotheses = {id: tuple(hypotheses.get(id, ())) for id in references}
        self.speakers = dict(speakers)
        self.missing = tuple(id for id in references if id not in hypotheses)
        self.extra = tuple(id for id in hypotheses if id not in references)
        self.changes: dict[str, TextChanges] = {}
        self._vocabulary, self._verbatim = vocabulary, verbatim
        self._aligned = align(self.references, self.hypotheses, vocabulary, weights, verbatim)
        self.scripts = {id: aligned.script for id, aligned in self._aligned.items()}
        super().__init__(**vars(count(list(self.scripts.values()))))

    def has_references_of(self, other: "Score") -> bool:
        """Their word counts may differ only through alternatives or optional words."""
        sides = (self.references, self.hypotheses, other.hypotheses)
        return self.references == other.references and (
            self.words == other.words or any(has_marks(words) for side in sides for words in side.values())
        )

    @cached_property
    def cer(self) -> float:
        """Character error rate in percent, with unit costs."""
        text = self._vocabulary.text
        totals = [
            character_errors([(text(ref), text(hyp)) for ref, hyp in aligned.pieces], self._verbatim)
            for aligned in self._aligned.values()
        ]
        return percent(sum(errors for errors, _ in totals), sum(characters for _, characters in totals))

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
        ref = filter(self._vocabulary.__getitem__, self._aligned[id].ref)
        hyp = filter(self._vocabulary.__getitem__, self._aligned[id].hyp)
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

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Plain values for each utterance, as pandas takes them."""
        return [
            {"id": id, "speaker": self.speakers.get(id)}
            | counts.as_dict()
            | {"reference": " ".join(self.references[id]), "hypothesis": " ".join(self.hypotheses[id])}
            for id, counts in self.utterances.items()
        ]

    def __repr__(self) -> str:
        return f"<Score: {self.wer:.2f}%, {self.errors:,} errors in {self.words:,}>"

    def _summary(self) -> Summary:
        names = ("errors", "words", "substitutions", "deletions", "insertions", "sentences")
        figures = [f"{self.wer:.2f}", *(f"{getattr(self, name):,}" for name in names)]
        return Summary("Score", [["WER %", *names], figures])

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. A rate of errors against no reference words is None."""
        speakers = self.by_speaker() if self.speakers else {}
        return super().as_dict() | {
            "cer": finite(self.cer),
            "missing": list(self.missing),
            "extra": list(self.extra),
            "normalised": {side: changes.totals() for side, changes in self.changes.items()},
            "speakers": {name: counts.as_dict() for name, counts in speakers.items()},
        }


def score(
    references: Texts,
    hypotheses: Texts,
    *,
    speakers: Mapping[str, str] | None = None,
    weights: Weights = "unit",
    folding: Mapping[str, str | None] | None = None,
    case_sensitive: bool = False,
    verbatim: bool = False,
    language: str | None = None,
    model: HasSystem | None = None,
) -> Score:
    """Score hypotheses against references, both as utterance id -> words or text, or as two lists.

    Unless `verbatim`, both sides are normalised as in a run: by the default rules for `language`, or by the
    rules and lexicon of a loaded `model`. Phones, as `case_sensitive` or a TIMIT folding implies, are not.
    `speakers` maps utterance ids to speakers. `folding` then rewrites both sides; None drops a word.
    """
    if weights not in ("unit", "sclite"):
        raise AsrError(f"unknown weights '{weights}'; {suggest(weights, ['unit', 'sclite'])}")
    text = Normalising(folding, case_sensitive, verbatim, language, model)
    (refs, in_refs), (hyps, in_hyps) = map(text.apply, by_id(references, hypotheses))
    vocabulary = Vocabulary(text.folding, text.case_sensitive)
    result = Score(refs, hyps, speakers or {}, vocabulary, weights, verbatim)
    result.changes |= {side: own for side, own in (("references", in_refs), ("hypotheses", in_hyps)) if own}
    return result


def score_normalised(
    references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str], text: TextPipeline
) -> Score:
    """As a run scores: its transcripts have been through `text` already."""
    return Score(references, hypotheses, speakers, Vocabulary(text.folding or {}, tells_case(text)), "unit")


def edit_distance(ref: Sequence[str], hyp: Sequence[str], *, case_sensitive: bool = False) -> int:
    """The errors that `score` counts in one utterance under unit weights."""
    key = nfc if case_sensitive else fold
    return Levenshtein.distance(list(map(key, ref)), list(map(key, hyp)))
