"""Cutting long training recordings into utterances, with no model but those grown from them on the way."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asr.acoustic.tying import Tying
from asr.config.schema import Config, load_config
from asr.corpus.survey import LONGEST_UTTERANCE
from asr.corpus.utterance import Skipped, Utterance
from asr.errors import AsrError, some
from asr.experiment.fitting import fit
from asr.experiment.inputs import Inputs, can_be_cut
from asr.language.lexicon import GARBAGE, SILENCE
from asr.language.word_forms import Token
from asr.runtime.context import RunContext
from asr.runtime.digest import digest, source_digest
from asr.runtime.progress import track
from asr.segmentation.imperfect import chain_of
from asr.segmentation.long_audio import find_words
from asr.segmentation.recordings import Recordings, span_of
from asr.system.dataset import Dataset
from asr.system.silence import loud_frames
from asr.system.system import System
from asr.training.flat_start import phone_set
from asr.training.seed import LONGEST, End, seed_model

log = logging.getLogger(__name__)

RECIPE = {
    "corpus": {},
    "frontend": ["mfcc", "cmn", "deltas"],
    "train": [{"monophone": {"iterations": 14, "alignments": 6}}],
}
LONGEST_FLAT = 60.0
"""Seconds. A flat start copes badly with longer utterances."""
SAMPLE_SECONDS, SAMPLE_RECORDINGS = 1500.0, 8
"""The model grows on the beginnings of a few recordings, before it cuts them all."""
LEAST_SHORT, LEAST_SURE = 120.0, 15.0
"""Seconds of short utterances that can start the growth, and of anchored parts that can continue it."""
MOST_ROUNDS, GROWN, FAILED = 5, 0.8, 0.25
"""Growth ends when this share of the sample is anchored. With less than FAILED, it never took hold."""

Cut = tuple[Utterance, list[Utterance]]
"""A recording, and its parts between pauses."""
Row = tuple[float, float, str | None, tuple[str, ...]]
"""A part's start and end in its recording, its speaker and its words."""


def with_long_cut(config: Config, inputs: Inputs, context: RunContext) -> Inputs:
    """Each long training recording is replaced by its parts whose words were surely found."""
    train = inputs.train
    long = [u for u in train.utterances if u.seconds > LONGEST_FLAT and can_be_cut(u, config.corpus.train)]
    if not long:
        return inputs
    context, short = replace(context, seed=0), [u for u in train.utterances if u.seconds <= LONGEST_FLAT]
    growth = _Growth(load_config(RECIPE), inputs, context, short)
    given = Dataset.of(train.utterances, context).key, inputs.training_lexicon.key, inputs.language.text.key
    key = digest("cut", given, [u.id for u in long], inputs.rate, source_digest(__name__))
    rows = context.store.fetch(key, partial(growth.cut_all, long))
    parts = {u.id: _utterances(u, own) for u, own in zip(long, rows, strict=True)}
    lost = [u for u in long if not parts[u.id] and u.seconds > LONGEST_UTTERANCE]
    parts |= {u.id: [u] for u in long if not parts[u.id] and u.seconds <= LONGEST_UTTERANCE}
    if not (kept := [part for u in train.utterances for part in parts.get(u.id, [u])]):
        raise AsrError(
            f"no model could be grown from {some(u.id for u in lost)}, since the text was not found in"
            " the audio; check that each transcript begins and ends with its recording, or add"
            " a few minutes of short utterances"
        )
    minutes = [sum(u.seconds for u in own) / 60 for own in (kept, train.utterances)]
    log.info("train: cut %d long recordings; %.0f of %.0f minutes have their words", len(long), *minutes)
    unusable = [(u, Skipped(u.id, "its transcript was not found in its audio")) for u in lost]
    return replace(inputs, train=replace(train, utterances=kept, unusable=[*train.unusable, *unusable]))


def _utterances(whole: Utterance, rows: Sequence[Row]) -> list[Utterance]:
    return [
        replace(
            span_of(whole, start, end),
            id=f"{whole.id}-{number:06d}",
            words=tuple(words),
            speaker=whole.speaker or speaker,
            content=f"{whole.content}:{start}:{end}",
        )
        for number, (start, end, speaker, words) in enumerate(rows, 1)
    ]


def _words(whole: Utterance) -> list[list[Token]]:
    return [[Token(word, word)] for word in whole.words or ()]


def _sure_rows(system: System, cut: Cut) -> list[Row]:
    whole, parts = cut
    shared, origin = (
        find_words(system, Recordings(system.frontend), whole, parts, _words(whole)),
        whole.audio.start,
    )
    return [
        (u.audio.start - origin, u.audio.start - origin + u.seconds, u.speaker, tuple(u.words or ()))
        for u, sure in zip(shared.parts, shared.sure, strict=True)
        if sure
    ]


def _parts(recordings: Recordings, whole: Utterance) -> Cut:
    try:
        return whole, recordings.cut(whole)
    except AsrError as error:
        log.warning("%s", error)
        return whole, []


def _first(parts: Sequence[Utterance], seconds: float) -> list[Utterance]:
    return list(parts[: 1 + int(np.searchsorted(np.cumsum([part.seconds for part in parts]), seconds))])


@dataclass(frozen=True, eq=False)
class _Growth:
    recipe: Config
    inputs: Inputs
    context: RunContext
    short: list[Utterance]

    def cut_all(self, long: Sequence[Utterance]) -> list[list[Row]]:
        blank = self._fit(long, self.recipe.model_copy(update={"train": ()}))
        cutting = self.context.pool.map(partial(_parts, Recordings(blank.frontend)), long)
        cuts = list(track(cutting, "finding pauses", len(long)))
        usable = [cut for cut in cuts if cut[1]]
        for start in self._starts(blank, usable) if usable else ():
            if system := self._grown(start(), _sample(usable)):
                return self._rows(system, cuts)
        return [[] for _ in long]

    def _starts(self, blank: System, cuts: Sequence[Cut]) -> Iterator[Callable[[], System]]:
        """Ways to a first model, the likeliest first. A title or a preamble spoils an end, so ends are
        also tried in ever smaller groups."""
        if sum(u.seconds for u in self.short) >= LEAST_SHORT:
            yield partial(self._fit, self.short, self.recipe)
        phones, marks = phone_set(blank)
        tying, ends = Tying.untied([SILENCE, GARBAGE, *phones], [3] * (len(phones) + 2), marks), list[End]()
        recordings, frontend, states, speech = Recordings(blank.frontend), blank.frontend, 0, 0.0
        for whole, parts in _spread(cuts):
            chain, loud = chain_of(blank, _words(whole), tying)[0], list[float]()
            for backwards in (False, True):
                own = _first(parts[::-1] if backwards else parts, LONGEST * frontend.info.hop_seconds)
                frames = recordings.speech(own[::-1] if backwards else own).features(frontend).frames
                is_loud = loud_frames(frontend.info.loudness(frames))
                ends.append(End.of(frames, is_loud, chain, backwards))
                loud.append(is_loud.sum() / max(len(is_loud), 1))
            speech += float(np.mean(loud)) * sum(part.seconds for part in parts) / frontend.info.hop_seconds
            states += len(chain.states) - len(chain)

        def seeded(group: Sequence[End]) -> System:
            return replace(blank, acoustic=seed_model(group, tying, speech / states))

        halves = [ends[1::2], ends[::2]] if len(ends) > 2 else []
        for group in (ends, *halves, *([end] for end in ends[:6])):
            yield partial(seeded, group)

    def _grown(self, system: System, sample: Sequence[Cut]) -> System | None:
        """Train on the parts that the model is sure of, for as long as that makes more of them."""
        total, before = sum(part.seconds for _, parts in sample for part in parts), 0.0
        for _ in range(MOST_ROUNDS):
            found = zip(sample, self._rows(system, sample), strict=True)
            sure = [u for (whole, _), rows in found for u in _utterances(whole, rows)]
            if (seconds := sum(u.seconds for u in sure)) < LEAST_SURE:
                return None
            log.info(
                "train: the words of %.0f%% of a sample of the long recordings are found",
                100 * seconds / total,
            )
            system = self._fit([*self.short, *sure], self.recipe)
            if seconds > GROWN * total or seconds < 1.1 * before:
                break
            before = seconds
        return system if seconds > FAILED * total else None

    def _rows(self, system: System, cuts: Sequence[Cut]) -> list[list[Row]]:
        return list(self.context.pool.map(partial(_sure_rows, system), cuts))

    def _fit(self, utterances: Sequence[Utterance], recipe: Config) -> System:
        return fit(recipe, self.inputs, Dataset.of(utterances, self.context)).system


def _spread(cuts: Sequence[Cut]) -> Sequence[Cut]:
    count = min(len(cuts), SAMPLE_RECORDINGS)
    return [cuts[i * len(cuts) // count] for i in range(count)]


def _sample(cuts: Sequence[Cut]) -> list[Cut]:
    chosen = _spread(cuts)
    return [(whole, _first(parts, SAMPLE_SECONDS / len(chosen))) for whole, parts in chosen]
