"""A model of how words are spelt, which gives a probability and phones to words that were never seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from unicodedata import normalize

import numpy as np

from asr.arrays import Array
from asr.text import fold


@dataclass(frozen=True, eq=False)
class Subwords:
    """An n-gram over K units, whose sentences are words, as a table over its S histories.

    A unit is a letter or a few, with their phones. Weights are natural logs, and a word starts in state 0.
    """

    letters: tuple[str, ...]
    phones: tuple[tuple[str, ...], ...]
    offsets: Array
    """(S+1,) state s owns the arcs offsets[s]:offsets[s+1]."""
    unit: Array
    target: Array
    """For each arc, the next state, or -1 if the word ends with this unit."""
    logp: Array

    def logps(self, words: Sequence[str]) -> Array:
        """The weight of each word's best division into units, or -inf."""

        @cache
        def reached(text: str) -> dict[int, float]:
            best: dict[int, float] = {} if text else {0: 0.0}
            for cut in range(max(len(text) - self._longest, 0), len(text)):
                for state, total in reached(text[:cut]).items():
                    for target, logp in self._arcs(state).get(text[cut:], ()):
                        best[target] = max(best.get(target, -np.inf), total + logp)
            return best

        keys = map(_key, words)
        return np.array([reached(key).get(-1, -np.inf) if len(key) < 200 else -np.inf for key in keys])

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(_key, self.letters))

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._keys))

    @cached_property
    def _listed(self) -> dict[int, dict[str, list[tuple[int, float]]]]:
        return {-1: {}}

    def _arcs(self, state: int) -> dict[str, list[tuple[int, float]]]:
        """The targets and weights of a state's arcs, by their letters."""
        if state not in self._listed:
            own, arcs = slice(*self.offsets[state : state + 2]), defaultdict(list)
            columns = (column[own].tolist() for column in (self.unit, self.target, self.logp))
            for unit, target, logp in zip(*columns, strict=True):
                arcs[self._keys[unit]].append((target, logp))
            self._listed[state] = arcs
        return self._listed[state]

    def is_sound(self) -> bool:
        """Whether a graph that is built from it will be well formed."""
        texts = (*self.letters, *(phone for phones in self.phones for phone in phones))
        kinds = [getattr(a, "dtype", None) for a in (self.offsets, self.unit, self.target, self.logp)]
        return bool(
            len(self.letters) == len(self.phones) > 0
            and all(self.phones)
            and all(text and isinstance(text, str) for text in texts)
            and kinds == [np.int64, np.int32, np.int32, np.float32]
            and self.offsets.ndim == 1
            and len(self.offsets) > 1
            and self.offsets[0] == 0
            and (np.diff(self.offsets) >= 0).all()
            and self.unit.shape == self.target.shape == self.logp.shape == (self.offsets[-1],)
            and ((self.unit >= 0) & (self.unit < len(self.letters))).all()
            and ((self.target != 0) & (self.target >= -1) & (self.target < len(self.offsets) - 1)).all()
            and np.isfinite(self.logp).all()
        )


def _key(letters: str) -> str:
    return normalize("NFD", fold(letters)).replace("ς", "σ")
