"""A rooted tree of labels, and the distances in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.arrays import Array

ROOT = "<all phones>"
Lineage = tuple[str, ...]
"""A vertex's ancestors below the root, from the top down, and then the vertex."""


@dataclass(frozen=True, eq=False)
class Tree:
    """V named vertices. Vertex 0 is the root, and a parent comes before its children."""

    names: tuple[str, ...]
    parents: Array
    """(V,) with -1 for the root."""

    def __post_init__(self) -> None:
        if not (
            self.parents.shape == (len(set(self.names)),) == (len(self.names),)
            and self.parents[:1].tolist() == [-1]
            and (self.parents[1:] >= 0).all()
            and (self.parents < np.arange(len(self.parents))).all()
        ):
            raise ValueError("a tree needs distinct names, the root first, and parents before children")

    @classmethod
    def of_paths(cls, paths: Sequence[Lineage]) -> "Tree":
        """Vertices are numbered as the paths first meet them."""
        parents: dict[str, str] = {}
        for path in paths:
            parents.update(zip(path, (ROOT, *path), strict=False))
        index = {name: vertex for vertex, name in enumerate([ROOT, *parents])}
        return cls(tuple(index), np.array([-1, *(index[parent] for parent in parents.values())]))

    @classmethod
    def flat(cls, names: Sequence[str]) -> "Tree":
        """Every name a child of the root."""
        return cls.of_paths([(name,) for name in names])

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: vertex for vertex, name in enumerate(self.names)}

    def vertices(self, names: Sequence[str]) -> Array:
        return np.array([self.index[name] for name in names], np.int64)

    def path(self, vertex: int) -> Lineage:
        return tuple(self.names[v] for v in np.flatnonzero(self.ancestry[vertex])[1:])

    def children(self, vertex: int) -> Array:
        return np.flatnonzero(self.parents == vertex)

    @cached_property
    def ancestry(self) -> Array:
        """(V, V) bool: row v marks v and its ancestors."""
        marks = np.eye(len(self), dtype=bool)
        for vertex, parent in enumerate(self.parents[1:].tolist(), 1):
            marks[vertex] |= marks[parent]
        return marks

    @cached_property
    def distances(self) -> Array:
        """(V, V) the number of edges between two vertices."""
        marks = self.ancestry.astype(np.float32)
        shared = (marks @ marks.T).astype(np.int64)
        return shared.diagonal()[:, None] + shared.diagonal() - 2 * shared
