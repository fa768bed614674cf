"""Choosing the LM weight and the word penalty, on dev or on held-out training speakers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from asr.acoustic.estimate import reestimate
from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.scoring.wer import edit_distance
from asr.search.alignment import Alignment
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard, spread
from asr.system.frames import Batch
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.system import UNTUNED_LM_WEIGHT, System
from asr.training.trainer import Counts, count_best_path

LM_WEIGHTS = UNTUNED_LM_WEIGHT * 2 ** (np.arange(-5, 5) / 4)
WORD_PENALTIES = np.array([-1.0, -0.5, 0.0, 0.5, 1.0, 2.0])
DEV_SECONDS, HELD_OUT_SECONDS, HELD_OUT_SHARE = 1200.0, 600.0, 0.12

Reference = Callable[[Utterance], Sequence[str]]


def hold_out(system: System, data: Dataset) -> tuple[System, list[Speaker], list[Utterance]]:
    """A system that has forgotten some training speakers, their speech, and the utterances of the others.

    It is re-estimated without them, which costs far less than training again. Copies go with their source.
    With fewer than four speakers, utterances are held out and not speakers.
    """
    originals = list({(u.source or u).id: u.source or u for u in data.utterances}.values())
    units = group_speakers(originals)
    if len({unit.name for unit in units}) < 4:
        units = [Speaker(u.id, (u,)) for u in originals]
    budget = min(HELD_OUT_SECONDS, HELD_OUT_SHARE * sum(u.seconds for u in originals))
    names = {unit.name for unit in spread(units, budget)}
    held = {u.id for unit in units if unit.name in names for u in unit.utterances}
    gmm, features, alignments = system.model.gmm, features_of(system, data), align(system, data)

    def count(shard: Shard, batch: Batch, alignment: Alignment) -> Counts:
        keep = np.array([(u.source or u).id not in held for u in shard.utterances])
        return count_best_path(gmm, batch, alignment.only(keep))

    for _ in range(2):
        gmm = reestimate(gmm, data.sum(count, data.shards, features, alignments).gaussians, smoothing=10.0)
    speakers = spread(group_speakers([u for u in data.utterances if (u.source or u).id in held]), budget)
    return system.with_gmm(gmm), speakers, [u for u in data.utterances if (u.source or u).id not in held]


def tune(
    system: System, speakers: Sequence[Speaker], data: Dataset, reference: Reference
) -> tuple[float, float]:
    """The weight and penalty that the system leaves open, from one decoding and its trellis."""
    decode, store = system.decode, data.workshop.store
    weights = LM_WEIGHTS if decode.lm_weight is None else np.array([decode.lm_weight])
    penalties = WORD_PENALTIES if decode.word_penalty is None else np.array([decode.word_penalty])
    recogniser = Recogniser.of(system)

    def count_errors(speaker: Speaker) -> Array:
        references, errors = (
            [reference(u) for u in speaker.utterances],
            np.zeros((len(weights), len(penalties))),
        )
        trellises = [
            p.found.trellis for p in recogniser.recognise(Speech(speaker, store), lattice=True).passes[-1]
        ]
        for i, j in np.ndindex(errors.shape):
            found = [
                words for t in trellises for words in t.best(t.scores(weights[i], penalties[j])).transcripts()
            ]
            errors[i, j] = sum(map(edit_distance, references, found))
        return errors

    errors = sum(data.workshop.pool.map(count_errors, speakers), np.zeros((len(weights), len(penalties))))
    # A few hundred words give a ragged surface. Smooth it, and let each step from the untuned point cost a little.
    smooth = _smoother(len(weights)) @ errors @ _smoother(len(penalties)).T
    distance = (2 * np.log2(weights / UNTUNED_LM_WEIGHT)[:, None]) ** 2 + penalties**2
    i, j = np.unravel_index(np.argmin(smooth + 0.5 * distance), errors.shape)
    return round(float(weights[i]), 2), float(penalties[j])


def _smoother(size: int) -> Array:
    kernel = np.exp(-(np.subtract.outer(np.arange(size), np.arange(size)) ** 2))
    return kernel / kernel.sum(axis=1, keepdims=True)


def with_weights(system: System, lm_weight: float, word_penalty: float) -> System:
    return replace(
        system, decode=system.decode.model_copy(update={"lm_weight": lm_weight, "word_penalty": word_penalty})
    )
