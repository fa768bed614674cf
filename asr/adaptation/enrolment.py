"""Adapting once, on speech set aside for it, to a system that then recognises the speaker's other speech."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asr.search.compile import transcript_graph
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import force
from asr.system.frontend import Frontend
from asr.system.recogniser import Recogniser, adapted
from asr.system.speech import Speech
from asr.system.system import System

Transcripts = dict[int, Sequence[str] | None]
"""By an utterance's place in the speech: its words, or None to have them recognised."""


def part_of(speech: Speech, utterances: Sequence[int], frontend: Frontend) -> Speech:
    """Some utterances, normalised together with the rest."""
    speech.features(frontend)
    return speech.select(utterances)


def enrol(
    recogniser: Recogniser, speech: Speech, transcripts: Transcripts, seconds: float | None = None
) -> System:
    """The speaker's system, learnt from the first `seconds` of the utterances in `transcripts`.

    It keeps only the adapters that work on each utterance alone, which no enrolment can stand in for.
    """
    system = recogniser.system
    for step in system.adapters if transcripts else ():
        if not step.stage.per_utterance():
            own = part_of(speech, list(transcripts), system.frontend)
            evidence = _evidence(recogniser, system, own, list(transcripts.values()))
            if seconds is not None:
                times = np.arange(len(evidence.alignment.pdf)) * system.frontend.info.hop_seconds
                evidence = replace(evidence, weights=(times < seconds).astype(np.float32))
            system = adapted(system, step, evidence)
    return replace(system, adapters=tuple(step for step in system.adapters if step.stage.per_utterance()))


def _evidence(
    recogniser: Recogniser, system: System, speech: Speech, given: list[Sequence[str] | None]
) -> AdaptationData:
    batch, unknown = speech.features(system.frontend), [u for u, words in enumerate(given) if words is None]
    heard = recogniser.decode(system, speech.select(unknown)).found.alignment.transcripts() if unknown else []
    guesses = dict(zip(unknown, heard, strict=True))
    words = [guesses[u] if words is None else tuple(words) for u, words in enumerate(given)]
    graph = transcript_graph(words, system.lexicon, system.model.tying)
    return AdaptationData(speech, force(graph, system.unadapted().model, batch))
