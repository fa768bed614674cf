"""Mixing the n-gram models of several texts into one, with the weights that suit a held-out text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError
from asr.language.ngram import MARKERS, Level, Ngrams, blocks_of, positions_of
from asr.language.ngram_graph import NgramModel
from asr.language.pruning import with_backoffs
from asr.text import fold

Sentences = Iterable[Sequence[str]]

MOST_HELD_OUT = 10_000
"""Sentences. More would not change the weights."""
_HELD_RUN, _HELD_EVERY = 20, 10
_ITERATIONS, _PRIOR = 200, 1.0


def interpolate(models: Sequence[NgramModel], weights: Sequence[float] | Array) -> NgramModel:
    """One back-off model with the words and n-grams of all, each at its weighted mean probability."""
    shares = np.array(weights, float)
    if shares.shape != (len(models),) or not (np.isfinite(shares) & (shares > 0)).all():
        raise AsrError(f"give each of the {len(models)} language models one weight above 0")
    if len(models) == 1:
        return models[0]
    shares /= shares.sum()
    words, common = _joint_words(models)
    size = len(words)
    own = np.full((len(models), size), -1, np.int32)
    for ids, back in zip(common, own, strict=True):
        back[ids] = np.arange(len(ids))
    tables = []
    for length, keys in enumerate(_union(models, common, size), 1):
        tables.append((keys, np.empty(len(keys))))
        so_far = Ngrams(words, tuple(Level(*table, np.empty(0)) for table in tables))
        for block in blocks_of(keys, size):
            rows = so_far.rows(length, np.arange(block.start, block.stop))
            chances = [np.exp(m.logps(ids[rows[:, -m.order :]])) for m, ids in zip(models, own, strict=True)]
            with np.errstate(divide="ignore"):
                tables[-1][1][block] = np.log(shares @ np.array(chances))
    return NgramModel(words, with_backoffs(words, tables))


def _joint_words(models: Sequence[Ngrams]) -> tuple[tuple[str, ...], list[Array]]:
    """All the words, and the new ids of each model's. Spellings match unless some model tells them apart."""
    apart = {key for model in models for key, n in Counter(map(fold, model.words)).items() if n > 1}
    keys = [[(fold(word), word * (fold(word) in apart)) for word in model.words] for model in models]
    spelling: dict[tuple[str, str], str] = {}
    for model, own in zip(models, keys, strict=True):
        spelling = dict(zip(own, model.words, strict=True)) | spelling
    markers = keys[0][: len(MARKERS)]
    number = {key: i for i, key in enumerate([*markers, *sorted(spelling.keys() - markers)])}
    return tuple(spelling[key] for key in number), [np.array([number[key] for key in own]) for own in keys]


def _union(models: Sequence[Ngrams], common: list[Array], size: int) -> Iterator[Array]:
    """The keys of each order. `common` gives the new id of each model's words."""
    yield np.arange(size)
    places = dict(enumerate(common))
    for k in range(1, max(model.order for model in models)):
        keys = {}
        for i in (i for i, model in enumerate(models) if k < model.order):
            old, words = models[i].levels[k].keys, len(models[i].words)
            keys[i] = places[i][old // words].astype(np.int64) * size + common[i][old % words]
        joined = np.concatenate(list(keys.values()))
        joined.sort()
        joined = joined[np.diff(joined, prepend=-1) > 0]
        places = {i: positions_of(joined, keys.pop(i)) for i in list(keys)}
        yield joined


def best_weights(models: Sequence[Ngrams], held_out: Sentences) -> Array:
    """The weights that make the text likeliest, by EM. Each model is credited one word, so none gets 0."""
    text = list(islice(held_out, MOST_HELD_OUT))
    chances = np.exp([model.word_logps(text) for model in models])
    chances = chances[:, chances.any(axis=0)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_ITERATIONS):
        credit = weights * (chances @ (1 / (weights @ chances))) + _PRIOR
        weights = credit / credit.sum()
    return weights


def weights_for_first(
    text: Sentences, others: Sequence[Ngrams], estimate: Callable[[Sentences], Ngrams]
) -> Array:
    """The weights of a text's own model and of the others, from a tenth of the text that is held out of it.

    Runs of sentences are held out, since neighbours share their subject.
    """
    sentences = iter(text)
    start = list(islice(sentences, _HELD_RUN * _HELD_EVERY))
    cut = len(start) - (len(start) + _HELD_EVERY - 2) // _HELD_EVERY
    held = start[cut:]

    def rest() -> Iterator[Sequence[str]]:
        yield from start[:cut]
        for i, sentence in enumerate(sentences):
            if i // _HELD_RUN % _HELD_EVERY == _HELD_EVERY - 1 and len(held) < MOST_HELD_OUT:
                held.append(sentence)
            else:
                yield sentence

    own = estimate(rest())
    return best_weights([own, *others], held)
