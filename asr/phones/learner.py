"""The online large-margin update of Dekel, Keshet & Singer (2004)."""

import math

import numpy as np

from asr.arrays import Array
from asr.phones.hierarchy import Tree
from asr.runtime.jit import bare_kernel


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
        self.timed = np.zeros((len(tree), dim))
        """Each update times the number of its step, from which the average follows."""
        self.steps = 0

    def update(self, inputs: Array, labels: Array) -> Array:
        """One step for each row, in order. Returns the label that each was trained against."""
        inputs, labels = np.require(inputs, np.float64, ["C", "W"]), np.require(labels, np.int64, ["C", "W"])
        if inputs.shape != (len(labels), self.vectors.shape[1]):
            raise ValueError(f"the inputs are {inputs.shape}; need {len(labels), self.vectors.shape[1]}")
        if ((labels < self.first) | (labels >= len(self.tree))).any():
            raise ValueError("a label is not in the tree")
        rivals, scores = np.empty_like(labels), np.empty(len(self.tree))
        shape = self.tree.parents.astype(np.int64), self.tree.distances, self.first
        rule = float(self.worst), float(self.cap)
        _learn(inputs, labels, *shape, *rule, self.steps, self.vectors, self.timed, scores, rivals)
        self.steps += len(labels)
        return rivals

    def prototypes(self, averaged: bool) -> Array:
        """(V, D) of the last hypothesis, or the mean of all steps + 1 of them."""
        return self.tree.ancestry @ (self.vectors - averaged * self.timed / (self.steps + 1))


@bare_kernel
def _learn(
    inputs: Array,
    labels: Array,
    parents: Array,
    distances: Array,
    first: int,
    worst: float,
    cap: float,
    steps: int,
    vectors: Array,
    timed: Array,
    scores: Array,
    rivals: Array,
) -> None:
    for i in range(len(labels)):
        x, label = inputs[i], labels[i]
        rival, best = first, -math.inf
        scores[0] = 0.0  # the root lies on every path, so its vector never moves
        for v in range(len(parents)):
            if v:
                w, dot = vectors[v], 0.0
                for d in range(len(x)):
                    dot += w[d] * x[d]
                scores[v] = scores[parents[v]] + dot
            bid = scores[v] + worst * math.sqrt(distances[label, v])
            if v >= first and bid > best:
                rival, best = v, bid
        rivals[i], edges, norm = rival, distances[label, rival], 0.0
        loss = scores[rival] - scores[label] + math.sqrt(edges)
        for d in range(len(x)):
            norm += x[d] * x[d]
        if rival == label or loss <= 0 or norm == 0:
            continue
        alpha = min(loss / edges, cap) / norm
        while label != rival:  # climb from both to their common ancestor, which has the lowest number
            if label > rival:
                v, step, label = label, alpha, parents[label]
            else:
                v, step, rival = rival, -alpha, parents[rival]
            w, u, late = vectors[v], timed[v], step * (steps + i + 1)
            for d in range(len(x)):
                w[d] += step * x[d]
                u[d] += late * x[d]
