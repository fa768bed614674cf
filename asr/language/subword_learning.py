"""Learning how words are spelt from the words that are known."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from asr.arrays import Array, offsets_of, owners
from asr.language.estimate import estimate_ngram
from asr.language.g2p.alignment import Entry, Graphone, align
from asr.language.g2p.model import letters_of
from asr.language.lexicon import GARBAGE, SILENCE, Pronunciation, is_event
from asr.language.subwords import Subwords
from asr.language.word_graph import WordGraph

ORDER, MOST_STATES, MOST_CELLS, MOST_UNITS = 6, 20_000, 4_000_000, 600
"""The order is lowered until the table of histories by units is small enough. Words with rarer units than the
commonest are not learnt from."""
MOST_ARCS, LEAST_LOGP = 300_000, -9.0
"""Unlikely arcs are dropped, since the search would hardly follow them and the graph would be large."""

Unit = tuple[str, tuple[str, ...]]


def learn_subwords(entries: Sequence[Pronunciation]) -> Subwords | None:
    """Each word counts once, since new words are like rare ones. None if no word can be learnt from."""
    spoken = (p for p in entries if not is_event(p.word) and {SILENCE, GARBAGE}.isdisjoint(p.phones))
    paths = align([Entry(_letters(p.word), p.phones) for p in spoken if p.phones]).paths
    words = [_sounded(path) for path in paths if path]
    units = sorted(unit for unit, _ in Counter(chain.from_iterable(words)).most_common(MOST_UNITS))
    names = {unit: f"{k:08}" for k, unit in enumerate(units)}  # sorted as their numbers
    text = [[names[unit] for unit in word] for word in words if all(unit in names for unit in word)]
    if not text:
        return None
    graphs = (
        estimate_ngram(text, order=order, vocabulary=names.values()).word_graph()
        for order in range(ORDER, 1, -1)
    )
    letters, phones = zip(*units, strict=True)
    most = min(MOST_STATES, MOST_CELLS // len(units))
    return Subwords(letters, phones, *_arcs(next(g for g in graphs if len(g.final) <= most)))


def _letters(word: str) -> tuple[str, ...]:
    """Capitals are kept only in a word that is all capitals, as a whole corpus may be."""
    return tuple(word) if word.isupper() else letters_of(word)


def _sounded(path: Sequence[Graphone]) -> list[Unit]:
    """Silent letters join the unit before them, or at the start of a word the one after."""
    units: list[Unit] = []
    for letters, phones in path:
        before = units.pop() if units and not (phones and units[-1][1]) else ("", ())
        units.append((before[0] + "".join(letters), before[1] + phones))
    return units


def _arcs(ngram: WordGraph) -> tuple[Array, Array, Array, Array]:
    """The arrays of `Subwords`. Each unit has an arc that ends the word, and one that goes on.

    With back-off worked out a spelling has one path, so the search spends nothing on copies of it.
    """
    target, logp = _table(ngram)
    start, ends = int(ngram.starts[0]), ngram.final.astype(np.float64)
    goes_on = np.log1p(-np.exp(ends))
    logp = logp - goes_on[:, None]
    both = np.stack([logp + ends[target], logp + goes_on[target]], axis=2)
    kept = both > LEAST_LOGP
    if kept.sum() > MOST_ARCS:
        kept = both > np.partition(both[kept], -MOST_ARCS)[-MOST_ARCS]
    kept[start] = both[start] > 2 * LEAST_LOGP
    reached, fresh = np.zeros(len(ends), bool), np.array([start])
    while len(fresh):
        following = np.unique(target[fresh][kept[fresh, :, 1]])
        fresh = following[~reached[following]]
        reached[fresh] = True
    states = np.append(start, np.flatnonzero(reached))
    source, unit, inner = np.nonzero(kept[states])
    arcs = states[source], unit
    return (
        offsets_of(np.bincount(source, minlength=len(states))),
        unit.astype(np.int32),
        np.where(inner, np.cumsum(reached)[target[arcs]], -1).astype(np.int32),
        both[(*arcs, inner)].astype(np.float32),
    )


def _table(ngram: WordGraph) -> tuple[Array, Array]:
    """(states, units) the next state and the weight. A state comes after the one that it backs off to."""
    shape, source = (len(ngram.final), len(ngram.words)), owners(ngram.offsets)
    target, logp = np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32)
    target[source, ngram.word], logp[source, ngram.word] = ngram.target, ngram.logp
    for state in np.flatnonzero(ngram.backoff >= 0).tolist():
        shorter, unlisted = ngram.backoff[state], target[state] < 0
        np.copyto(target[state], target[shorter], where=unlisted)
        np.copyto(logp[state], logp[shorter] + ngram.backoff_logp[state], where=unlisted)
    return target, logp
