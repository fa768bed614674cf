"""The alignment's report.html: what a person should check, worst first. Its size is bounded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from markupsafe import Markup

from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.results import Interval, Segment
from asr.language.lexicon import SILENCE, Pronunciation
from asr.report.interval_table import misfit_of
from asr.report.media import audio_uri, spectrogram_uri
from asr.report.page import Section, page, parts
from asr.report.tables import MOST_ROWS, table
from asr.text import fold

STRETCHES, SECONDS, RATE = 20, 4.0, 16_000
POOR = 0.4
"""The misfit from which a word or a phone is marked: that of a wrong transcript."""
_LONGEST_TEXT = 400  # characters


class Stretch(NamedTuple):
    rank: tuple[bool, float]
    file: str
    speaker: str
    utterance: Utterance
    part: Segment


@dataclass
class Review:
    """Gathers what the page shows, while the results go by."""

    worst: list[Stretch] = field(default_factory=list)
    skipped: list[tuple[str, float, float, str, str]] = field(default_factory=list)
    """The file, start, end, speaker and text of what could not be placed."""
    guessed: Counter[str] = field(default_factory=Counter)
    words: int = 0
    parts: int = 0
    suspects: int = 0

    def add(self, file: str, speaker: str, utterance: Utterance, part: Segment) -> None:
        self.words += len(part.words)
        self.guessed.update(fold(p.word) for p in part.guesses)
        if part.unaligned:
            self.skipped.append(
                (file, round(part.start, 3), round(part.end, 3), speaker, " ".join(part.unaligned))
            )
        if part.fit and part.words:
            self.parts, self.suspects = self.parts + 1, self.suspects + part.fit.suspect
            self.worst.append(Stretch((part.fit.suspect, part.fit.worst_gap), file, speaker, utterance, part))
            self.worst.sort(key=lambda stretch: (stretch.rank, stretch.file), reverse=True)
            del self.worst[STRETCHES:]

    @property
    def skipped_words(self) -> int:
        return sum(len(row[-1].split()) for row in self.skipped)

    def page(self, missing: Counter[str], guesses: Sequence[Pronunciation], problems: Sequence[str]) -> str:
        figures = [
            ("Aligned", self.words, "words", f"in {self.parts:,} utterances or parts of long recordings"),
            ("To check", self.suspects, "suspect utterances", "fit.csv lists them all"),
            ("Skipped", self.skipped_words, "words", "of the transcripts were not found in the audio"),
        ]
        summary = [parts().headline(title, f"{n:,}", unit, [line]) for title, n, unit, line in figures]
        sections = [
            Section("Summary", summary),
            Section("Worst-fitting stretches", [_card(stretch) for stretch in self.worst]),
            Section("Missing words", self._missing(missing, guesses)),
            Section("Skipped text", self._skipped()),
            Section("Problems", _problems(problems)),
        ]
        return page("Alignment", "What to check first. Every word and phone is in intervals.csv.", sections)

    def _missing(self, missing: Counter[str], guesses: Sequence[Pronunciation]) -> list[Markup]:
        sounds = defaultdict[str, list[str]](list)
        for guess in dict.fromkeys(guesses):
            sounds[fold(guess.word)].append(" ".join(guess.phones))
        blocks = []
        if words := [word for word, _ in self.guessed.most_common()]:
            columns: dict[str, Sequence[object]] = {
                "word": words,
                "uses": [round(self.guessed[word] / len(sounds[word])) for word in words],
                "guessed pronunciation": [" | ".join(sounds[word]) for word in words],
            }
            caption = "Correct them in guessed_lexicon.txt, and pass it back with --lexicon."
            blocks.append(table("Not in the lexicon", columns, caption))
        if missing:
            counts = dict(zip(("word", "uses"), zip(*missing.most_common(), strict=True), strict=True))
            caption = "They are aligned as <spn>, and listed in missing_words.txt. Add them with --lexicon."
            blocks.append(table("With no pronunciation", counts, caption))
        return blocks

    def _skipped(self) -> list[Markup]:
        rows = [(*row[:-1], _cut(row[-1])) for row in sorted(self.skipped)]
        columns = dict(zip(("file", "from", "to", "speaker", "text"), zip(*rows, strict=True), strict=False))
        return [table("Not found in the audio", columns, "skipped.csv has all of it.")] if rows else []


def _problems(problems: Sequence[str]) -> list[Markup]:
    lines = list(dict.fromkeys(problems))
    more = [f"... and {len(lines) - MOST_ROWS:,} more"] * (len(lines) > MOST_ROWS)
    return [parts().remarks("Not aligned", [*map(_cut, lines[:MOST_ROWS]), *more])] if lines else []


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} …"


def _card(stretch: Stretch) -> Markup:
    _, file, speaker, u, part = stretch
    assert part.fit is not None
    start = max(part.start, min(part.fit.worst_time - SECONDS / 2, part.end - SECONDS))
    end = min(part.end, start + SECONDS)

    def percent(time: float) -> float:
        return round(100 * (min(max(time, start), end) - start) / (end - start), 2)

    def boxes(intervals: Sequence[Interval]) -> list[tuple[float, float, str, str, bool]]:
        shown = [
            (i, misfit_of(i, part))
            for i in intervals
            if i.end > start and i.start < end and i.text != SILENCE
        ]
        return [
            (
                percent(i.start),
                round(percent(i.end) - percent(i.start), 2),
                _cut(i.text),
                f"{i.start:.2f}–{i.end:.2f} s" + ("" if misfit is None else f", misfit {misfit:.2f}"),
                (misfit or 0) >= POOR,
            )
            for i, misfit in shown
        ]

    caption, media = _cut(part.text), None
    try:
        if not u.audio.absent:
            samples = load_audio(replace(u, audio=replace(u.audio, start=start, end=end)), RATE)
            media = (spectrogram_uri(samples, RATE), audio_uri(samples, RATE)) if len(samples) else None
    except AsrError as error:
        caption += f" ({error})"
    facts = [file, speaker, f"at {part.fit.worst_time:.2f} s", "suspect" * part.fit.suspect]
    tiers = boxes(part.words), boxes(part.phones)
    ends = f"{start:.2f} s", f"{end:.2f} s"
    return parts().stretch(
        " · ".join(filter(None, facts)), caption, media, tiers, percent(part.fit.worst_time), ends
    )
