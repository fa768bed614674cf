"""Beam search over frames that arrive in pieces, keeping only the histories that are still alive."""

from dataclasses import dataclass

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.search.beam import Beam, make_emitter, make_tokens
from asr.search.graph import Graph
from asr.search.tokens import advance

_PIECE = 64  # frames searched before dead histories are dropped


@dataclass
class _Piece:
    """The K histories that are alive through n frames."""

    states: Array
    """(n, K)."""
    parents: Array
    """(K,) the history in the piece before that each continues."""


class Search:
    """One utterance's search. Memory is 4 bytes a frame, and the histories that have not merged yet."""

    def __init__(self, graph: Graph, model: AcousticModel, beam: Beam) -> None:
        if graph.n_pdfs > model.gmm.n_pdfs or len(graph.starts) != 1:
            raise ValueError("the graph must have one start, and be compiled for this model")
        self._graph, self._gmm, self._beam = graph, model.gmm, beam
        self._emitter = make_emitter(model.gmm, model.stay)
        self._tokens = make_tokens(graph, _PIECE, _PIECE * min(len(graph.pdf), beam.max_active, 4096))
        self.restart()

    def restart(self) -> None:
        self._state, self._score = self._graph.starts, np.zeros(1)
        self._open: list[_Piece] = []
        self.settled: list[Array] = []
        """The beginning of the best path, in pieces, as far as all live histories share it."""

    def feed(self, frames: Array) -> None:
        frames = self._gmm.checked(frames)
        for start in range(0, len(frames), _PIECE):
            self._extend(frames[start : start + _PIECE])

    def unsettled(self, ended: bool = False) -> Array:
        """The rest of the best path. Once the speech has `ended`, final states are preferred."""
        scores = self._closed() if ended and self.complete else self._score
        history, parts = int(scores.argmax()), [np.zeros(0, np.int32)]
        for piece in reversed(self._open):
            parts.append(piece.states[:, history])
            history = piece.parents[history]
        return np.concatenate(parts[::-1])

    def path(self) -> Array:
        """(T,) the best path's states, if the speech ends here."""
        return np.concatenate([*self.settled, self.unsettled(ended=True)])

    @property
    def complete(self) -> bool:
        """Whether a live path is in a final state."""
        return bool(self._closed().max() > -np.inf)

    def _closed(self) -> Array:
        graph, state, (scale, penalty) = self._graph, self._state, self._beam.weights
        leaving = scale * self._emitter.log_leave[graph.pdf[state]] - penalty * (graph.word[state] >= 0)
        return self._score + graph.final[state] + leaving

    def _pruned(self) -> Array:
        """The kernel leaves its last layer unpruned, in case the speech ends there."""
        losses, beam = self._score.max() - self._score, self._beam
        inside, near = (int((losses <= times * beam.width).sum()) for times in (1, 2))
        count = min(max(inside, min(near, beam.min_active)), beam.max_active)
        return np.sort(np.argpartition(losses, count - 1)[:count])

    def _extend(self, frames: Array) -> None:
        beam, count, alive = self._beam, len(frames), self._pruned()
        while True:
            tokens = self._tokens
            tokens.state[: len(alive)], tokens.score[: len(alive)] = self._state[alive], self._score[alive]
            tokens.layers[:2] = 0, len(alive)
            limits = float(beam.width), beam.active
            done = advance(self._graph.arrays, self._emitter, frames, beam.weights, *limits, tokens)
            if done >= 0:
                break
            self._tokens = make_tokens(self._graph, _PIECE, 4 * len(tokens.state))
        if done < count:
            raise ValueError("no path through the graph is as long as the speech")
        token = np.arange(tokens.layers[count], tokens.layers[count + 1])
        self._state, self._score = tokens.state[token], tokens.score[token]
        states = np.empty((count, len(token)), np.int32)
        for t in range(count - 1, -1, -1):
            states[t], token = tokens.state[token], tokens.back[token]
        self._open.append(_Piece(states, alive[token]))
        self._forget()

    def _forget(self) -> None:
        for later in range(len(self._open) - 1, 0, -1):
            piece, before = self._open[later], self._open[later - 1]
            used, piece.parents = np.unique(piece.parents, return_inverse=True)
            if len(used) == len(before.parents):
                break
            before.states, before.parents = before.states[:, used], before.parents[used]
        while len(self._open) > 1 and len(self._open[0].parents) == 1:
            self.settled.append(self._open.pop(0).states[:, 0])
