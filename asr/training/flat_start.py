"""Training from nothing: monophone and whole-word models."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID, Tying
from asr.arrays import Array, ranges
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation
from asr.language.marks import bases_and_marks
from asr.search.alignment import Alignment, run_ends
from asr.system.dataset import Dataset, Shard, spread
from asr.system.frames import Batch
from asr.system.silence import loud_frames
from asr.system.stage import Place, TrainStage
from asr.system.system import System
from asr.text import fold
from asr.training.sizes import untied_gaussians
from asr.training.trainer import Schedule, Trainer, first_model

SILENCE_STATES = 3


def _stretch(states: Array, n_frames: int) -> Array:
    return states[np.arange(n_frames) * len(states) // max(n_frames, 1)]


def _equal_alignment(tying: Tying, lexicon: Lexicon, shard: Shard, batch: Batch, levels: Array) -> Alignment:
    """The flat start's alignment: quiet frames are silence, and the rest are shared equally among states."""
    index = {name: phone for name, (phone, _) in tying.inventory.items()}
    pdf, silence = (
        np.full(len(batch.frames), -1, np.int32),
        np.arange(*tying.roots[SILENCE_ID : SILENCE_ID + 2]),
    )
    for words, start, stop in zip(shard.transcripts, batch.bounds, batch.bounds[1:], strict=False):
        entries = [lexicon.lookup(word) for word in words]
        phones = np.array(
            [index.get(p, GARBAGE_ID) for e in entries for p in (e[0].phones if e else [GARBAGE])], int
        )
        states = ranges(tying.roots[phones], np.diff(tying.roots)[phones])
        if stop - start < max(len(states), 1):
            continue
        loud = loud_frames(levels[start:stop]) & bool(len(states))
        loud |= loud.sum() < len(states)
        pdf[start:stop][loud] = _stretch(states, loud.sum())
        pdf[start:stop][~loud] = _stretch(silence, (~loud).sum())
    return Alignment(pdf, run_ends(pdf), np.full(len(pdf), -1), batch.bounds, ())


def phone_set(system: System) -> tuple[Sequence[str], tuple[str, ...]]:
    """The phones that get HMMs, and the tone and length marks that any of them may bear."""
    rules = system.text.rules
    shared = system.text.spelling == "letters" and rules is not None and rules.marks == "shared"
    return bases_and_marks(system.lexicon.phones) if shared else (system.lexicon.phones, ("",))


class _FlatStart(TrainStage, Schedule):
    iterations: int = Field(default=24, ge=1, le=1000, description="EM iterations.")
    alignments: int = Field(default=11, ge=0, le=1000, description="Times that Viterbi training realigns.")

    def place(self) -> Place:
        return Place(makes=("model",), undoes=("normalised speakers", "sat"))

    def start(
        self, system: System, data: Dataset, states: dict[str, int], marks: tuple[str, ...] = ("",)
    ) -> System:
        states = {SILENCE: SILENCE_STATES, GARBAGE: SILENCE_STATES} | states
        tying, lexicon = Tying.untied(list(states), list(states.values()), marks), system.lexicon
        head, features = system.frontend.first(0), data.features(system.frontend)

        def guess(shard: Shard, batch: Batch, raw: Batch) -> Alignment:
            return _equal_alignment(tying, lexicon, shard, batch, head.info.loudness(raw.frames))

        alignments = data.sharded(guess, data.shards, features, data.features(head))
        model = first_model(tying, data, features, alignments)
        system = replace(system, acoustic=model, speakers={})
        return Trainer(system, data, self, alignments).run(self.name, untied_gaussians(data))


class Monophone(_FlatStart):
    """Context-independent phone HMMs from a flat start, with mixtures grown by splitting."""

    name = "monophone"
    states: int = Field(default=3, ge=2, le=10, description="States in each phone.")
    subset_minutes: float | None = Field(
        default=None,
        gt=0,
        description="A much larger corpus is trained on this many minutes, then 3 iterations on all."
        " Left out: a third of it, from 15 to 40.",
    )

    def train(self, system: System, data: Dataset) -> System:
        phones, marks = phone_set(system)
        states = dict.fromkeys(phones, self.states)
        seconds = 60 * (self.subset_minutes or min(max(data.seconds / 60 / 3, 15), 40))
        if data.seconds < 1.5 * seconds:
            return self.start(system, data, states, marks)
        subset = Dataset.of_speakers(spread(data.speakers, seconds, data.context.seed), data.context)
        started = replace(self.start(system, subset, states, marks), notes=system.notes)
        return Trainer(started, data, self.model_copy(update={"iterations": 3, "alignments": 0})).run(
            self.name
        )


class WholeWord(_FlatStart):
    """One HMM for each word of the training transcripts, from a flat start. For small vocabularies."""

    name = "whole_word"
    states: int | None = Field(
        default=None,
        ge=2,
        le=100,
        description="States in each word. Left out: three a phone or two a letter, at least six.",
    )

    def train(self, system: System, data: Dataset) -> System:
        words = sorted({fold(word): word for u in data.utterances for word in u.words or ()}.values())
        states = {word: self.states or _states_for(system, word) for word in words}
        lexicon = Lexicon(tuple(Pronunciation(word, (word,)) for word in words))
        return self.start(
            replace(system, lexicon=lexicon, text=replace(system.text, spelling="lexicon", g2p=False)),
            data,
            states,
        )


def _states_for(system: System, word: str) -> int:
    entries = system.lexicon.lookup(word) if system.text.spelling == "lexicon" else ()
    return max(6, 3 * len(entries[0].phones) if entries else 2 * len(word))
