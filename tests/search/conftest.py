"""Slow, obvious twins of graph compilation and search, on a toy language."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from asr.acoustic.tying import BEGINS, ENDS, LEAF, POSITION, Tying
from asr.language.estimate import estimate_ngram
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation
from asr.search.phone_graph import LONGER_PAUSE, PAUSE

PHONES = (SILENCE, GARBAGE, "a", "b", "c")
LEXICON = Lexicon(
    (
        Pronunciation("a", ("a",), silence_after=0.2),
        Pronunciation("ab", ("a", "b"), 0.7),
        Pronunciation("ab", ("c",), 0.3, silence_after=0.9),
        Pronunciation("abb", ("a", "b")),
        Pronunciation("abc", ("a", "b", "c")),
        Pronunciation("ca", ("c", "a")),
    )
)
WORDS = ("a", "ab", "abb", "abc", "ca")


def random_tying(rng, cross_word=True, splits=30):
    """Two states a phone, with random questions about neighbours and position."""
    plain = Tying.untied(PHONES, [2] * len(PHONES))
    nodes = plain.nodes.tolist()
    for question in range(splits):
        leaf = rng.choice([n for n in range(4, len(nodes)) if nodes[n][0] == LEAF])
        nodes[leaf] = [rng.integers(POSITION + 1), question, len(nodes)]
        nodes += [[LEAF, LEAF, 0], [LEAF, LEAF, 0]]
    nodes = np.array(nodes, np.int32)
    nodes[nodes[:, 0] == LEAF, 2] = np.arange((nodes[:, 0] == LEAF).sum())
    return Tying(PHONES, plain.roots, nodes, rng.random((splits, len(PHONES))) < 0.5, cross_word)


def random_lm(rng, order, words=WORDS):
    sentences = [rng.choice(words, rng.integers(1, 4)).tolist() for _ in range(8)]
    return estimate_ngram(sentences, order=order, vocabulary=words).word_graph()


def searched_weight(lm, words):
    """The search may back off even where an arc exists, and takes the best way."""
    active = {lm.starts[0]: 0.0}
    for word in words:
        reached = {}
        for state, total in active.items():
            while state >= 0:
                for arc in range(*lm.offsets[state : state + 2]):
                    if lm.words[lm.word[arc]] == word:
                        reached[lm.target[arc]] = max(
                            reached.get(lm.target[arc], -np.inf), total + lm.logp[arc]
                        )
                state, total = lm.backoff[state], total + lm.backoff_logp[state]
        active = reached
    return max((total + lm.final[state] for state, total in active.items()), default=-np.inf)


def spellings(words, tying, most):
    """(pdfs, weight) of every way to say the words in at most `most` phones, pauses included."""
    choices = [LEXICON.lookup(word) or [Pronunciation(word, (GARBAGE,))] for word in words]
    for entries in itertools.product(*choices):
        spare = most - sum(len(entry.phones) for entry in entries)
        chances = [PAUSE] + [entry.silence_after or PAUSE for entry in entries]
        for pauses in itertools.product(range(spare + 1), repeat=len(chances)):
            if sum(pauses) > spare or not (entries or pauses[0]):
                continue
            weight, units = sum(np.log(entry.probability) for entry in entries), []
            for entry, n, chance in zip([None, *entries], pauses, chances, strict=True):
                weight += np.log(chance * LONGER_PAUSE ** (n - 1) * (1 - LONGER_PAUSE) if n else 1 - chance)
                for i, phone in enumerate(entry.phones if entry else ()):
                    units.append(
                        (PHONES.index(phone), BEGINS * (i == 0) + ENDS * (i == len(entry.phones) - 1))
                    )
                units += [(0, 0)] * n
            around, rows = [0, *(phone for phone, _ in units), 0], []
            for i, (phone, place) in enumerate(units):
                left = around[i] if tying.cross_word or not place & BEGINS else 0
                right = around[i + 2] if tying.cross_word or not place & ENDS else 0
                rows += [(root, left, right, place) for root in range(*tying.roots[phone : phone + 2])]
            yield tuple(tying.pdfs_in(np.array(rows)).tolist()), weight


def strings(most):
    return [words for n in range(most + 1) for words in itertools.product(WORDS, repeat=n)]


def chain_score(pdfs, scores, stay):
    """Of the best way to pass through the states in order."""
    pdfs = list(pdfs)
    best = np.append(scores[0, pdfs[0]], np.full(len(pdfs) - 1, -np.inf))
    for row in scores[1:, pdfs]:
        moved = np.append(-np.inf, (best + np.log1p(-stay[pdfs]))[:-1])
        best = np.maximum(best + np.log(stay[pdfs]), moved) + row
    return best[-1] + np.log1p(-stay[pdfs[-1]])


@pytest.fixture(scope="session")
def toy():
    twins = random_tying, random_lm, searched_weight, spellings, strings, chain_score
    return SimpleNamespace(lexicon=LEXICON, **{twin.__name__: twin for twin in twins})
