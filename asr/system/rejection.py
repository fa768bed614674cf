"""Deciding whether a recognised utterance is an answer, or is noise or speech outside the grammar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import SILENCE_ID
from asr.acoustic.word_fit import WordFit, measure_fit
from asr.arrays import Array
from asr.language.word_graph import WordGraph
from asr.search.alignment import Alignment, run_ends
from asr.search.free_phones import free_paths, phone_loop
from asr.search.graph import Graph
from asr.system.system import System

NO_SPEECH, OUT_OF_GRAMMAR = "no speech", "out of grammar"
LEAST_SPEECH_CHANCE, LEAST_AMONG_SPEECH, CLEARLY_SPEECH = 0.2, 0.005, 0.9
"""The second holds if one of a speaker's utterances reaches the third: the rest are then noisy speech."""
HIGHEST_LEAD = 0.07
"""Of a free phone loop over a sentence that was really said, in nats per frame and feature dimension."""
PRIOR_FRAMES = 12
"""With no lead, counted with each utterance, so that one odd phone cannot condemn a short word."""


class Verdict(NamedTuple):
    rejected: str
    """The reason, or nothing if the words stand."""
    fit: WordFit | None = None


class Decoded(NamedTuple):
    """One utterance's frames, its best path under the model, and whether that ended in a final state."""

    model: AcousticModel
    frames: Array
    path: Alignment
    complete: bool


def is_grammar(lm: WordGraph) -> bool:
    """False for an n-gram model, which backs off, or else has one state in which anything may be said."""
    return len(lm.final) > 1 and bool((lm.backoff < 0).all())


@dataclass(frozen=True, eq=False)
class Judge:
    rejects: bool
    """If not, only a path that is no sentence of the grammar is refused."""
    grammar: WordGraph | None
    loop: Graph | None
    """Any phones in any order: the rival of the grammar's sentences."""

    @classmethod
    def of(cls, system: System) -> "Judge":
        grammar = system.lm if system.lm and is_grammar(system.lm) else None
        rejects = system.decode.reject
        return cls(
            rejects, grammar, phone_loop(system.model.tying, system.lexicon) if grammar and rejects else None
        )

    def verdicts(self, utterances: Sequence[Decoded]) -> list[Verdict]:
        """On one speaker's utterances."""
        fits = [
            measure_fit(u.model, u.frames, u.path.pdf, u.path.leaves, u.path.word >= 0) for u in utterances
        ]
        speaks = any(_is_speech(fit, CLEARLY_SPEECH) for fit in fits)
        least = LEAST_AMONG_SPEECH if speaks else LEAST_SPEECH_CHANCE
        return [self._verdict(u, fit, least) for u, fit in zip(utterances, fits, strict=True)]

    def _verdict(self, utterance: Decoded, fit: WordFit | None, least: float) -> Verdict:
        model, frames, path, complete = utterance
        spoken, legal = _is_speech(fit, least), complete or not self.grammar
        if not self.rejects:
            return Verdict("", fit) if legal else Verdict(OUT_OF_GRAMMAR)
        if not (self.loop and path.found.all()):
            return Verdict("", fit) if spoken else Verdict(NO_SPEECH)
        free, lead = _rival(self.loop, model, frames, path.pdf)
        if spoken and legal and lead <= HIGHEST_LEAD:
            return Verdict("", fit)
        # A sentence that was not said is no evidence of speech, so the loop's path names the reason.
        heard = measure_fit(model, frames, free, run_ends(free), np.zeros(len(free), bool))
        return Verdict(OUT_OF_GRAMMAR if _is_speech(heard, LEAST_SPEECH_CHANCE) else NO_SPEECH)


def _is_speech(fit: WordFit | None, least: float) -> bool:
    return fit is not None and fit.speech_chance >= least


def _rival(loop: Graph, model: AcousticModel, frames: Array, pdf: Array) -> tuple[Array, float]:
    """The states of the loop's best path, and its lead over `pdf` where either of them has speech."""
    lead, paths, done = 0.0, [], 0
    for scores, free in free_paths(loop, model, frames):
        times, own = np.arange(len(free)), pdf[done : done + len(free)]
        lead += float((scores[times, free] - scores[times, own]).sum())
        paths.append(free)
        done += len(free)
    free = np.concatenate(paths)
    spoken = (model.tying.pdf_phone[np.stack([free, pdf])] != SILENCE_ID).any(axis=0)
    return free, lead / (int(spoken.sum()) + PRIOR_FRAMES) / model.gmm.dim
