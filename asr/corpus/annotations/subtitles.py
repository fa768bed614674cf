"""SubRip and WebVTT. pysubs2 is not used here: it takes WebVTT's cue ids and notes for speech."""

import html
import re
from collections import defaultdict
from pathlib import Path

from asr.corpus.annotations.tiers import Entry, Tier, file_text, filled
from asr.errors import AsrError, at

NO_VOICE = "subtitles"
"""The tier of the cues that name no speaker."""
_CLOCK = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d+)?"
_TIMING = re.compile(rf"\s*({_CLOCK})\s*-->\s*({_CLOCK})(?:\s|$)")
_LIKE_TIMING = re.compile(r"\s*-?\d+:\d\d\S*\s*[-–—]+>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(
    r"<rt>[^<]*|</?(?:[biuscv]|font|span|lang|ruby|rt)(?:[\s.][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")


def clock_seconds(clock: str) -> float:
    """Of `hh:mm:ss.ms`, `mm:ss,ms` or plain seconds."""
    fields = clock.replace(",", ".").split(":")
    return round(sum(float(field) * 60.0**place for place, field in enumerate(reversed(fields))), 6)


def read_subtitles(path: Path) -> list[Tier]:
    """A tier for each of WebVTT's voices. A cue with several voices is in the tier of each."""
    voices = defaultdict[str, list[Entry]](list)
    for cue in _cues(path):
        unvoiced, *parts = _VOICE.split(cue.text)
        said = defaultdict[str, str](str)
        for voice, text in [(NO_VOICE, unvoiced), *zip(parts[::2], parts[1::2], strict=True)]:
            plain = html.unescape(_MARKUP.sub("", re.sub(r"<br ?/?>|\\N", "\n", text)))
            said[html.unescape(voice).strip()] += f"{plain}\n"
        for voice, text in said.items():
            voices[voice].append(cue._replace(text=text.strip()))
    tiers = (
        Tier(name, filled(cues), participant="" if name == NO_VOICE else name)
        for name, cues in voices.items()
    )
    return [tier for tier in tiers if tier.entries]


def _cues(path: Path) -> list[Entry]:
    lines, is_vtt = file_text(path).split("\n"), path.suffix.lower() == ".vtt"
    cues: list[tuple[Entry, list[str]]] = []
    in_note = False
    for index, line in enumerate(lines):
        opens_block = not index or not lines[index - 1].strip()
        if timing := _TIMING.match(line):
            start, end = map(clock_seconds, timing.groups())
            if end < start:
                raise AsrError(at(path, index + 1, "this cue ends before it starts; correct its times"))
            cues.append((Entry(start, end, "", index + 1), []))
            in_note = False
        elif _LIKE_TIMING.match(line):
            raise AsrError(at(path, index + 1, "write a cue's times as 00:01:02,500 --> 00:01:04,000"))
        elif is_vtt and opens_block and _NOT_A_CUE.match(line):
            in_note = True
        elif cues and not in_note:
            heads_cue = index + 1 < len(lines) and _TIMING.match(lines[index + 1])
            if not (heads_cue and (opens_block or line.strip().isdecimal())):
                cues[-1][1].append(line)
    if not cues and not in_note and any(map(str.strip, lines)):
        raise AsrError(
            at(path, 1, "there are no cues here; each needs times such as 00:01,000 --> 00:02,500")
        )
    return [cue._replace(text="\n".join(text)) for cue, text in cues]
