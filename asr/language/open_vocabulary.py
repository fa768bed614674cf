"""Letting an n-gram model give words that it has never seen.

The unigram distribution, to which every history backs off, becomes a mixture:

    P(w) = (1 - share) P_known(w) + share P_subwords(w)

Known words stay whole and keep their longer n-grams. The history after a new word is the empty one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asr.language.lexicon import Lexicon, is_event
from asr.language.subwords import Subwords
from asr.language.word_graph import WordGraph
from asr.text import fold

LEAST_SHARE, MOST_SHARE = 0.01, 0.9
NEW_WORD_PENALTY = 1.5
"""In nats. Free spelling can fit any error of the acoustic model, so new words would be heard too often."""
MOST_HELD_OUT, MOST_LEARNT_FROM = 20_000, 20_000
"""Words of held-out text, and words of the model."""
_ALL_BUT = 0.02
"""A model that lacks less than this share of the transcripts' rarest words may have been made from them."""


@dataclass(frozen=True, eq=False)
class HeldOutText:
    """Training transcripts, each of which is held out in turn (leave-one-out). Words are folded."""

    sentences: list[list[str]]
    new: frozenset[str]
    """The words that the language model would lack without the sentence that they are in."""
    n_known: int

    @classmethod
    def of(cls, transcripts: Iterable[Sequence[str]], given: WordGraph | None, added: bool) -> "HeldOutText":
        """`given` is the model of the user's file, if any, to which the transcripts may be `added`."""
        sentences = [[fold(word) for word in words if not is_event(word)] for words in transcripts]
        seen = Counter(word for words in sentences for word in set(words))
        once = {word for word, count in seen.items() if count == 1}
        if given is None:
            return cls(sentences, frozenset(once), len(seen))
        new = {word for word in (once if added else seen) if word not in given.index}
        if len(new) < _ALL_BUT * len(once):  # then a word that follows one word alone came from its sentence
            bigrams = np.repeat(given.backoff == empty_history(given), np.diff(given.offsets))
            histories = np.bincount(given.word[bigrams], minlength=len(given.words))
            new |= {word for word in once - new if histories[given.index[word]] == 1}
        return cls(
            sentences, frozenset(new), len(given.words) + added * len(seen.keys() - given.index.keys())
        )

    @property
    def rate(self) -> float:
        """The share of the running words that are new."""
        new = sum(word in self.new for words in self.sentences for word in words)
        return new / max(sum(map(len, self.sentences)), 1)

    def share(self, lm: WordGraph) -> float:
        """The share of the unigrams that makes the model expect as many new words as there are."""
        root, new, reaching = empty_history(lm), 0, 0.0
        for words in self.sentences[:: 1 + sum(map(len, self.sentences)) // MOST_HELD_OUT]:
            state = int(lm.starts[0])
            for word in words:
                new, reaching = new + (word in self.new), reaching + _backed_off(lm, state)
                state = -1 if word in self.new else lm.step(state, lm.index.get(word, -1))[0]
                state = root if state < 0 else state
        return float(np.clip(new / max(reaching, 1), LEAST_SHARE, MOST_SHARE))


def empty_history(lm: WordGraph) -> int:
    """The state of an n-gram model's unigrams."""
    state = int(lm.starts[0])
    while lm.backoff[state] >= 0:
        state = int(lm.backoff[state])
    return state


def _backed_off(lm: WordGraph, state: int) -> float:
    """The weight with which a state reaches the unigrams."""
    paid = 0.0
    while lm.backoff[state] >= 0:
        state, paid = int(lm.backoff[state]), paid + float(lm.backoff_logp[state])
    return float(np.exp(paid))


def opened(lm: WordGraph, share: float, lexicon_for: Callable[[Iterable[str]], Lexicon]) -> WordGraph:
    """With subwords learnt from its own words, or as it was if they teach nothing."""
    from asr.language.subword_learning import learn_subwords

    searched = lm.searched
    root = empty_history(searched)
    words = [
        searched.words[word] for word in searched.word[slice(*searched.offsets[root : root + 2])].tolist()
    ]
    subwords = learn_subwords(lexicon_for(words[:: 1 + len(words) // MOST_LEARNT_FROM]).pronunciations)
    if subwords is None:
        return lm
    return _with_subwords(lm, subwords, share)


def _with_subwords(lm: WordGraph, subwords: Subwords, share: float) -> WordGraph:
    root, logp = empty_history(lm), lm.logp.copy()
    logp[slice(*lm.offsets[root : root + 2])] += np.log1p(-share)
    pruned = lm.pruned and _with_subwords(lm.pruned, subwords, share)
    entry = float(np.log(share) - NEW_WORD_PENALTY)
    return replace(lm, logp=logp, subwords=subwords, new_word_logp=entry, pruned=pruned)
