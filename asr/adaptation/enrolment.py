"""Adapting once, on speech set aside for it, to a system that then recognises the speaker's other speech."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from asr.search.compile import transcript_graph
from asr.system.adaptation_data import AdaptationData
from asr.system.adapting import Pass, adapt_and_search
from asr.system.aligning import force
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech
from asr.system.system import System

Transcripts = dict[int, Sequence[str] | None]
"""By an utterance's place in the speech: its words, or None to have them recognised."""


def enrol(
    recogniser: Recogniser, speech: Speech, transcripts: Transcripts, seconds: float | None = None
) -> System:
    """The speaker's system, learnt from the first `seconds` of the utterances in `transcripts`.

    It keeps only the adapters that work on each utterance alone, which no enrolment can stand in for.
    """
    system, unknown = recogniser.system, [u for u, words in transcripts.items() if words is None]
    steps = tuple(step for step in system.adapters if not step.stage.per_utterance())

    def label(number: int, adapted: System, own: Speech, before: Pass | None) -> Pass:
        if before and number == len(steps):  # no adapter is left to learn from it
            return replace(before, system=adapted)
        heard = recogniser.decode(adapted, speech.select(unknown)).alignment.transcripts() if unknown else []
        words = [tuple(own or ()) for own in (transcripts | dict(zip(unknown, heard, strict=True))).values()]
        lexicon = system.text.lexicon_for(chain.from_iterable(words), system.lexicon, speech.store)
        graph = transcript_graph(words, lexicon, system.model.tying)
        alignment = force(graph, adapted.model_in_use, own.features(adapted.frontend))
        times = np.arange(len(alignment.pdf)) * system.frontend.info.hop_seconds
        weights = None if seconds is None else (times < seconds).astype(np.float32)
        return Pass(adapted, AdaptationData(own, alignment, weights))

    enrolled = system
    if transcripts and steps:
        passes = adapt_and_search(replace(system, adapters=steps), speech.select(list(transcripts)), label)
        enrolled = passes[-1][0].system
    return replace(enrolled, adapters=tuple(step for step in system.adapters if step.stage.per_utterance()))
