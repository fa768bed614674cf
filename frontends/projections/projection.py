"""What all projections share: labelling frames, gathering statistics, and retraining in the new space."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array
from asr.errors import AsrError
from asr.search.alignment import Alignment
from asr.system.affine import Affine, stack_frames
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import count_static_steps
from asr.system.notes import Plot, Series
from asr.system.projection_record import PhonePairs, ProjectionRecord
from asr.system.speaker_state import SpeakerState
from asr.system.speech import even_parts
from asr.system.stage import NEEDS_MODEL, Place, TrainStage
from asr.system.streams import Join
from asr.system.system import System
from asr.training.sizes import tied_gaussians
from asr.training.trainer import Trainer
from asr.training.triphone import TiedSchedule, retie
from frontends.projections.reduction import with_wide_streams
from frontends.projections.scatter import Classes, ClassStats, whiten
from frontends.projections.subspaces import correlations_with_lda

USUAL_DIM = 40
WIDEST_INPUT = 2000
MOST_COVARIANCE_ENTRIES = 150_000_000
MOST_STACKED = 40_000_000
"""Values of stacked frames that a worker holds at once."""

ClassKind = Literal["states", "monophone_states", "phones"]


class Projection(TrainStage, TiedSchedule):
    """A linear map of stacked static frames, in place of whatever followed them."""

    dim: int | None = Field(
        default=None, ge=1, description="Dimensions kept. Left out: 40, or as many as the data allows."
    )
    context: int = Field(default=4, ge=0, le=50, description="Frames stacked on each side.")
    wide_dim: int = Field(
        default=80, ge=1, description="Linear discriminants kept of each wide stream before it is stacked."
    )
    classes: ClassKind = Field(default="states", description="What the projection tells apart.")
    silence_weight: float = Field(
        default=0.1, ge=0, le=1, description="What a frame of silence counts for in the statistics."
    )
    new_trees: bool = Field(
        default=True, description="Whether a model with tied states is tied afresh in the new space."
    )
    iterations: int = Field(default=10, ge=1, le=1000, description="EM iterations in the new space.")
    alignments: int = Field(default=0, ge=0, le=1000, description="Times that Viterbi training realigns.")

    means_only: ClassVar[bool] = True
    """Whether directions must separate class means, so that C classes give at most C - 1."""

    def place(self) -> Place:
        return Place(needs=NEEDS_MODEL, makes=("projection",), undoes=("normalised speakers", "sat"))

    def directions(self, classes: Classes, dim: int) -> Array:
        """(dim, n) the projection matrix A, for n stacked input dimensions."""
        raise NotImplementedError

    def covariance_prior(self, n: int) -> float | None:
        """Frames of smoothing for class covariances in n dimensions; None if they are not needed."""
        return None

    def width(self, classes: Classes) -> int:
        """The dimensions to keep."""
        most = min(classes.rank, len(classes.ids) - 1) if self.means_only else classes.rank
        dim = self.dim or max(min(USUAL_DIM, most), 1)
        if dim > classes.rank:
            raise AsrError(
                f"{self.name}: dim is {dim}, but the input varies in only {classes.rank} dimensions;"
                " lower dim, or give more frames or a wider context"
            )
        if dim > most:
            raise AsrError(
                f"{self.name}: {dim} dimensions need at least {dim + 1} classes with frames, and there are"
                f" {len(classes.ids)}; lower dim or use finer classes"
            )
        return dim

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        statics = chain[: count_static_steps(chain) + 1]
        if wide := sum(min(dim, self.wide_dim) for dim in chain[0].wide):
            statics = (*statics, Join(wide=True, dim=wide).describe(statics[-1]))
        stacked = statics[-1].dim * (2 * self.context + 1)
        if chain[-1].normalised and not statics[-1].normalised:
            raise AsrError(
                f"{self.name} replaces deltas or stacking and all that follows them, so it would drop the"
                " front-end's normalisation; move that before them"
            )
        if stacked > WIDEST_INPUT:
            raise AsrError(
                f"{self.name}: {stacked} stacked dimensions are more than {WIDEST_INPUT}; lower context"
            )
        if (self.dim or 0) > stacked:
            raise AsrError(
                f"{self.name}: dim is {self.dim}, but stacking gives only {stacked} dimensions;"
                " lower dim or raise context"
            )
        return (*statics, Affine(dim=self.dim or min(USUAL_DIM, stacked)).describe(statics[-1]))

    def train(self, system: System, data: Dataset) -> System:
        classes = self.gather(system, data)
        rows = self.directions(classes, self.width(classes))
        return self.recorded(self.retrain(system, data, classes, rows), classes, rows)

    def recorded(
        self, system: System, classes: Classes, rows: Array, pairs: PhonePairs | None = None
    ) -> System:
        """With the figures that every projection reports."""
        record = ProjectionRecord(self.name, correlations_with_lda(classes, rows), pairs)
        return replace(system, projection=record).noting(self.spectrum(classes, len(rows)))

    def class_of(self, tying: Tying) -> Array:
        """(P+1,) each pdf's class, and then -1 for frames that have no pdf."""
        kinds = {"states": np.arange(tying.n_pdfs), "monophone_states": tying.pdf_root}
        return np.append(kinds.get(self.classes, tying.pdf_phone), -1)

    def gather(self, system: System, data: Dataset) -> Classes:
        tying, statics = system.model.tying, system.frontend.statics()
        for step in system.frontend.steps[len(statics.steps) :]:
            if step.params and not isinstance(step.stage, Affine | Join):
                raise AsrError(
                    f"{self.name} replaces all that follows the static features, so it would drop what"
                    f" '{step.stage.name}' has learnt; in train, put {self.name} before the stage that adds"
                    " it, or in frontend, move it before deltas"
                )
        class_of, context = self.class_of(tying), self.context
        weights = np.ones(class_of.max() + 1)
        weights[class_of[:-1][tying.pdf_phone <= GARBAGE_ID]] = self.silence_weight
        inputs = with_wide_streams(system, data, self.wide_dim, class_of, weights)
        n = inputs.info.dim * (2 * context + 1)
        prior = self.covariance_prior(n)
        if prior is not None and len(weights) * n * n > MOST_COVARIANCE_ENTRIES:
            raise AsrError(
                f"{self.name}: the covariances of {len(weights)} classes in {n} dimensions are too large;"
                " set classes: monophone_states, or lower context"
            )

        def count(batch: Batch, alignment: Alignment) -> ClassStats:
            def stats(part: slice) -> ClassStats:
                frames, labels = stack_frames(batch.part(part), context), class_of[alignment.part(part).pdf]
                return ClassStats.of(frames, labels, weights, prior is not None)

            parts = even_parts(np.diff(batch.bounds).tolist(), len(batch.frames) * n // MOST_STACKED + 1)
            return reduce(add, map(stats, parts))

        stats = data.sum(
            count, data.features(inputs, system.speakers), align(system, data), description=self.name
        )
        return replace(whiten(stats, prior or 0.0), inputs=inputs)

    def moved(self, system: System, classes: Classes, rows: Array) -> System:
        """The system with the projection in its front-end, and no model yet."""
        step = Affine(dim=len(rows), context=self.context)
        frontend = (classes.inputs or system.frontend.statics()).then(
            step, {"matrix": affine(rows, classes.centre)}
        )
        # Speakers' transforms belong to the old space, but their warps come before it.
        warps = {key: SpeakerState(state.warp) for key, state in system.speakers.items()}
        return replace(system, frontend=frontend, acoustic=None, speakers=warps)

    def retrain(self, system: System, data: Dataset, classes: Classes, rows: Array) -> System:
        moved, tying, alignments = self.moved(system, classes, rows), system.model.tying, align(system, data)
        if tying.uses_context and self.new_trees:
            sized = self.model_copy(update={"states": self.states or tying.n_pdfs})
            return retie(tying, alignments, moved, data, sized).run(self.name, tied_gaussians(data))
        model = replace(system.model, gmm=Trainer(system, data, self).carry_over(moved))
        return Trainer(replace(moved, acoustic=model), data, self, alignments).run(self.name)

    def spectrum(self, classes: Classes, dim: int) -> Plot:
        ratios = classes.spectrum[: len(classes.ids) - 1]
        return Plot(
            f"{self.name}: eigenvalue spectrum",
            "discriminant direction",
            "between-class over within-class variance",
            (Series("LDA", np.arange(1, len(ratios) + 1), np.maximum(ratios, 1e-6), "points"),),
            f"{len(classes.ids)} classes; {dim} of {classes.rank} dimensions are kept.",
            log_y=True,
        )


def affine(rows: Array, centre: Array) -> Array:
    """[A b] with y = A (x - centre), and each row's largest entry positive."""
    rows = rows * np.sign(np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], 1))
    return np.column_stack([rows, -rows @ centre])
