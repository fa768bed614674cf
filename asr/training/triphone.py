"""Context-dependent phones, tied by decision trees."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from asr.acoustic.clustering import grow_trees
from asr.acoustic.stats import Posteriors
from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.training.sizes import tied_gaussians, tied_states
from asr.training.trainer import Schedule, Trainer, first_model


@dataclass(frozen=True, eq=False)
class _ContextStats:
    keys: Array
    """Sorted codes of (root, left, right, position)."""
    rows: Array

    def __add__(self, other: "_ContextStats") -> "_ContextStats":
        keys = np.union1d(self.keys, other.keys)
        rows = np.zeros((len(keys), self.rows.shape[1]))
        rows[np.searchsorted(keys, self.keys)] = self.rows
        rows[np.searchsorted(keys, other.keys)] += other.rows
        return _ContextStats(keys, rows)


class TiedSchedule(Schedule):
    """The options of every stage that grows new trees and trains them."""

    states: int | None = Field(
        default=None, ge=1, le=100_000, description="Tied states. Left out: what the data supports."
    )
    cross_word: bool | None = Field(
        default=None,
        description="Whether context reaches across words. Left out: as before, which at first is true.",
    )
    word_position: bool = Field(
        default=True, description="Whether the trees may ask about a phone's place in its word."
    )


def retie(
    old: Tying, alignments: Sharded[Alignment], system: System, data: Dataset, schedule: TiedSchedule
) -> Trainer:
    """Grow new decision trees, and return a trainer for their tied states, with one Gaussian each.

    `alignments` are to the pdfs of `old`, and are converted. The statistics come from the system's features;
    its acoustic model is not read, so it may have a new front-end and no model yet.
    """
    cross_word = old.cross_word if schedule.cross_word is None else schedule.cross_word
    features = features_of(system, data)
    shape = (int(old.roots[-1]), len(old.phones), len(old.phones), old.n_positions)
    silent = old.roots[GARBAGE_ID + 1]

    def label(alignment: Alignment) -> tuple[Array, Array]:
        contexts = alignment.contexts(old, cross_word)
        contexts[contexts[:, 0] < silent, 1:] = 0
        return np.unique(np.ravel_multi_index(tuple(contexts.T), shape), return_inverse=True)

    def count(batch: Batch, alignment: Alignment, labels: tuple[Array, Array]) -> _ContextStats:
        frame = np.flatnonzero(alignment.pdf >= 0)
        moments = Posteriors(frame, labels[1], np.ones(len(frame)), len(labels[0])).moments(batch.frames)
        return _ContextStats(labels[0], np.column_stack([moments.counts, moments.sums, moments.squares]))

    def convert(alignment: Alignment, labels: tuple[Array, Array]) -> Alignment:
        pdf = alignment.pdf.copy()
        pdf[pdf >= 0] = tying.pdfs_in(np.column_stack(np.unravel_index(labels[0], shape)))[labels[1]]
        return replace(alignment, pdf=pdf)

    labelled = data.sharded(label, alignments)
    stats = data.sum(count, features, alignments, labelled)
    contexts, leaves = (
        np.column_stack(np.unravel_index(stats.keys, shape)),
        schedule.states or tied_states(data),
    )
    tying = grow_trees(
        replace(old, cross_word=cross_word), contexts, stats.rows, leaves, schedule.word_position
    )
    converted = data.sharded(convert, alignments, labelled)
    model = first_model(tying, data, features, converted)
    return Trainer(replace(system, acoustic=model), data, schedule, converted)


class Triphone(TrainStage, TiedSchedule):
    """Triphones tied by decision trees, whose questions are learnt from the data."""

    name = "triphone"

    def train(self, system: System, data: Dataset) -> System:
        trainer = retie(system.model.tying, align(system, data), system, data, self)
        return trainer.run(self.name, tied_gaussians(data))
