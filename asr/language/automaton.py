"""Weighted automata with empty arcs, and their conversion to word graphs."""

import heapq
import math
from collections import defaultdict

import numpy as np

from asr.arrays import offsets_of
from asr.language.word_graph import WordGraph
from asr.text import fold

START, FINAL = 0, 1
MAX_ARCS = 1_000_000

_Subset = tuple[tuple[int, float], ...]
"""States that one prefix can reach, each with its weight below the best."""


class TooLargeError(Exception):
    """An automaton has outgrown its limit."""


class Automaton:
    """Accepts the word strings on paths from START to FINAL, by their best path. No weight is above 0."""

    def __init__(self) -> None:
        self._words: dict[str, tuple[int, str]] = {}
        self._arcs: list[list[tuple[int, int, float]]] = [[], []]
        """Each state's (word or -1, target, weight)."""
        self._size = 0

    def add_state(self) -> int:
        self._arcs.append([])
        return len(self._arcs) - 1

    def add_arc(self, source: int, target: int, logp: float, word: str | None = None) -> None:
        label = -1 if word is None else self._words.setdefault(fold(word), (len(self._words), word))[0]
        self._arcs[source].append((label, target, logp))
        self._size += 1

    def word_graph(self) -> WordGraph:
        """The same language with no empty arcs and no dead ends, deterministic unless that explodes."""
        self._trim()
        try:
            return self._determinise(merge=True, budget=min(20 * self._size + 20_000, 5 * MAX_ARCS))
        except TooLargeError:
            return self._determinise(merge=False, budget=5 * MAX_ARCS)

    def _trim(self) -> None:
        sources = defaultdict(list)
        for state, arcs in enumerate(self._arcs):
            for _, target, _ in arcs:
                sources[target].append(state)
        alive, stack = {FINAL}, [FINAL]
        while stack:
            found = set(sources[stack.pop()]) - alive
            alive |= found
            stack += found
        self._arcs = [[arc for arc in arcs if arc[1] in alive] for arcs in self._arcs]

    def _epsilon_closure(self, subset: _Subset) -> dict[int, float]:
        """The best weight of each state that empty arcs reach (Dijkstra)."""
        best: dict[int, float] = {}
        heap = sorted((-weight, state) for state, weight in subset)
        while heap:
            cost, state = heapq.heappop(heap)
            if state not in best:
                best[state] = -cost
                for word, target, logp in self._arcs[state]:
                    if word < 0:
                        heapq.heappush(heap, (cost - logp, target))
        return best

    def _determinise(self, *, merge: bool, budget: int) -> WordGraph:
        """Weighted subset construction. Without `merge` each subset is one state, so it always ends."""
        subsets: list[_Subset] = [((START, 0.0),)]
        number = {subsets[0]: 0}
        arcs: list[tuple[int, int, int, float]] = []
        finals = []
        for source, subset in enumerate(subsets):
            closure = self._epsilon_closure(subset)
            finals.append(closure.get(FINAL, -math.inf))
            budget -= sum(len(self._arcs[state]) for state in closure)
            if budget < 0 or len(arcs) > MAX_ARCS:
                raise TooLargeError
            for word, targets in sorted(self._moves(closure).items()):
                for group in [targets] if merge else [{state: w} for state, w in targets.items()]:
                    best = max(group.values())
                    reached = tuple(sorted((state, round(w - best, 6)) for state, w in group.items()))
                    if reached not in number:
                        number[reached] = len(subsets)
                        subsets.append(reached)
                    arcs.append((source, word, number[reached], best))
        return self._graph(arcs, finals)

    def _moves(self, closure: dict[int, float]) -> dict[int, dict[int, float]]:
        """For each word, the best weight of each state that it leads to."""
        moves: dict[int, dict[int, float]] = defaultdict(dict)
        for state, weight in closure.items():
            for word, target, logp in self._arcs[state]:
                if word >= 0:
                    moves[word][target] = max(moves[word].get(target, -math.inf), weight + logp)
        return moves

    def _graph(self, arcs: list[tuple[int, int, int, float]], finals: list[float]) -> WordGraph:
        source, label, target, logp = np.array(arcs).reshape(-1, 4).T
        used, word = np.unique(label.astype(int), return_inverse=True)
        spellings = [spelling for _, spelling in self._words.values()]
        return WordGraph(
            words=tuple(spellings[i] for i in used),
            offsets=offsets_of(np.bincount(source.astype(int), minlength=len(finals))),
            word=word.astype(np.int32),
            target=target.astype(np.int32),
            logp=logp.astype(np.float32),
            backoff=np.full(len(finals), -1, np.int32),
            backoff_logp=np.zeros(len(finals), np.float32),
            final=np.array(finals, np.float32),
            starts=np.zeros(1, np.int32),
        )
