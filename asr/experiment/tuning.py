"""Choosing the LM weight and the word penalty, on dev or on held-out training speakers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from asr.acoustic.estimate import reestimate
from asr.acoustic.stats import Moments
from asr.arrays import Array
from asr.config.schema import LmConfig
from asr.corpus.utterance import Utterance
from asr.experiment.calibration import Heard, calibrate, heard_in
from asr.experiment.language import LanguageSource
from asr.language.estimate import MAX_ORDER
from asr.language.lexicon import Lexicon
from asr.language.memorised import overlap
from asr.runtime.context import RunContext
from asr.runtime.progress import track
from asr.search.alignment import Alignment
from asr.search.lattice.words import final_lattices
from asr.system.adapting import Pass
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard, spread
from asr.system.frames import Batch
from asr.system.held_out import HeldOut
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech
from asr.system.system import UNTUNED_LM_WEIGHT, System
from asr.training.trainer import count_best_path

WEIGHT_STEPS = 2 ** (np.arange(-4, 5) / 4)
MOST_ROUNDS, SCOUTING_SHARE, HIGHEST_WEIGHT = 4, 0.3, 1000.0
WORD_PENALTIES = np.array([-3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0])
FEWEST_WORDS, SHORTFALL_COST = 0.9, 0.1
"""Each word by which the hypotheses fall short of that share of the reference costs this much of an error.
Where unknown words bring the WER near 100%, saying nothing would otherwise be the best setting."""
DEV_SECONDS = 1200.0


def hold_out(system: System, data: Dataset) -> tuple[System, list[Speaker], list[Utterance]]:
    """A system that has forgotten some training speakers, their speech, and the utterances of the others.

    Its Gaussians are re-estimated without them, which costs far less than training again.
    """
    gmm, held = system.model.gmm, HeldOut.of(data)

    def count(shard: Shard, batch: Batch, alignment: Alignment, kept: bool) -> Moments:
        return count_best_path(gmm, batch, alignment.only(held.others(shard) == kept)).gaussians

    columns = data.shards, features_of(system, data), align(system, data)
    others, own = (data.sum(partial(count, kept=kept), *columns) for kept in (True, False))
    known, forgotten = (reestimate(gmm, moments, smoothing=10.0) for moments in (others + own, others))
    # Applying only the difference keeps whatever discriminative training has added.
    means = gmm.means + forgotten.means - known.means
    variances = gmm.variances * forgotten.variances / known.variances
    forgetful = system.with_gmm(replace(forgotten, means=means, variances=variances))
    return forgetful, held.speakers(data), [u for u in data.utterances if u not in held]


def with_unseen_text(
    language: LanguageSource, system: System, train: Sequence[Utterance], others: Sequence[Utterance]
) -> System | None:
    """With a language model to which the held-out sentences and words are as new as a test set's will be.

    None if the user's own is such a model. One that has memorised the training text is stood in for by a
    model of the same order, estimated from the `others`.
    """
    vocabulary: Sequence[str] = ()
    if language.given is not None and language.text.unit == "word":
        shared = overlap(language.given, {language.reference(u, system.lexicon) for u in train})
        if shared.memorised:
            vocabulary = () if shared.is_most_of_model else language.given.searched.words
            is_open = language.opening.held_out(language.transcripts(train, system.lexicon)) is not None
            config = LmConfig(text="train", order=min(shared.order, MAX_ORDER), open=is_open)
            language = replace(language, config=config, given=None, path=None)
    return None if language.fixed else language.attach(system, others, vocabulary)


def tune(
    recogniser: Recogniser,
    speakers: Sequence[Speaker],
    context: RunContext,
    language: LanguageSource,
    lexicon: Lexicon,
) -> tuple[float, float, Array | None]:
    """The weight and penalty that the system leaves open, and the calibration of its confidences.

    A lattice says little about weights far from those it was made with, so a best weight at the edge of
    the grid becomes the centre of another. A few speakers go first, since they may show that already.
    """
    system, decode = recogniser.system, recogniser.system.decode
    steps = WEIGHT_STEPS if decode.lm_weight is None else np.ones(1)
    penalties = WORD_PENALTIES if decode.word_penalty is None else np.array([decode.word_penalty])
    guess = round(UNTUNED_LM_WEIGHT * max(system.model.gmm.dim / 40, 1), 2)  # wider frames score larger
    weight, penalty = decode.lm_weight or guess, decode.word_penalty or 0.0
    scouts = spread(speakers, SCOUTING_SHARE * sum(speaker.seconds for speaker in speakers))
    for left in reversed(range(MOST_ROUNDS)):
        heard: list[Heard] = []
        centred = replace(recogniser, system=system.with_weights(weight, penalty))
        # Each step from the centre costs a little, so that noise alone does not move it.
        costs = 0.5 * ((2 * np.log2(steps)[:, None]) ** 2 + (penalties - penalty) ** 2)
        for group in (scouts, [speaker for speaker in speakers if speaker not in scouts]):
            costs += error_surface(
                centred, group, context, language, lexicon, weight * steps, penalties, heard
            )
            i, j = np.unravel_index(costs.argmin(), costs.shape)
            inside = len(steps) == 1 or 0 < i < len(steps) - 1
            if left and not inside:
                break
        weight, penalty = round(min(float(weight * steps[i]), HIGHEST_WEIGHT), 2), float(penalties[j])
        if inside:
            break
    return weight, penalty, calibrate(heard, language, weight, penalty, decode.mbr)


def error_surface(
    recogniser: Recogniser,
    speakers: Sequence[Speaker],
    context: RunContext,
    language: LanguageSource,
    lexicon: Lexicon,
    weights: Array,
    penalties: Array,
    heard: list[Heard] | None = None,
) -> Array:
    """Word errors at each weight and penalty, from one decoding, smoothed since few words are ragged.

    The decoded utterances are added to `heard`.
    """
    store, shape = context.store, (len(weights), len(penalties))

    def count_errors(speaker: Speaker) -> tuple[Array, list[Heard]]:
        references = [language.reference(u, lexicon) for u in speaker.utterances]
        errors, words = np.zeros(shape), np.zeros(shape)
        errors_of = cache(lambda ref, hyp: language.score({"": ref}, {"": hyp}, {}).errors)
        recognition = recogniser.recognise(Speech(speaker, store), lattice=True)
        for part in recognition.passes[-1]:
            best, places = _best_strings(part), part.speech.places
            for i, j in np.ndindex(shape):
                found = best(weights.item(i), penalties.item(j))
                errors[i, j] += sum(map(errors_of, (references[u] for u in places), found))
                words[i, j] += sum(map(len, found))
        errors += SHORTFALL_COST * np.maximum(FEWEST_WORDS * sum(map(len, references)) - words, 0)
        return errors, list(heard_in(recognition, references))

    results = list(track(context.pool.map(count_errors, speakers), "tuning", len(speakers)))
    if heard is not None:
        heard += [one for _, own in results for one in own]
    total = sum((errors for errors, _ in results), np.zeros(shape))
    return _smoother(len(weights)) @ total @ _smoother(len(penalties)).T


def _best_strings(part: Pass) -> Callable[[float, float], list[tuple[str, ...]]]:
    """Each utterance's best words at an LM weight and a word penalty, under the whole language model."""
    system, trellis = part.system, part.found.trellis
    if system.whole_lm is None:
        return lambda weight, penalty: trellis.best(trellis.scores(weight, penalty)).transcripts()
    lattices = final_lattices(
        part.found, system.model.tying, system.decode.search(lattice=True), system.whole_lm
    )
    return lambda weight, penalty: [
        replace(lattice, lm_weight=weight, word_penalty=penalty).best().words for lattice in lattices
    ]


def _smoother(size: int) -> Array:
    kernel = np.exp(-(np.subtract.outer(np.arange(size), np.arange(size)) ** 2))
    return kernel / kernel.sum(axis=1, keepdims=True)
