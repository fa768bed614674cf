"""Replacing a lattice's language model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.language.word_graph import WordGraph
from asr.runtime.jit import kernel
from asr.search.lattice.lattice import Lattice, renumbered
from asr.text import fold


class _LmArrays(NamedTuple):
    """A `WordGraph` as the kernel takes it."""

    offsets: Array
    word: Array
    target: Array
    logp: Array
    backoff: Array
    backoff_logp: Array
    final: Array


def rescored(lattice: Lattice, lm: WordGraph) -> Lattice:
    """The same strings under another model or grammar, without those that it does not accept.

    A word backs off only from histories that have no arc for it. Each edge gets its own word's weight.
    A model with an open vocabulary spells the words that it lacks.
    """
    edges = lattice.edges
    if not len(edges):
        return lattice
    labels = np.array([*(lm.index.get(fold(word), len(lm.words)) for word in lattice.words), -1])
    spelt, new = np.full(len(labels), -np.inf), np.flatnonzero(labels == len(lm.words))
    if lm.subwords:
        spelt[new] = lm.new_word_logp + lm.subwords.logps([lattice.words[w] for w in new.tolist()])
    offsets = edges["source"].searchsorted(np.arange(lattice.n_nodes + 1))
    model = _LmArrays(lm.offsets, lm.word, lm.target, lm.logp, lm.backoff, lm.backoff_logp, lm.final)
    copied, source, target, logp, keys = _compose(
        offsets, edges["target"].copy(), labels[edges["word"]], spelt[edges["word"]], model, int(lm.starts[0])
    )
    if keys.max() < lattice.n_nodes - 1:
        return replace(lattice, edges=edges[:0])
    edges = edges[copied]
    edges["source"], edges["target"], edges["language"] = source, target, logp
    return replace(lattice, edges=renumbered(edges, keys)).pruned(np.inf)


@kernel
def _compose(
    offsets: Array, target: Array, word: Array, spelt: Array, model: _LmArrays, start: int
) -> tuple[Array, Array, Array, Array, Array]:
    """Compose a lattice with a language model. A new node is a pair of an old node and a model state.

    `spelt` is each edge's weight as a new word, which leaves the last state backed off to and returns there.
    Returns each new edge's old edge, source, target and weight, and each new node's old node.
    """
    arcs, arc_word, arc_target, arc_logp, backoff, backoff_logp, final = model
    nodes, states, earlier = [0], [start], [-1]
    newest = np.full(len(offsets) - 1, -1)  # with `earlier`, lists the new nodes of each old one
    copied, sources, targets, weights = [0][:0], [0][:0], [0][:0], [0.0][:0]
    source = 0
    while source < len(nodes):
        for edge in range(offsets[nodes[source]], offsets[nodes[source] + 1]):
            state, paid, low, high = states[source], 0.0, 0, int(word[edge] < 0)
            last = state
            while state >= 0 and low == high:
                low, high = arcs[state], arcs[state + 1]
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if arc_word[middle] < word[edge] else (low, middle)
                while high < arcs[state + 1] and arc_word[high] == word[edge]:
                    high += 1
                if low == high:
                    last, state, paid = state, backoff[state], paid + backoff_logp[state]
            for arc in range(low, max(high, low + 1)):
                if low == high:
                    after, weight = last, paid + spelt[edge]
                else:
                    after = arc_target[arc] if word[edge] >= 0 else -1
                    weight = paid + (arc_logp[arc] if word[edge] >= 0 else final[state])
                if weight == -np.inf:
                    continue
                to = newest[target[edge]]
                while to >= 0 and states[to] != after:
                    to = earlier[to]
                if to < 0:
                    earlier.append(newest[target[edge]])
                    to = newest[target[edge]] = len(nodes)
                    nodes.append(target[edge])
                    states.append(after)
                copied.append(edge)
                sources.append(source)
                targets.append(to)
                weights.append(weight)
        source += 1
    return np.array(copied), np.array(sources), np.array(targets), np.array(weights), np.array(nodes)
