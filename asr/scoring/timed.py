"""Transcripts with times: NIST's STM segments and CTM words."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from asr.errors import AsrError, at
from asr.scoring.transcripts import Lines, content, words_at
from asr.text import fold, nfc

_TIME = r"\d*\.?\d+"
_CHANNEL = r"(?:\d{1,2}|[A-Za-z])"
_LOOKS = {
    "ctm": re.compile(rf"\S+\s+{_CHANNEL}\s+\d+\.\d+\s+{_TIME}\s+\S+(?:\s+\S+)?"),
    "stm": re.compile(rf"\S+\s+{_CHANNEL}\s+\S+\s+{_TIME}\s+\d+\.\d+(?:\s.*)?"),
}
_IGNORED = "ignore_time_segment_in_scoring"

Track = tuple[str, str]
"""A recording and its channel."""


class Span(NamedTuple):
    """A CTM's word or an STM's segment."""

    recording: str
    channel: str
    """Empty for a segment that takes the words of any channel."""
    start: float
    end: float
    words: tuple[str, ...]
    speaker: str = ""

    @property
    def track(self) -> Track:
        """As in sclite, letter case does not matter. Channels A and B are 1 and 2."""
        return fold(self.recording), {"a": "1", "b": "2"}.get(fold(self.channel), fold(self.channel))

    @property
    def scored(self) -> bool:
        return _IGNORED not in map(str.lower, self.words)


def timed_format(path: Path, lines: Lines) -> str | None:
    """`stm` or `ctm`, by the file's suffix or else by the look of all its lines."""
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix[1:]) in _LOOKS:
        return suffix
    fitting = (name for name, look in _LOOKS.items() if all(look.fullmatch(line) for _, line in lines))
    return next(fitting, None) if lines else None


def read_spans(path: Path, lines: Lines, format: str) -> list[Span]:
    """In order of time."""
    read = _stm_segment if format == "stm" else _ctm_word
    return sorted((read(path, number, line) for number, line in lines), key=lambda span: span.start)


def read_segments(path: Path, ids: Container[str]) -> dict[str, Span]:
    """These utterances' times, from a Kaldi `segments` file if there is one."""
    segments = {}
    for number, line in content(path) if path.is_file() else ():
        id, *fields = nfc(line).split()
        if len(fields) < 3 or not (times := _seconds(fields[1:3])):
            raise AsrError(at(path, number, "expected `utterance recording start end`"))
        channel = str(int(fields[3]) + 1) if fields[3:] and fields[3].isdecimal() else ""
        if id in ids:
            segments[id] = Span(fields[0], channel, times[0], math.inf if times[1] == -1 else times[1], ())
    return segments


def named(segments: Iterable[Span]) -> dict[str, Span]:
    """Segments by an id made of their recording, channel and times."""
    ids: dict[str, Span] = {}
    for segment in sorted(segments, key=lambda segment: segment.track):
        id = name = f"{segment.recording}-{segment.channel}-{segment.start:.2f}-{segment.end:.2f}"
        if id in ids:
            id = f"{name}-{len(ids)}"
        ids[id] = segment
    return ids


def share_out(words: Iterable[Span], segments: Mapping[str, Span]) -> dict[str, tuple[str, ...]]:
    """Each segment's words. As in sclite, a word goes to the first segment that ends after its middle.

    So words in a gap join the next segment, and those after the last join the last. A track with no words has
    no entries, and one with no segments has one entry under its own name.
    """
    waiting = defaultdict(list)
    for id, segment in sorted(segments.items(), key=lambda item: item[1].start)[::-1]:
        waiting[segment.track].append(id)
    found: dict[str, list[str]] = defaultdict(list)
    heard = set()
    for word in words:
        track = word.track if word.track in waiting else (word.track[0], "")
        heard.add(track)
        ids = waiting.get(track) or [f"{word.recording} (channel {word.channel})"]
        while len(ids) > 1 and (word.start + word.end) / 2 >= segments[ids[-1]].end:
            ids.pop()
        found[ids[-1]] += word.words
    kept = {id: tuple(found[id]) for id, s in segments.items() if s.track in heard and s.scored}
    return kept | {id: tuple(words) for id, words in found.items() if id not in segments}


def by_recording(spans: Sequence[Span]) -> dict[str, tuple[str, ...]]:
    """Each recording's words in order of time, whatever their channel."""
    found: dict[str, list[str]] = defaultdict(list)
    for span in spans:
        found[span.recording] += span.words if span.scored else ()
    return {recording: tuple(words) for recording, words in found.items()}


def whole_tracks(words: Sequence[Span]) -> list[Span]:
    """One segment for each track of a CTM."""
    tracks = defaultdict(list)
    for word in words:
        tracks[word.track].append(word)
    return [
        own[0]._replace(end=own[-1].end, words=tuple(text for word in own for text in word.words))
        for own in tracks.values()
    ]


def _ctm_word(path: Path, number: int, line: str) -> Span:
    fields = line.split()
    form = "`recording channel start duration word [confidence]`"
    if "<ALT_BEGIN>" in fields:
        raise AsrError(at(path, number, "alternatives in a CTM are not supported; keep one"))
    if not 5 <= len(fields) <= 8 or not (times := _seconds(fields[2:4])):
        raise AsrError(at(path, number, f"this is not a CTM line; write {form}, with times such as 1.25"))
    if fields[5:] and not re.fullmatch(r"[-+]?[\d.]+(?:e[-+]?\d+)?|<?na>?", fields[5].lower()):
        raise AsrError(at(path, number, f"'{fields[5]}' is no confidence; write one word a line, as {form}"))
    return Span(nfc(fields[0]), fields[1], times[0], sum(times), words_at(path, number, fields[4]))


def _stm_segment(path: Path, number: int, line: str) -> Span:
    fields = line.split()
    if len(fields) < 5 or not (times := _seconds(fields[3:5])) or times[1] < times[0]:
        form = "`recording channel speaker start end [<labels>] words`, with an end that is after the start"
        raise AsrError(at(path, number, f"this is not an STM line; write {form}"))
    labelled = bool(fields[5:]) and fields[5].startswith("<") and fields[5].endswith(">")
    words = words_at(path, number, " ".join(fields[5 + labelled :]))
    return Span(nfc(fields[0]), fields[1], times[0], times[1], words, nfc(fields[2]))


def _seconds(fields: Sequence[str]) -> list[float]:
    """Empty unless all are finite numbers."""
    try:
        times = list(map(float, fields))
    except ValueError:
        return []
    return times if math.isfinite(sum(times)) else []
