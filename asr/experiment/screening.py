"""Leaving out of training the utterances whose transcripts do not fit their audio."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np

from asr.acoustic.misfit import measure_gaps, misfit_limit
from asr.arrays import Array
from asr.config.schema import Config
from asr.corpus.utterance import Skipped, Utterance
from asr.experiment.decoding import why_unusable
from asr.experiment.fitting import Timings, fit, timed
from asr.experiment.inputs import Inputs
from asr.runtime.digest import digest, source_digest
from asr.search.alignment import Alignment
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.notes import Table
from asr.system.system import System

log = logging.getLogger(__name__)

FILE = "misfits.csv"
MOST_ROUNDS = 4
SETTLED = 0.02
"""A round that changes the fate of less than this share of the utterances is the last."""
HOPELESS = 0.8
"""If more than this share does not fit, the model has learnt too little to choose among them."""


@dataclass(frozen=True, eq=False)
class Screening:
    data: Dataset
    """What is left to train on."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[Table, ...] = ()
    warnings: tuple[str, ...] = ()
    timings: Timings = ()
    begin_on: Dataset | None = None
    """What the first model was last trained on, if it need not be trained again: later stages replace it."""


def screen(config: Config, inputs: Inputs, data: Dataset) -> Screening:
    """Judge each transcript with the config's first acoustic model. Copies go with their originals.

    If many are wrong, they have blurred that model, so it is trained without them and judges all again.
    It is cached as in any training, so the stages after it begin from it if little more is dropped.
    """
    makers = [n for n, stage in enumerate(config.train, 1) if "model" in stage.place().makes]
    if not config.drop_misfits or not makers:
        return Screening(data)
    first = config.model_copy(update={"train": config.train[: makers[0]], "adapt": ()})
    judged, kept, seconds = data.originals(), data, 0.0
    utterances = judged.utterances
    wrong = np.zeros(len(utterances), bool)
    for _ in range(MOST_ROUNDS):
        fitted, before, trained_on = fit(first, inputs, kept), wrong, kept
        misfits, taken = data.context.store.fetch(
            digest("misfits", fitted.key, judged.key, source_digest(__name__)),
            partial(timed, partial(measure_misfits, fitted.system, judged)),
        )
        seconds += taken
        limit = misfit_limit(misfits)
        wrong = misfits > limit
        if wrong.mean() > HOPELESS:
            warning = (
                f"train: {wrong.sum()} of {len(wrong)} transcripts do not fit their audio, too many to tell"
                " right from wrong, so none is left out; check that text, audio and lexicon belong together"
            )
            log.warning("%s", warning)
            return Screening(data, warnings=(warning,), timings=(("transcript check", seconds),))
        settled = np.mean(wrong != before) < SETTLED
        begin_on = trained_on if settled and makers[0] == 1 < len(config.train) else None
        if (wrong != before).any():
            seconds += 0 if begin_on else sum(taken for _, taken in fitted.timings)
            kept = _without(data, {utterances[i].id for i in np.flatnonzero(wrong)})
        if settled:
            break
    timings = (("transcript check", seconds),)
    if not wrong.any():
        return Screening(data, timings=timings)
    order = np.argsort(-misfits, kind="stable")[: wrong.sum()]
    dropped, values = [utterances[i] for i in order], misfits[order]
    skipped = [
        Skipped(u.id, _reason(u, value, limit, fitted.system))
        for u, value in zip(dropped, values, strict=True)
    ]
    warning = (
        f"train: {len(dropped)} of {len(utterances)} transcripts do not fit their audio and are left out;"
        f" a run lists them in {FILE}. `drop_misfits: false` keeps them"
    )
    log.warning("%s", warning)
    return Screening(kept, tuple(skipped), (_table(dropped, values, limit),), (warning,), timings, begin_on)


def measure_misfits(system: System, data: Dataset) -> Array:
    """The misfit of each of the set's utterances; infinite if its transcript cannot be aligned at all."""
    model, hop = system.model, system.frontend.info.hop_seconds

    def measure(batch: Batch, alignment: Alignment) -> list[float]:
        paths = np.split(alignment.pdf, alignment.bounds[1:-1])
        return [
            measure_gaps(model, frames, pdf, hop).misfit if found else np.inf
            for frames, pdf, found in zip(batch.split(), paths, alignment.found, strict=True)
        ]

    columns = features_of(system, data), align(system, data)
    return np.concatenate(list(data.map(measure, *columns, description="checking transcripts")))


def _without(data: Dataset, ids: set[str]) -> Dataset:
    return Dataset.of([u for u in data.utterances if (u.source or u).id not in ids], data.context)


def _reason(utterance: Utterance, misfit: float, limit: float, system: System) -> str:
    if np.isinf(misfit):
        return why_unusable(utterance, system)
    return f"the transcript does not fit the audio (misfit {misfit:.2f}, limit {limit:.2f})"


def _table(dropped: list[Utterance], misfits: Array, limit: float) -> Table:
    columns = {
        "id": np.array([u.id for u in dropped]),
        "misfit": misfits.round(3),
        "origin": np.array([u.origin for u in dropped]),
        "text": np.array([" ".join(u.words or ()) for u in dropped], object),
    }
    caption = (
        f"Left out of training, since their misfit is over {limit:.2f}. A perfect fit has 0, another"
        " utterance's transcript about 0.4, and one that cannot be aligned at all has infinity."
    )
    return Table("Transcripts that do not fit their audio", columns, caption, FILE, terminal_rows=5)
