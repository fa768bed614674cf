"""The paths that survived a search, as a state-level lattice: forward-backward and reweighting."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asr.acoustic.stats import Posteriors
from asr.arrays import Array
from asr.runtime.jit import bare_kernel
from asr.search.alignment import Alignment
from asr.search.graph import Graph, GraphArrays


class _ScoredLinks(NamedTuple):
    source: Array
    target: Array
    scores: Array
    node_bounds: Array


class _Subgraph(NamedTuple):
    """The output of `_restrict`: each new state's old number, and the rest as in `Graph`."""

    kept: Array
    starts: Array
    offsets: Array
    target: Array
    logp: Array


@dataclass(frozen=True, eq=False)
class Trellis:
    """Nodes (a graph state at a frame) and links, both stored backwards in time within each utterance.

    So an utterance's first node is its end and its last node is its start; neither has a frame.
    An utterance with no path has no nodes.
    """

    graph: Graph
    bounds: Array
    link_bounds: Array
    node_bounds: Array
    source: Array
    target: Array
    acoustic: Array
    """For each link, the transition and its target's frame, unscaled."""
    logp: Array
    state: Array
    frame: Array
    """For each node; -1 where there is none."""

    @cached_property
    def word(self) -> Array:
        """For each link, the label in `Graph.word` that it ends, or -1."""
        state = self.state[self.source]
        return np.where(state == self.state[self.target], -1, self.graph.word[state])

    def scores(self, lm_weight: float, word_penalty: float = 0.0) -> Array:
        """Each link's score: acoustic / lm_weight + language, less the penalty if it ends a word."""
        scores = self.acoustic / np.float32(lm_weight) + self.logp
        return scores - np.float32(word_penalty) * (self.word >= 0) if word_penalty else scores

    def _checked(self, scores: Array) -> _ScoredLinks:
        if scores.shape != self.source.shape:
            raise ValueError("there must be one score for each link")
        return _ScoredLinks(
            self.source, self.target, np.require(scores, np.float32, ("C", "W")), self.node_bounds
        )

    def best(self, scores: Array) -> Alignment:
        """The best paths under other link scores."""
        path = np.full(self.bounds[-1], -1, np.int32)
        scratch = np.full(len(self.state), -np.inf), np.empty(len(self.state), np.int32)
        _best_paths(self._checked(scores), self.state, self.frame, *scratch, path)
        return Alignment.of_path(self.graph, path, self.bounds)

    def forward_backward(self, scores: Array) -> tuple[Array, Array, Array]:
        """The posterior of each node and of each link, and the log of each utterance's total probability."""
        nodes, links = np.zeros(len(self.state)), np.empty(len(self.source))
        totals = np.full(len(self.bounds) - 1, -np.inf)
        scratch = np.full(len(nodes), -np.inf), np.zeros(len(nodes))
        _forward_backward(self._checked(scores), *scratch, nodes, links, totals)
        return nodes, links, totals

    def subgraph(self) -> Graph:
        """For each utterance, the part of the graph that its paths touch, with a start of its own.

        Searching it again under another model costs little, and lets words move in time.
        """
        graph, room = self.graph, len(self.state) + len(self.bounds)
        kept, starts = np.empty(room, np.int32), np.empty(len(self.bounds) - 1, np.int32)
        arc_room = len(self.source) + 1
        while True:
            arcs = np.zeros(room + 1, np.int64), np.empty(arc_room, np.int32), np.empty(arc_room, np.float32)
            out = _Subgraph(kept, starts, *arcs)
            first = np.broadcast_to(graph.starts, len(starts)).copy()
            number = np.zeros(len(graph.pdf), np.int32)
            size = _restrict(graph.arrays, first, self.state, self.node_bounds, number, out)
            if size >= 0:
                break
            arc_room *= 4
        kept, offsets = kept[:size], out.offsets[: size + 1].copy()
        target, logp = (column[: offsets[-1]].copy() for column in (out.target, out.logp))
        return Graph(
            graph.pdf[kept], graph.word[kept], graph.final[kept], offsets, target, logp, starts, graph.words
        )

    def departures(self, links: Array, n_pdfs: int) -> Array:
        """(P,) the expected number of times that each pdf's state is left, from the links' posteriors."""
        out = np.zeros(max(n_pdfs, self.graph.n_pdfs))
        _departures(self._checked(links), self.state, self.graph.pdf, out)
        return out

    def pdf_posteriors(self, nodes: Array, n_pdfs: int, smallest: float = 1e-4) -> Posteriors:
        """From the posteriors of the nodes. A frame and pdf may have several entries."""
        keep = np.flatnonzero((nodes > smallest) & (self.frame >= 0))
        return Posteriors(self.frame[keep], self.graph.pdf[self.state[keep]], nodes[keep], n_pdfs)


@bare_kernel
def _best_paths(
    scored: _ScoredLinks, state: Array, frame: Array, beta: Array, successor: Array, path: Array
) -> None:
    source, target, scores, node_bounds = scored
    for u in range(len(node_bounds) - 1):
        if node_bounds[u + 1] > node_bounds[u]:
            beta[node_bounds[u]] = 0.0
    for link in range(len(source)):
        node, total = np.uint32(source[link]), scores[link] + beta[np.uint32(target[link])]
        if total >= beta[node]:
            beta[node], successor[node] = total, target[link]
    for u in range(len(node_bounds) - 1):
        if node_bounds[u + 1] > node_bounds[u]:
            at = successor[node_bounds[u + 1] - 1]
            while frame[at] >= 0:
                path[frame[at]], at = state[at], successor[at]


@bare_kernel
def _forward_backward(
    scored: _ScoredLinks, peak: Array, mass: Array, nodes: Array, links: Array, totals: Array
) -> None:
    """Fill in the posteriors of `nodes` and `links`, and each utterance's log probability in `totals`.

    The backward pass holds a node's beta as mass * exp(peak), which costs at most one exp a link and no
    log, and gives each link its probability given its source. The forward pass multiplies those out.
    """
    source, target, scores, node_bounds = scored
    for u in range(len(totals)):
        if node_bounds[u + 1] > node_bounds[u]:
            peak[node_bounds[u]], mass[node_bounds[u]], nodes[node_bounds[u + 1] - 1] = 0.0, 1.0, 1.0
    first = 0
    while first < len(source):  # the links of one source are consecutive
        node, stop, best = np.uint32(source[first]), first, -np.inf
        while stop < len(source) and source[stop] == node:
            links[stop] = scores[stop] + peak[np.uint32(target[stop])]
            best, stop = max(best, links[stop]), stop + 1
        total = 0.0
        for link in range(first, stop):
            gap = links[link] - best
            links[link] = mass[np.uint32(target[link])] * (np.exp(gap) if gap < 0 else 1.0)
            total += links[link]
        for link in range(first, stop):
            links[link] /= total
        peak[node], mass[node] = (best, total) if total < 1e30 else (best + np.log(total), 1.0)
        first = stop
    for link in range(len(source) - 1, -1, -1):
        links[link] *= nodes[np.uint32(source[link])]
        nodes[np.uint32(target[link])] += links[link]
    for u in range(len(totals)):
        if node_bounds[u + 1] > node_bounds[u]:
            totals[u] = peak[node_bounds[u + 1] - 1] + np.log(mass[node_bounds[u + 1] - 1])


@bare_kernel
def _departures(scored: _ScoredLinks, state: Array, pdf: Array, out: Array) -> None:
    source, target, posteriors, _ = scored
    for link in range(len(source)):
        here = state[source[link]]
        if here != state[target[link]] and pdf[here] >= 0:
            out[pdf[here]] += posteriors[link]


@bare_kernel
def _restrict(
    graph: GraphArrays, first: Array, state: Array, node_bounds: Array, number: Array, out: _Subgraph
) -> int:
    """Copy, for each utterance, its start state `first[u]`, its nodes' states and the arcs among them.

    `number`, (N,) zeros, is scratch: one more than each state's latest new index.
    Returns the number of new states, or -1 if the arcs ran out of room.
    """
    offsets, target, logp, kept, starts = graph.offsets, graph.target, graph.logp, out.kept, out.starts
    size = n_arcs = 0
    for u in range(len(starts)):
        begin = starts[u] = size
        kept[size], number[first[u]] = first[u], size + 1
        size += 1
        for node in range(node_bounds[u + 1] - 1, node_bounds[u], -1):
            if number[state[node]] <= begin:
                kept[size], number[state[node]] = state[node], size + 1
                size += 1
        for new in range(begin, size):
            for arc in range(offsets[kept[new]], offsets[kept[new] + 1]):
                if number[target[arc]] > begin:
                    if n_arcs == len(out.target):
                        return -1
                    out.target[n_arcs], out.logp[n_arcs] = number[target[arc]] - 1, logp[arc]
                    n_arcs += 1
            out.offsets[new + 1] = n_arcs
    return size
