"""The one graph type, which serves alignment, Baum-Welch, decoding and MMI."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asr.arrays import Array, offsets_of
from asr.language.lexicon import Pronunciation

_DTYPES = {
    "pdf": np.int32,
    "word": np.int32,
    "final": np.float32,
    "offsets": np.int64,
    "target": np.int32,
    "logp": np.float32,
    "starts": np.int32,
}
PDF_AND_WORD_END, FIRST_TARGET, FIRST_LOGP, SECOND_LOGP = range(4)
"""The columns of `Graph.rows`."""


class GraphArrays(NamedTuple):
    """A `Graph` as kernels take it."""

    pdf: Array
    word: Array
    final: Array
    offsets: Array
    target: Array
    logp: Array
    rows: Array
    row_weights: Array
    """`rows` viewed as float32, for its two columns of weights."""


@dataclass(frozen=True, eq=False)
class Graph:
    """N HMM states and A arcs. Each state emits a frame and has a self-loop, which is not stored.

    Weights are natural logs of language probabilities alone. Durations belong to the acoustic model.
    """

    pdf: Array
    """(N,) or -1 for a start state, which emits nothing and has no arc into it."""
    word: Array
    """(N,) the word that ends on leaving the state, as an index into `words`, or -1.
    Below that it is an unfinished piece of a word: see `pieces.py`."""
    final: Array
    """(N,) the weight of ending after the state, or -inf."""
    offsets: Array
    """(N+1,) state n owns the arcs offsets[n]:offsets[n+1], likeliest first."""
    target: Array
    logp: Array
    starts: Array
    """One start state for all utterances, or one for each."""
    words: tuple[Pronunciation, ...] = ()

    def __post_init__(self) -> None:
        for name, dtype in _DTYPES.items():
            object.__setattr__(self, name, np.require(getattr(self, name), dtype, ("C", "W")))
        size = len(self.pdf)
        if not (
            self.pdf.shape == self.word.shape == self.final.shape == (len(self.offsets) - 1,)
            and self.target.shape == self.logp.shape == (self.offsets[-1],)
            and self.offsets[0] == 0
            and (self.offsets[1:] >= self.offsets[:-1]).all()
            and self.target.view(np.uint32).max(initial=0) < size
            and self.starts.view(np.uint32).max(initial=0) < size
            and self.word.max(initial=-1) < len(self.words)
            and self.word.min(initial=-1) >= -1 - len(self.words)
            and (self.pdf[self.starts] < 0).all()
            and (self.pdf >= 0)[self.target].all()
        ):
            raise ValueError("the graph is malformed")
        self.rows  # noqa: B018  (made once here, so that stored copies of the graph have it)

    @classmethod
    def of_arcs(
        cls,
        pdf: Array,
        word: Array,
        final: Array,
        arcs: tuple[Array, Array, Array],
        starts: Array,
        words: tuple[Pronunciation, ...] = (),
    ) -> "Graph":
        """From arcs (source, target, logp) in any order."""
        source, target, logp = arcs
        order = np.lexsort((-logp, source))
        offsets = offsets_of(np.bincount(source, minlength=len(pdf)))
        return cls(pdf, word, final, offsets, target[order], logp[order], starts, words)

    def starting_at(self, starts: Array) -> "Graph":
        """The same graph with a subset of its start states. Arrays are shared, and not validated again."""
        if not np.isin(starts, self.starts).all():
            raise ValueError("those are not start states")
        graph = copy(self)
        object.__setattr__(graph, "starts", np.require(starts, np.int32, ("C", "W")))
        return graph

    @cached_property
    def n_pdfs(self) -> int:
        return int(self.pdf.max(initial=-1)) + 1

    @cached_property
    def rows(self) -> Array:
        """(N, 4) int32: what the search reads of a state, packed so that it costs one cache miss.

        The columns are 2 * pdf, plus 1 if the state ends a word; the first arc's target; and the float32
        bits of the first two arcs' weights (-inf if absent). Other arcs are read only if the second is
        within the beam.
        """
        rows, first, sizes = np.zeros((len(self.pdf), 4), np.int32), self.offsets[:-1], np.diff(self.offsets)
        rows[:, PDF_AND_WORD_END] = 2 * np.maximum(self.pdf, 0) + (self.word >= 0)
        weights = rows.view(np.float32)[:, FIRST_LOGP:]
        weights[:] = -np.inf
        if len(self.target):
            rows[:, FIRST_TARGET] = self.target.take(first, mode="clip")
            for k in (0, 1):
                np.copyto(weights[:, k], self.logp.take(first + k, mode="clip"), where=sizes > k)
        return rows

    @property
    def arrays(self) -> GraphArrays:
        weights = self.rows.view(np.float32)
        return GraphArrays(
            self.pdf, self.word, self.final, self.offsets, self.target, self.logp, self.rows, weights
        )
