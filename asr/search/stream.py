"""Beam search over frames that arrive in chunks, keeping only the histories that are still alive."""

from dataclasses import dataclass

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.search.beam import Beam, make_decodable, make_exits, make_tokens
from asr.search.graph import Graph
from asr.search.tokens import advance

_CHUNK = 64  # frames searched before dead histories are dropped


@dataclass
class _Chunk:
    """The K histories that are alive through n frames."""

    states: Array
    """(n, K)."""
    parents: Array
    """(K,) the history in the chunk before that each continues."""


class Search:
    """Online decoding of one utterance: `feed` it frames, (T, D), and read the best path at any time.

    Memory is 4 bytes for each settled frame, plus the recent histories on which live paths still differ.
    """

    def __init__(self, graph: Graph, model: AcousticModel, beam: Beam) -> None:
        if graph.n_pdfs > model.gmm.n_pdfs or len(graph.starts) != 1:
            raise ValueError("the graph must have one start, and be compiled for this model")
        self._graph, self._gmm, self._beam = graph, model.gmm, beam
        self._decodable, self._exits = make_decodable(model.gmm, model.stay), make_exits(graph)
        self._tokens = make_tokens(graph, _CHUNK, _CHUNK * min(len(graph.pdf), beam.max_active, 4096))
        self.restart()

    def restart(self) -> None:
        self._state, self._score = self._graph.starts, np.zeros(1)
        self._open: list[_Chunk] = []
        self.settled: list[Array] = []
        """The beginning of the best path, in chunks, as far as all live histories share it."""

    def feed(self, frames: Array) -> None:
        frames = self._gmm.checked(frames)
        for start in range(0, len(frames), _CHUNK):
            self._extend(frames[start : start + _CHUNK])

    def unsettled(self, ended: bool = False) -> Array:
        """The rest of the best path. Once the speech has `ended`, final states are preferred."""
        scores = self._final_scores() if ended and self.complete else self._score
        history, parts = int(scores.argmax()), [np.zeros(0, np.int32)]
        for chunk in reversed(self._open):
            parts.append(chunk.states[:, history])
            history = chunk.parents[history]
        return np.concatenate(parts[::-1])

    def path(self) -> Array:
        """(T,) the best path's states, if the speech ends here."""
        return np.concatenate([*self.settled, self.unsettled(ended=True)])

    @property
    def complete(self) -> bool:
        """Whether a live path is in a final state."""
        return bool(self._final_scores().max() > -np.inf)

    def _final_scores(self) -> Array:
        graph, state, (scale, penalty) = self._graph, self._state, self._beam.weights
        leaving = scale * self._decodable.log_leave[graph.pdf[state]] - penalty * (graph.word[state] >= 0)
        return self._score + graph.final[state] + leaving

    def _pruned(self) -> Array:
        """Indices of the tokens within the beam. `advance` does not prune its last frame, so this does."""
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
            done = advance(
                self._graph.arrays, self._decodable, frames, beam.weights, beam.pruning, tokens, self._exits
            )
            if done >= 0:
                break
            self._tokens = make_tokens(self._graph, _CHUNK, 4 * len(tokens.state))
        if done < count:
            raise ValueError("no path through the graph is as long as the speech")
        token = np.arange(tokens.layers[count], tokens.layers[count + 1])
        self._state, self._score = tokens.state[token], tokens.score[token]
        states = np.empty((count, len(token)), np.int32)
        for t in range(count - 1, -1, -1):
            states[t], token = tokens.state[token], tokens.back[token]
        self._open.append(_Chunk(states, alive[token]))
        self._partial_traceback()

    def _partial_traceback(self) -> None:
        """Drop the histories that no live token descends from, and settle the chunks left with one."""
        for later in range(len(self._open) - 1, 0, -1):
            chunk, before = self._open[later], self._open[later - 1]
            used, chunk.parents = np.unique(chunk.parents, return_inverse=True)
            if len(used) == len(before.parents):
                break
            before.states, before.parents = before.states[:, used], before.parents[used]
        while len(self._open) > 1 and len(self._open[0].parents) == 1:
            self.settled.append(self._open.pop(0).states[:, 0])
