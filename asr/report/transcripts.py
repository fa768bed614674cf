"""Transcripts as Kaldi text, CTM and JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from asr.errors import some
from asr.inference.results import Alternative, Interval, Segment, Transcript
from asr.system.rejection import OUT_OF_GRAMMAR


def as_text(transcripts: Iterable[Transcript]) -> str:
    return "".join(f"{done.id} {done.text}".rstrip() + "\n" for done in transcripts)


def as_nbest(transcripts: Iterable[Transcript]) -> str:
    """Ids are ID-RANK, as in Kaldi, or ID-PART-RANK where a recording was cut into parts."""
    lines = (
        f"{done.id}{f'-{number:06d}' * (len(done.segments) > 1)}-{rank} {one.text}".rstrip()
        for done in transcripts
        for number, part in enumerate(done.segments, 1)
        for rank, one in enumerate(part.alternatives or [Alternative("", 0.0)] * bool(part.rejected), 1)
    )
    return "".join(f"{line}\n" for line in lines)


def as_ctm(transcripts: Iterable[Transcript], phones: bool = False) -> str:
    """Sorted by recording, channel and time, as sclite needs. Channels are counted from 1."""
    rows = [
        (*_ctm_source(done), interval)
        for done in transcripts
        for interval in (done.phones if phones else done.words)
    ]
    return "".join(
        f"{name} {channel} {start:.3f} {round(end, 3) - round(start, 3):.3f} {text}"
        + ("\n" if confidence is None else f" {confidence:.3f}\n")
        for name, channel, (text, start, end, confidence) in sorted(rows, key=lambda r: (*r[:2], r[2].start))
    )


def _ctm_source(done: Transcript) -> tuple[str, str]:
    return done.utterance.ctm_source or (done.recording, str((done.utterance.audio.channel or 0) + 1))


def as_json(transcripts: Iterable[Transcript], keywords: bool = False) -> str:
    def word(interval: Interval) -> dict[str, Any]:
        confidence = interval.confidence and round(interval.confidence, 4)
        return {"word": interval.text, "start": interval.start, "end": interval.end, "confidence": confidence}

    def segment(part: Segment) -> dict[str, Any]:
        fields = {"start": part.start, "end": part.end, "speaker": part.speaker, "text": part.text}
        fields |= {"rejected": part.rejected} if part.rejected else {}
        return fields | ({"nbest": [one._asdict() for one in part.alternatives]} if part.alternatives else {})

    items = [
        {"id": done.id, "recording": done.recording, "text": done.text, "words": list(map(word, done.words))}
        | {"segments": list(map(segment, done.segments))}
        | ({"rejected": done.rejected} if done.rejected else {})
        | ({"keywords": list(map(word, done.keywords))} if keywords else {})
        | ({"error": done.problem} if done.problem else {})
        for done in transcripts
    ]
    return json.dumps(items, ensure_ascii=False, indent=1) + "\n"


FORMATS: dict[str, Callable[[Iterable[Transcript]], str]] = {
    "text": as_text,
    "nbest": as_nbest,
    "ctm": as_ctm,
    "json": as_json,
}


def as_keywords(transcripts: Iterable[Transcript], form: str) -> str:
    """As text, a line is `id start end score phrase`. A CTM file joins a phrase's words with underscores."""
    if form == "json":
        return as_json(transcripts, keywords=True)
    if form == "text":
        found = ((done.id, *one) for done in transcripts for one in done.keywords)
        return "".join(
            f"{id} {start:.3f} {end:.3f} {score:.3f} {text}\n" for id, text, start, end, score in found
        )

    def as_words(part: Segment) -> Segment:
        return replace(part, words=tuple(k._replace(text=k.text.replace(" ", "_")) for k in part.keywords))

    return FORMATS[form](
        [replace(done, segments=tuple(map(as_words, done.segments))) for done in transcripts]
    )


def rejection_notes(transcripts: Iterable[Transcript]) -> Iterator[str]:
    """For the formats that cannot mark a rejection. A long recording's wordless parts are left out."""
    names: dict[str, list[str]] = {}
    for done in transcripts:
        if done.rejected:
            names.setdefault(done.rejected, []).append(done.id)
            continue
        for part in (part for part in done.segments if part.rejected == OUT_OF_GRAMMAR):
            names.setdefault(part.rejected, []).append(f"{done.id} at {part.start:.1f} s")
    for reason, own in names.items():
        yield f"{len(own)} rejected as {reason}: {some(own)}"
