"""Giving each phone as many states as its duration supports."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array, ranges
from asr.search.alignment import Alignment, run_ends
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.training.sizes import untied_gaussians
from asr.training.trainer import Schedule, Trainer, first_model

LONGEST = 100
"""Frames. Longer phones count as this long."""
POOLED_PHONES = 20
"""Each phone's duration histogram is smoothed with this many counts from that of all phones."""


def state_counts(durations: Array, frames_per_state: float, fewest: Array, most: int) -> Array:
    """Each phone's number of states: its median duration over `frames_per_state`, within the limits.

    `durations`, (phones, LONGEST + 1), is a histogram of each phone's length in frames.
    """
    pooled = durations + POOLED_PHONES * durations.sum(axis=0) / max(durations.sum(), 1)
    median = np.argmax(pooled.cumsum(axis=1) > pooled.sum(axis=1, keepdims=True) / 2, axis=1)
    return np.maximum(np.minimum(median // frames_per_state, most), fewest).astype(np.int64)


def restretched(alignment: Alignment, old: Tying, new: Tying) -> Alignment:
    """Convert an alignment to the `new` topology, sharing each phone's frames equally among its states.

    Silence and garbage keep the states that they have.
    """
    label, start, stop, _ = alignment.phones(old)
    sizes = stop - start
    frame, phone = ranges(start, sizes), np.repeat(label, sizes)
    state = (frame - np.repeat(start, sizes)) * np.diff(new.roots)[phone] // np.repeat(sizes, sizes)
    pdf = alignment.pdf.copy()
    pdf[frame] = new.roots[phone] + np.where(phone <= GARBAGE_ID, old.pdf_state[pdf[frame]], state)
    return replace(alignment, pdf=pdf, leaves=run_ends(pdf))


class Topology(TrainStage, Schedule):
    """New monophones, with more states for the phones that last longer.

    A state lasts at least a frame, so this keeps brief, spurious phones out of slow speech, and leaves
    the phones of fast speech as short as they were.
    """

    name = "topology"
    frames_per_state: float = Field(default=2.0, ge=1, description="Frames a state, at median duration.")
    most_states: int = Field(default=5, ge=2, le=30, description="Most states in one phone.")
    iterations: int = Field(default=8, ge=1, le=1000, description="EM iterations.")
    alignments: int = Field(default=2, ge=0, le=1000, description="Times that Viterbi training realigns.")

    def train(self, system: System, data: Dataset) -> System:
        old, alignments = system.model.tying, align(system, data)

        def count(alignment: Alignment) -> Array:
            label, start, stop, _ = alignment.phones(old)
            durations = np.zeros((len(old.phones), LONGEST + 1))
            np.add.at(durations, (label, np.minimum(stop - start, LONGEST)), label > GARBAGE_ID)
            return durations

        before = np.diff(old.roots)
        states = state_counts(data.sum(count, alignments), self.frames_per_state, before, self.most_states)
        states[: GARBAGE_ID + 1] = before[: GARBAGE_ID + 1]
        new = Tying.untied(old.phones, states.tolist(), old.marks)
        converted = data.sharded(lambda alignment: restretched(alignment, old, new), alignments)
        model = first_model(new, data, features_of(system, data), converted)
        trainer = Trainer(replace(system, acoustic=model), data, self, converted)
        return trainer.run(self.name, untied_gaussians(data))
