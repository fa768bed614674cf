"""What transcription and alignment give. Times are seconds from the start of the recording."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from asr.system.rejection import NO_SPEECH

if TYPE_CHECKING:
    from asr.acoustic.misfit import Gaps
    from asr.acoustic.tying import Tying
    from asr.arrays import Array
    from asr.corpus.utterance import Utterance
    from asr.language.lexicon import Pronunciation
    from asr.search.alignment import Alignment
    from asr.search.lattice.lattice import Lattice
    from asr.system.speaker_state import SpeakerState


class Interval(NamedTuple):
    """A word or a phone."""

    text: str
    start: float
    end: float
    confidence: float | None = None
    """The chance that a recognised word is right."""


class Alternative(NamedTuple):
    text: str
    score: float
    """A natural log, in which acoustics are divided by the LM weight."""


class Fit(NamedTuple):
    """How well a transcript suits its audio. A gap is how far its states fall below the best, per frame."""

    log_likelihood: float
    gap: float
    worst_gap: float
    worst_time: float
    """The middle of the short stretch that has `worst_gap`."""
    suspect: bool
    misfit: float = 0.0
    """The gap over the speech, as a share of that of a state picked by chance."""


@dataclass(frozen=True)
class Segment:
    """Speech that was searched whole: a short recording, or the part of a long one between two pauses."""

    start: float
    end: float
    speaker: str | None
    words: tuple[Interval, ...] = ()
    phones: tuple[Interval, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    lattice: Lattice | None = None
    fit: Fit | None = None
    unaligned: tuple[str, ...] = ()
    """The words of a transcript that could not be placed."""
    missing: tuple[str, ...] = ()
    """Each use of a word that had no pronunciation."""
    guesses: tuple[Pronunciation, ...] = ()
    """G2P's pronunciations of the words that the lexicon lacks."""
    states: Array | None = field(default=None, compare=False, repr=False)
    """Of an alignment: the tied state of each frame."""
    gaps: Gaps | None = field(default=None, compare=False, repr=False)
    """Of an alignment: how well each frame fits."""
    speaker_state: SpeakerState | None = field(default=None, compare=False, repr=False)
    """Of an alignment: the warp and the transforms that its speaker was given."""
    rejected: str = ""
    """Why recognition gave no words: `no speech` or `out of grammar`."""
    keywords: tuple[Interval, ...] = ()
    """The listed phrases that were found, each with its score as its confidence."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class Transcript:
    """The timed words of one utterance or recording, recognised or aligned."""

    utterance: Utterance
    segments: tuple[Segment, ...]
    problem: str = ""
    """Why all or some of it could not be done."""

    @property
    def id(self) -> str:
        return self.utterance.id

    @property
    def recording(self) -> str:
        return self.utterance.recording or self.id

    @property
    def words(self) -> list[Interval]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def phones(self) -> list[Interval]:
        return [phone for segment in self.segments for phone in segment.phones]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def rejected(self) -> str:
        """Why there are no words, if every segment was rejected."""
        reasons = {segment.rejected for segment in self.segments}
        return "" if "" in reasons or self.problem else max(reasons, default=NO_SPEECH)

    @property
    def keywords(self) -> list[Interval]:
        return [found for segment in self.segments for found in segment.keywords]

    @property
    def missing(self) -> list[str]:
        return [word for segment in self.segments for word in segment.missing]

    @property
    def guesses(self) -> list[Pronunciation]:
        return list(dict.fromkeys(guess for segment in self.segments for guess in segment.guesses))

    def __str__(self) -> str:
        return self.text


def timed(
    text: str, start: int, stop: int, origin: float, hop: float, confidence: float | None = None
) -> Interval:
    """Of the frames start:stop, counted from the time `origin`."""
    return Interval(text, round(origin + start * hop, 6), round(origin + stop * hop, 6), confidence)


def timed_words(alignment: Alignment, tying: Tying, origin: float, hop: float) -> tuple[Interval, ...]:
    """Of one utterance."""
    rows = zip(*(column.tolist() for column in alignment.words(tying)[:3]), strict=True)
    return tuple(
        timed(alignment.vocabulary[word].word, start, stop, origin, hop) for word, start, stop in rows
    )
