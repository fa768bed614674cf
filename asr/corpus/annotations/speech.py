"""The utterances in an annotation file: a tier is a speaker, and an interval is an utterance."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from asr.corpus.annotations.choice import matches, role_of, speaker_of, speech_tiers
from asr.corpus.annotations.files import read_tiers
from asr.corpus.annotations.tiers import Entry, Tier
from asr.corpus.reading import safe_id, words_of
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at, some

log = logging.getLogger(__name__)

_PAUSE_LABELS = {"sil", "sp", "<sil>", "<eps>", "<p:>", "<p>", "#", "_"}
_PAUSE, _MARGIN = 0.5, 0.25
"""Seconds: the gap that parts single words into utterances, and the room that each is given at its ends."""


class TierReader:
    """Reads the files of one corpus, and keeps track of the tiers that it took and left."""

    def __init__(self, wanted: Sequence[str] | None) -> None:
        self._wanted, self._taken, self._left = wanted, dict[str, Tier](), dict[str, Tier]()

    def utterances(
        self, path: Path, audio: Path | None, recording: str, speaker: str | None
    ) -> list[Utterance]:
        """`speaker` is for tiers that name nobody. Without one, they are named after the recording."""
        tiers = [tier for tier in read_tiers(path, audio) if tier.entries]
        chosen = speech_tiers(path, tiers, self._wanted)
        for tier in tiers:
            (self._taken if tier in chosen else self._left)[tier.name] = tier._replace(entries=())
        utterances, uses = [], Counter[str]()
        for tier in chosen:
            entries, named = _utterance_entries(tier), safe_id(speaker_of(tier))
            who = named or speaker or (recording if len(entries) > 1 else None)
            for start, end, text, line in entries:
                key = "-".join(filter(None, [recording, named, f"{start * 1000:08.0f}"]))
                uses[key] += 1
                key += f"-{uses[key]}" * (uses[key] > 1)
                source = AudioSource(audio, start=start, end=end)
                utterances.append(Utterance(key, source, words_of(text), who, recording, f"{path}:{line}"))
        return utterances

    def finish(self, corpus: Path) -> None:
        """Refuse a wanted name that no file has, or name the tiers that were left out by default."""
        for pattern in self._wanted or ():
            if not any(matches(tier, pattern) for tier in self._taken.values()):
                names = some(list(self._taken | self._left), 30)
                remedy = (
                    f"choose from: {names}" if names else "tiers are in TextGrids, ELAN files and subtitles"
                )
                raise AsrError(
                    at(corpus, None, f"no tier of intervals with text is named '{pattern}'; {remedy}")
                )
        if self._wanted is None and (left := [name for name in self._left if name not in self._taken]):
            taken = some(list(self._taken), 10) or "none"
            log.warning(
                "%s: tiers read as speech: %s; not read: %s. Choose others with --tier, or `tiers:`",
                *(corpus, taken, some(left, 10)),
            )


def _utterance_entries(tier: Tier) -> list[Entry]:
    entries = [
        entry._replace(start=max(entry.start, 0.0))
        for entry in tier.entries
        if entry.end > max(entry.start, 0) and entry.text.strip() not in _PAUSE_LABELS
    ]
    return _joined(entries) if entries and _has_single_words(tier, entries) else entries


def _has_single_words(tier: Tier, entries: Sequence[Entry]) -> bool:
    if sum(len(entry.text.split()) == 1 for entry in entries) < 0.9 * len(entries):
        return False
    touching = sum(after.start - before.end < 0.001 for before, after in pairwise(entries))
    short = median(entry.end - entry.start for entry in entries) < 1
    return role_of(tier) == "words" or (short and 2 * touching >= len(entries))


def _joined(words: Sequence[Entry]) -> list[Entry]:
    """Words are aligned afresh in their stretch of speech, and not each inside its old interval."""
    runs = [[words[0]]]
    for before, word in pairwise(words):
        if word.start - before.end >= _PAUSE:
            runs.append([])
        runs[-1].append(word)
    return [
        Entry(
            round(max(run[0].start - _MARGIN, 0.0), 6),
            round(run[-1].end + _MARGIN, 6),
            " ".join(word.text.strip() for word in run),
            run[0].line,
        )
        for run in runs
    ]
