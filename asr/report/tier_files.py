"""One recording's results as a TextGrid, an ELAN file or subtitles."""

import html
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from asr.corpus.annotations.files import read_tiers
from asr.corpus.annotations.tiers import Entry, Tier
from asr.inference.results import Interval
from asr.report.eaf import as_eaf
from asr.report.tiers import AudioResults, free_name

LINE, LONGEST_CUE, CUE_PAUSE = 42, 7.0, 1.0
"""A cue has at most two lines of this many characters and this many seconds, and ends at such a pause."""


def as_textgrid(results: AudioResults, folder: Path) -> str:
    """Praat's long form. The user's own tiers are below the new ones."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    tiers = results.tiers()
    taken = {tier.name for tier in tiers}
    for tier in read_tiers(results.annotation, results.audio) if results.annotation else ():
        tiers += [lane._replace(name=free_name(lane.name, taken)) for lane in _without_overlap(tier)]
    entries = [entry for tier in tiers for entry in tier.entries]
    span = {
        "xmin": min([0, *(entry.start for entry in entries)]),
        "xmax": max([results.seconds, *(entry.end for entry in entries)]),
    }

    def described(tier: Tier) -> dict[str, Any]:
        rows = [(e.start, e.text) if tier.points else e[:3] for e in tier.entries]
        return {"class": "TextTier" if tier.points else "IntervalTier", "name": tier.name, "entries": rows}

    return getTextgridAsStr(span | {"tiers": [described(t) | span for t in tiers]}, "long_textgrid", True)


def _without_overlap(tier: Tier) -> list[Tier]:
    """Cues may overlap, and Praat's intervals may not."""
    if tier.points:
        return [tier]
    lanes: list[list[Entry]] = [[]]
    for entry in (entry for entry in tier.entries if entry.start < entry.end):
        if (
            lane := next((one for one in lanes if not one or one[-1].end <= entry.start + 1e-9), None)
        ) is None:
            lanes.append(lane := [])
        lane.append(entry)
    return [Tier(tier.name + f" {n}" * (n > 1), tuple(lane)) for n, lane in enumerate(lanes, 1)]


def as_srt(results: AudioResults, folder: Path) -> str:
    return "".join(
        f"{number}\n{_clock(cue.start, ',')} --> {_clock(cue.end, ',')}\n{cue.text}\n\n"
        for number, (cue, _) in enumerate(_cues(results), 1)
    )


def as_vtt(results: AudioResults, folder: Path) -> str:
    """Where there are several speakers, each cue names its voice."""
    blocks = ["WEBVTT"]
    for cue, speaker in _cues(results):
        voice = f"<v {html.escape(speaker, False)}>" if speaker and len(results.speakers) > 1 else ""
        blocks.append(
            f"{_clock(cue.start, '.')} --> {_clock(cue.end, '.')}\n{voice}{html.escape(cue.text, False)}"
        )
    return "\n\n".join(blocks) + "\n"


def _cues(results: AudioResults) -> list[tuple[Entry, str]]:
    return sorted(
        (Entry(words[0].start, words[-1].end, "\n".join(_lines(words))), speaker)
        for speaker, segments in results.speakers.items()
        for part in segments
        for words in _readable(part.words)
    )


def _readable(words: Sequence[Interval]) -> Iterator[list[Interval]]:
    cue: list[Interval] = []
    for word in words:
        if cue and (
            word.start - cue[-1].end >= CUE_PAUSE
            or word.end - cue[0].start > LONGEST_CUE
            or len(_lines([*cue, word])) > 2
            or (len(cue) > 2 and cue[-1].text.endswith(tuple(".?!。？！।")))
        ):
            yield cue
            cue = []
        cue.append(word)
    yield cue


def _lines(words: Sequence[Interval]) -> list[str]:
    return textwrap.wrap(
        " ".join(w.text for w in words), LINE, break_long_words=False, break_on_hyphens=False
    )


def _clock(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}{point}{thousandths:03d}"


WRITERS: dict[str, tuple[str, Callable[[AudioResults, Path], str]]] = {
    "textgrid": (".TextGrid", as_textgrid),
    "eaf": (".eaf", as_eaf),
    "srt": (".srt", as_srt),
    "vtt": (".vtt", as_vtt),
}
"""Each format's suffix, and what makes the text of a file that is to lie in a given folder."""
