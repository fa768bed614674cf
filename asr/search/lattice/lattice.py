"""The word lattice of one utterance, and what can be read straight off it."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.runtime.jit import bare_kernel

EDGE = np.dtype(
    [(name, np.int32) for name in ("source", "target", "word", "start", "stop")]
    + [(name, np.float64) for name in ("acoustic", "language", "lexical")],
    align=True,
)
"""An edge is a word and any pause before it, or (word -1) whatever follows the last word.

start:stop are the word's frames on the best path through the edge. The scores are natural logs, unscaled:
of the frames, of the language model, and of the choice of pronunciations and pauses.
"""


class Hypothesis(NamedTuple):
    words: tuple[str, ...]
    score: float
    edges: Array
    """Those of its words."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """Paths lead from node 0 up to the last node. With no edges, the utterance had no path."""

    words: tuple[str, ...]
    edges: Array
    """(E,) of dtype EDGE, sorted by source."""
    lm_weight: float
    word_penalty: float = 0.0
    spelt: bool = False
    """Whether some of its words were spelt from subword units."""

    def __post_init__(self) -> None:
        source, target, word = (self.edges[name] for name in ("source", "target", "word"))
        if not (
            self.edges.dtype == EDGE
            and (np.diff(source, prepend=0) >= 0).all()
            and (source < target).all()
            and ((word >= -1) & (word < len(self.words))).all()
        ):
            raise ValueError("the lattice is malformed")

    @property
    def n_nodes(self) -> int:
        return int(self.edges["target"].max(initial=1)) + 1

    @property
    def scores(self) -> Array:
        """(E,) each edge's score: acoustic / lm_weight + language + lexical, less the word penalty."""
        edges = self.edges
        graph = edges["language"] + edges["lexical"] - self.word_penalty * (edges["word"] >= 0)
        return edges["acoustic"] / self.lm_weight + graph

    def forward(self, scores: Array) -> Array:
        """Each node's log forward probability (alpha), given the edges' scores, (E,)."""
        return self._sweep(scores, backward=False, summed=True)

    def onward(self, scores: Array) -> Array:
        """The best score from each node to the end."""
        return self._sweep(scores, backward=True, summed=False)

    def total(self) -> float:
        """The log of the summed probability of all word strings."""
        return float(self.forward(self.scores)[-1])

    def posteriors(self, scale: float = 1.0) -> Array:
        """Of each edge, when a path's probability is proportional to exp(scale * score)."""
        scores = scale * self.scores
        before, after = self.forward(scores), self._sweep(scores, backward=True, summed=True)
        return np.exp(before[self.edges["source"]] + scores + after[self.edges["target"]] - before[-1])

    def best(self) -> Hypothesis:
        """The best path. An empty lattice gives no words and a score of -inf."""
        return next(self._in_order(), Hypothesis((), -np.inf, self.edges[:0]))

    def nbest(self, n: int) -> list[Hypothesis]:
        """The best `n` distinct word strings, best first."""
        return list(islice(self._in_order(), n))

    def pruned(self, width: float) -> "Lattice":
        """With only the edges of the paths that score within `width` of the best."""
        scores, source, target = self.scores, self.edges["source"], self.edges["target"]
        before, after = (self._sweep(scores, backward, summed=False) for backward in (False, True))
        through = before[source] + scores + after[target]
        edges = self.edges[np.isfinite(through) & (through >= after[0] - width - 1e-6)]
        nodes = np.union1d(0, edges["target"])
        edges["source"], edges["target"] = nodes.searchsorted([edges["source"], edges["target"]])
        return replace(self, edges=edges)

    def _sweep(self, scores: Array, backward: bool, summed: bool) -> Array:
        out, last = np.full(self.n_nodes, -np.inf), self.n_nodes - 1
        source, target = self.edges["source"], self.edges["target"]
        columns = (target[::-1], source[::-1], scores[::-1]) if backward else (source, target, scores)
        out[last * backward] = 0.0
        _propagate(*(column.copy() for column in columns), summed, out)
        return out

    def _in_order(self) -> Iterator[Hypothesis]:
        """A* with exact onward scores. A prefix is extended from a node only the first time it is there."""
        scores, edges = self.scores, self.edges
        onward = self.onward(scores)
        if onward[0] == -np.inf:
            return
        losses = onward[edges["source"]] - (scores + onward[edges["target"]])
        offsets = edges["source"].searchsorted(np.arange(len(onward) + 1))
        seen, newest = set(), count(0, -1)  # among ties, the newest first, so that one path is finished
        queue: list[tuple[float, int, int, tuple[int, ...], tuple[int, ...]]] = [(0.0, 0, 0, (), ())]
        while queue:
            loss, _, node, string, path = heapq.heappop(queue)
            if (node, string) in seen:
                continue
            seen.add((node, string))
            if node == len(onward) - 1:
                yield Hypothesis(tuple(self.words[w] for w in string), onward[0] - loss, edges[list(path)])
            first, stop = offsets[node : node + 2]
            leaving = edges[["target", "word"]][first:stop].tolist()
            for edge, (target, word) in enumerate(leaving, first):
                longer = ((*string, word), (*path, edge)) if word >= 0 else (string, path)
                heapq.heappush(queue, (loss + losses[edge], next(newest), target, *longer))


def renumbered(edges: Array, keys: Array) -> Array:
    """The edges sorted by source, with nodes numbered in the order of `keys`, which must be topological."""
    number, edges = np.argsort(np.argsort(keys, kind="stable")), edges.copy()
    edges["source"], edges["target"] = number[edges["source"]], number[edges["target"]]
    return edges[np.argsort(edges["source"], kind="stable")]


@bare_kernel
def _propagate(source: Array, target: Array, scores: Array, summed: bool, out: Array) -> None:
    for edge in range(len(source)):
        old, new = out[target[edge]], out[source[edge]] + scores[edge]
        out[target[edge]] = max(old, new)
        if summed and min(old, new) > -np.inf:
            out[target[edge]] += np.log1p(np.exp(-abs(old - new)))
