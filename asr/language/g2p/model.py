"""The joint-sequence model: an n-gram over graphones, learnt from spellings and their pronunciations."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from asr.language.estimate import estimate_ngram
from asr.language.g2p.alignment import MAX_LENGTH, Entry, Graphone, align
from asr.language.g2p.search import Network, search
from asr.language.ngram_graph import ngram_graph
from asr.language.word_graph import WordGraph
from asr.text import fold

ORDER = 8
_WIDTH, _BEAM = 20, 10.0
_DIGITS_AS_LETTERS = 0.05
"""The share of entries with digits from which these are taken for letters, as tone numbers are."""


class Guess(NamedTuple):
    phones: tuple[str, ...]
    probability: float
    """Given the spelling, among the pronunciations that the search found."""


@dataclass(frozen=True, eq=False)
class G2p:
    """Words are read from their last letter to their first, since endings say much about what precedes."""

    graphones: Sequence[tuple[tuple[str, ...], tuple[str, ...]]]
    """Letters and phones, both backwards; sorted."""
    ngram: WordGraph | None
    """Word k is graphone k. None if nothing was learnt."""

    @classmethod
    def learn(cls, entries: Iterable[tuple[str, Sequence[str]]], order: int = ORDER) -> "G2p":
        """From words with their phones. A word may come several times."""
        pairs = [Entry(letters_of(word)[::-1], tuple(phones)[::-1]) for word, phones in entries]
        plain = [pair for pair in pairs if not any(map(str.isdigit, pair.letters))]
        paths, singles = align(plain if len(plain) > (1 - _DIGITS_AS_LETTERS) * len(pairs) else pairs)
        if not paths:
            return cls((), None)
        graphones: list[Graphone] = sorted({*chain.from_iterable(paths), *singles})
        names = {graphone: f"{k:08}" for k, graphone in enumerate(graphones)}  # sorted as their numbers
        sentences = ([names[graphone] for graphone in path] for path in paths)
        return cls(graphones, ngram_graph(estimate_ngram(sentences, order=order, vocabulary=names.values())))

    def guess(self, word: str, nbest: int = 1) -> list[Guess]:
        """The likeliest pronunciations, best first. There are none if a letter was never seen."""
        letters = self._known_letters(word)[::-1]
        if not 0 < len(letters) <= 4 * MAX_LENGTH:
            return []
        spans, none = self._spans, (0, 0)
        ranges = [
            (spans[letters[i : i + 1]], spans.get(letters[i : i + 2], none) if i + 1 < len(letters) else none)
            for i in range(len(letters))
        ]
        width, beam = max(_WIDTH, 4 * nbest), _BEAM + 2 * math.log(nbest)
        scores, paths = search(self._network, np.array(ranges), width, beam)
        found: Counter[tuple[str, ...]] = Counter()
        for weight, path in zip(np.exp(scores - scores.max()).tolist(), paths.tolist(), strict=True):
            if weight and (phones := tuple([p for g in path if g >= 0 for p in self.graphones[g][1]])):
                found[phones[::-1]] += weight
        total = found.total()
        return [Guess(phones, weight / total) for phones, weight in found.most_common(nbest)]

    def _known_letters(self, word: str) -> tuple[str, ...]:
        """An unseen é is read as e, and unseen marks and punctuation are silent. Other letters give ()."""
        known: list[str] = []
        for letter in letters_of(word):
            plain = letter if (letter,) in self._spans else unicodedata.normalize("NFKD", letter).casefold()
            for part in plain:
                if (part,) in self._spans:
                    known.append(part)
                elif unicodedata.category(part)[0] in "LNS":
                    return ()
        return tuple(known) if any(unicodedata.category(part)[0] != "P" for part in known) else ()

    @cached_property
    def _spans(self) -> dict[tuple[str, ...], tuple[int, int]]:
        """The range of the graphones that have these letters."""
        spans: dict[tuple[str, ...], tuple[int, int]] = {}
        for k, (letters, _) in enumerate(self.graphones):
            spans[letters] = (spans.get(letters, (k,))[0], k + 1)
        return spans

    @cached_property
    def _network(self) -> Network:
        graph, said = self.ngram, [phones for _, phones in self.graphones]
        if graph is None or len(graph.words) != len(said):
            raise ValueError("the n-gram must have a word for each graphone")
        number = {phone: k for k, phone in enumerate(sorted(set(chain.from_iterable(said))), 1)}
        most = max(map(len, said))
        phones = np.array([[number[p] for p in own] + [0] * (most - len(own)) for own in said], np.int64)
        arcs = graph.offsets, graph.word, graph.target, graph.logp
        return Network(*arcs, graph.backoff, graph.backoff_logp, graph.final, int(graph.starts[0]), phones)


def letters_of(word: str) -> tuple[str, ...]:
    """Its characters in lower case. A Hangul syllable is its jamo."""
    key = fold(word)
    if key.isascii():
        return tuple(key)
    return tuple("".join(unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else c for c in key))
