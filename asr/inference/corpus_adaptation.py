"""Adapting a model to the corpus that it is to align."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from asr.acoustic.stats import Moments
from asr.adaptation.map import Map
from asr.arrays import Array
from asr.corpus.survey import survey
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.aligner import Aligner
from asr.inference.dispatch import Dispatcher
from asr.runtime.pool import Threads
from asr.search.alignment import Alignment
from asr.segmentation.recordings import Recordings
from asr.system.system import System

log = logging.getLogger(__name__)

ROUNDS = 2


def adapted_to(system: System, utterances: Sequence[Utterance], jobs: int | None = None) -> System:
    """MAP estimates of the Gaussians, silence's too, from the speech whose transcripts fit.

    Speakers keep their own transforms, so this learns what they share: a room, an accent, a style.
    """
    usable = survey([u for u in utterances if u.words])[0]
    adapted, dispatcher = (
        replace(system, fine_boundaries=False),
        Dispatcher(Recordings(system.frontend), Threads.of(jobs)),
    )
    for _ in range(ROUNDS):
        if (moments := _moments(adapted, dispatcher, usable)) is None:
            raise AsrError(
                "no transcript fits its audio under this model, so there is nothing to adapt it to;"
                " leave the model out, and one is trained on the corpus"
            )
        adapted = adapted.with_gmm(Map(weights=True).update(system.model.gmm, moments))
        log.info("adapted to %.0f s of speech", moments.counts.sum() * system.frontend.info.hop_seconds)
    return replace(adapted, fine_boundaries=True)


def _moments(system: System, dispatcher: Dispatcher, utterances: Sequence[Utterance]) -> Moments | None:
    gmm, total, lock = system.model.gmm, list[Moments](), threading.Lock()

    def count(own: System, frames: Array, alignment: Alignment) -> None:
        if own.frontend.speaker.level not in own.first_pass:  # else the frames suit other Gaussians
            moments = alignment.posteriors(gmm.n_pdfs).of_gaussians(gmm, frames).moments(frames)
            with lock:
                total[:] = [total[0] + moments if total else moments]

    with threadpool_limits(1):
        for _ in Aligner(system, dispatcher, count).align(utterances):
            pass
    return total[0] if total else None
