"""A corpus's features under a front-end."""

from collections.abc import Iterator, Sequence

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.runtime.pool import Pool
from asr.runtime.progress import track
from asr.system.frontend import Frontend
from asr.system.speech import Speaker, Speech, group_speakers

LONGEST = 3 * 3600.0
"""Seconds. An utterance is analysed whole, which takes about 0.7 GB an hour."""

Frames = Iterator[tuple[Utterance, Array]]


def extract(frontend: Frontend, utterances: Sequence[Utterance], pool: Pool, problems: list[str]) -> Frames:
    """Each utterance's frames, normalised with its speaker's. Any with none are added to `problems`."""

    def compute(speaker: Speaker) -> tuple[list[Array], dict[int, str]]:
        speech = Speech(speaker)
        return speech.features(frontend).split(), speech.unreadable

    remedy = f"is over the limit of {LONGEST / 3600:g} hours; cut it with a segments file"
    problems += [f"{u.origin}: '{u.id}' {remedy}" for u in utterances if u.seconds > LONGEST]
    speakers = group_speakers([u for u in utterances if u.seconds <= LONGEST])
    results = zip(speakers, pool.map(compute, speakers), strict=True)
    for speaker, (matrices, unreadable) in track(results, "features", len(speakers)):
        for i, (u, frames) in enumerate(zip(speaker.utterances, matrices, strict=True)):
            if len(frames):
                yield u, frames
            else:
                problems.append(unreadable.get(i, f"{u.origin}: '{u.id}' is shorter than one frame"))
