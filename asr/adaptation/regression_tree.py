"""The regression class tree for MLLR: classes of nearby Gaussians that share a transform."""

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array, Params
from asr.system.adaptation_data import pdf_weights

SILENCE, SPEECH = 0, 1
"""The node numbers of the tree's two roots."""


def grow_tree(model: AcousticModel, classes: int) -> Params:
    """Build a binary regression class tree with up to `classes` leaves of speech, and one of silence.

    The leaf whose means are most scattered is split each time. Returns `leaf`, (G,), each Gaussian's node,
    and `parent`, (nodes,), which is -1 for the roots and otherwise an earlier node.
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
    """(N,) each point's side in a weighted 2-means split, initialised across the principal axis."""
    points = points - weights @ points / weights.sum()
    side = points @ np.linalg.eigh((points.T * weights) @ points)[1][:, -1] > 0
    for _ in range(10):
        one, other = (np.average(points[s], axis=0, weights=weights[s]) for s in (side, ~side))
        side = (points - (one + other) / 2) @ (one - other) > 0
    return side
