"""The synthetic experiment of Dekel, Keshet & Singer (2004): noisy prototypes of a complete tree."""

from itertools import product

import numpy as np

from asr.arrays import Array
from asr.phones.hierarchy import Tree

PUBLISHED = {"tree": (0.05, 5.0), "flat": (0.11, 8.6), "greedy": (0.52, 34.9)}
"""Mean tree distance and percent error, with three branches and a depth of four."""


def complete_tree(branches: int, depth: int) -> Tree:
    """A vertex is named by the branches that lead to it, such as 2.1.3."""
    leaves = product([str(branch + 1) for branch in range(branches)], repeat=depth)
    return Tree.of_paths([tuple(".".join(leaf[: i + 1]) for i in range(depth)) for leaf in leaves])


def draw(tree: Tree, each: int, deviation: float, random: np.random.Generator) -> tuple[Array, Array]:
    """Draw `each` examples of every vertex, as inputs, (N, V), and vertices, (N,).

    An input is 1 at the vertex and its ancestors and 0 elsewhere, plus Gaussian noise.
    """
    vertices = np.repeat(np.arange(len(tree)), each)
    return tree.ancestry[vertices] + random.normal(0, deviation, (len(vertices), len(tree))), vertices
