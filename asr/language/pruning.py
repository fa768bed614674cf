"""Entropy pruning of back-off models (Stolcke 1998), and the back-off weights that make a model sum to 1."""

from collections.abc import Iterator, Sequence

import numpy as np

from asr.arrays import Array
from asr.language.ngram import BEGIN, END, MARKERS, Level, Ngrams, blocks_of, suffixes_of, sums_by_history

_TINY = 1e-9
"""The least probability that is left for backing off, where rounding leaves none."""


def prune(model: Ngrams, ngrams: int, words: int | None = None) -> tuple[Level, ...]:
    """With at most `ngrams` n-grams beside the unigrams: those whose loss would change the model most.

    With `words`, all but that many of the likeliest words become impossible.
    """
    size, unigrams = len(model.words), model.levels[0].logp.copy()
    if words is not None:
        unigrams[len(MARKERS) + np.argsort(-unigrams[len(MARKERS) :], kind="stable")[words:]] = -np.inf
    elif sum(len(level.keys) for level in model.levels[1:]) <= ngrams:
        return model.levels
    losses = list(_losses(model, unigrams == model.levels[0].logp))
    # An n-gram is worth as much as any that continues it, since those need it as their history.
    for k in reversed(range(1, len(losses))):
        keys = model.levels[k + 1].keys
        for block in blocks_of(keys, size):
            np.maximum.at(losses[k - 1], keys[block] // size, losses[k][block])
    ranked = np.concatenate([np.full(ngrams + 1, -np.inf, np.float32), *losses])
    ranked.partition(len(ranked) - ngrams - 1)
    threshold = ranked[-ngrams - 1]
    tables, histories = [(model.levels[0].keys, unigrams)], np.arange(size)
    for level, loss in zip(model.levels[1:], losses, strict=True):
        if not len(kept := np.flatnonzero(loss > threshold)):
            break
        history, word = np.divmod(level.keys[kept], size)
        tables.append((histories.searchsorted(history) * size + word, level.logp[kept]))
        histories = kept
    return with_backoffs(model.words, tables)


def _losses(model: Ngrams, allowed: Array) -> Iterator[Array]:
    """From the bigrams up, the relative entropy of dropping each n-gram alone; -inf with a barred word."""
    size, chance = len(model.words), np.exp(model.levels[0].logp).astype(np.float32)
    chance[BEGIN] = chance[END]
    chance[~allowed] = np.nan
    suffix = np.zeros(size, np.int32)
    for length, level in enumerate(model.levels[1:], 2):
        suffix = suffixes_of(level.keys, model.levels[length - 2].keys, suffix, size)
        loss, longer = np.empty((2, len(level.keys)), np.float32)
        for block in blocks_of(level.keys, size):
            history, word = np.divmod(level.keys[block], size)
            own, lower = np.exp(level.logp[block]), _lower(model, length, block, suffix)
            spare, lower_spare = (np.maximum(1 - sums_by_history(history, p), _TINY) for p in (own, lower))
            backoff = (spare + own) / (lower_spare + lower)
            change = own * np.log(np.maximum(own, 1e-99) / np.maximum(backoff * lower, 1e-99))
            change += spare * np.log(spare / lower_spare / backoff)
            weight = np.where(allowed[word], chance[history], np.nan)
            loss[block], longer[block] = np.where(np.isnan(weight), -np.inf, weight * change), weight * own
        chance = longer
        yield loss.copy()


def with_backoffs(words: tuple[str, ...], tables: Sequence[tuple[Array, Array]]) -> tuple[Level, ...]:
    """The levels of each order's keys and log probabilities."""
    levels = tuple(Level(keys, logp, np.zeros(len(keys))) for keys, logp in tables)
    model, size, suffix = Ngrams(words, levels), len(words), np.zeros(len(words), np.int32)
    for length, level in enumerate(levels[1:], 2):
        suffix = suffixes_of(level.keys, levels[length - 2].keys, suffix, size)
        for block in blocks_of(level.keys, size):
            history = level.keys[block] // size
            spare, lower_spare = (
                np.maximum(1 - sums_by_history(history, p), _TINY)
                for p in (np.exp(level.logp[block]), _lower(model, length, block, suffix))
            )
            levels[length - 2].backoff[history] = np.log(spare / lower_spare)
    return levels


def _lower(model: Ngrams, length: int, block: slice, suffix: Array) -> Array:
    """The probability of each n-gram's word after its history less the first word."""
    logp = model.levels[length - 2].logp[suffix[block]]
    if len(unlisted := np.flatnonzero(suffix[block] < 0)):
        logp[unlisted] = model.logps(model.rows(length, block.start + unlisted)[:, 1:])
    return np.exp(logp)
