"""The online large-margin update of Dekel, Keshet & Singer (2004)."""

import math
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.phones.hierarchy import Tree
from asr.runtime.jit import bare_kernel


class _State(NamedTuple):
    """What the kernel needs of a `Learner` and its tree."""

    parents: Array
    distances: Array
    first: int
    worst: float
    cap: float
    vectors: Array
    timed_updates: Array


class Learner:
    """Vertex v owns a vector w_v. Its prototype W_v is the sum of the vectors from the root down to v."""

    def __init__(
        self, tree: Tree, dim: int, *, dummy_root: bool = False, worst: bool = False, cap: float = math.inf
    ) -> None:
        """`worst` trains against the label that most violates its margin, and not against the prediction.

        `cap` bounds alpha |x|^2. A dummy root is never predicted.
        """
        self.tree, self.first, self.worst, self.cap = tree, int(dummy_root), worst, cap
        self.vectors = np.zeros((len(tree), dim))
        self.timed_updates = np.zeros((len(tree), dim))
        """The sum of each update times its step number, from which the averaged vectors are computed."""
        self.steps = 0

    def update(self, inputs: Array, labels: Array) -> Array:
        """Learn from each row of `inputs`, (N, D), in order. Returns each row's competing label, (N,)."""
        inputs, labels = np.require(inputs, np.float64, ["C", "W"]), np.require(labels, np.int64, ["C", "W"])
        if inputs.shape != (len(labels), self.vectors.shape[1]):
            raise ValueError(f"the inputs are {inputs.shape}; need {len(labels), self.vectors.shape[1]}")
        if ((labels < self.first) | (labels >= len(self.tree))).any():
            raise ValueError("a label is not in the tree")
        competitors, scores = np.empty_like(labels), np.empty(len(self.tree))
        shape = self.tree.parents.astype(np.int64), self.tree.distances, self.first
        state = _State(*shape, float(self.worst), float(self.cap), self.vectors, self.timed_updates)
        _learn(state, inputs, labels, self.steps, scores, competitors)
        self.steps += len(labels)
        return competitors

    def prototypes(self, averaged: bool) -> Array:
        """(V, D) the prototypes after the last step, or their average over all steps and the zero start."""
        return self.tree.ancestry @ (self.vectors - averaged * self.timed_updates / (self.steps + 1))


@bare_kernel
def _learn(state: _State, inputs: Array, labels: Array, steps: int, scores: Array, out: Array) -> None:
    """Update `state` in place, and write each row's competitor to `out`. `scores`, (V,), is scratch."""
    parents, distances, first, worst, cap, vectors, timed_updates = state
    for i in range(len(labels)):
        x, label = inputs[i], labels[i]
        competitor, best = first, -math.inf
        scores[0] = 0.0  # the root lies on every path, so its vector never moves
        for v in range(len(parents)):
            if v:
                w, dot = vectors[v], 0.0
                for d in range(len(x)):
                    dot += w[d] * x[d]
                scores[v] = scores[parents[v]] + dot
            bid = scores[v] + worst * math.sqrt(distances[label, v])
            if v >= first and bid > best:
                competitor, best = v, bid
        out[i], edges, norm = competitor, distances[label, competitor], 0.0
        loss = scores[competitor] - scores[label] + math.sqrt(edges)
        for d in range(len(x)):
            norm += x[d] * x[d]
        if competitor == label or loss <= 0 or norm == 0:
            continue
        alpha = min(loss / edges, cap) / norm
        while label != competitor:  # climb from both to their common ancestor, which has the lowest number
            if label > competitor:
                v, step, label = label, alpha, parents[label]
            else:
                v, step, competitor = competitor, -alpha, parents[competitor]
            w, u, late = vectors[v], timed_updates[v], step * (steps + i + 1)
            for d in range(len(x)):
                w[d] += step * x[d]
                u[d] += late * x[d]
