"""Classes of Gaussians that lie near each other, and so may share a transform."""

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array, Params
from asr.system.adaptation_data import pdf_weights

SILENCE, SPEECH = 0, 1
"""The two roots."""


def grow_tree(model: AcousticModel, classes: int) -> Params:
    """`leaf`, (G,), and `parent`, (nodes,), which is -1 for the roots and else an earlier node.

    Silence stays whole. The most scattered class of speech is halved until there are `classes`.
    """
    gmm = model.gmm
    points, weights = gmm.means / np.sqrt(gmm.variances.mean(axis=0)), gmm.counts + 1e-3
    leaf, parent = np.where(pdf_weights(model.tying, 0.0)[gmm.pdf] > 0, SPEECH, SILENCE), [-1, -1]

    def spread(node: int) -> float:
        own, mass = points[leaf == node], weights[leaf == node]
        return float(mass @ ((own - mass @ own / mass.sum()) ** 2).sum(axis=1))

    spreads = {SPEECH: spread(SPEECH)}
    while len(spreads) < classes and spreads[node := max(spreads, key=spreads.__getitem__)] > 1e-6:
        members = np.flatnonzero(leaf == node)
        leaf[members] = len(parent) + _halve(points[members], weights[members])
        del spreads[node]
        spreads |= {child: spread(child) for child in (len(parent), len(parent) + 1)}
        parent += [node, node]
    return {"leaf": leaf, "parent": np.array(parent)}


def _halve(points: Array, weights: Array) -> Array:
    """Weighted 2-means, begun from a cut across the principal axis."""
    points = points - weights @ points / weights.sum()
    side = points @ np.linalg.eigh((points.T * weights) @ points)[1][:, -1] > 0
    for _ in range(10):
        one, other = (np.average(points[s], axis=0, weights=weights[s]) for s in (side, ~side))
        side = (points - (one + other) / 2) @ (one - other) > 0
    return side
