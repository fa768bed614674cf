"""Viterbi beam search over a batch of utterances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.acoustic.gmm import Gmm, lanes
from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.search.alignment import Alignment
from asr.search.graph import Graph
from asr.search.tokens import (
    BINS,
    Batch,
    Decodable,
    Exits,
    Links,
    Pruning,
    Results,
    SearchOptions,
    Tokens,
    Weights,
    search_batch,
)
from asr.search.trellis import Trellis


@dataclass(frozen=True)
class Beam:
    """A path scores acoustics / lm_weight + language - word_penalty * words. Widths are in those units."""

    lm_weight: float = 1.0
    word_penalty: float = 0.0
    width: float = np.inf
    max_active: int = 1 << 24
    lattice_width: float = 0.0
    """Paths within this of the best are kept in a trellis; 0 keeps none."""
    retries: int = 0
    """Times to widen the beam for an utterance that reached no final state."""
    min_active: int = 0

    @property
    def pruning(self) -> Pruning:
        return Pruning(float(self.width), int(self.min_active), int(self.max_active))

    @property
    def weights(self) -> Weights:
        return Weights(1 / self.lm_weight, float(self.word_penalty))


@dataclass(frozen=True, eq=False)
class Found:
    """The result of searching U utterances, of T frames in all."""

    graph: Graph
    bounds: Array
    path: Array
    """(T,) the best path's states; -1 throughout an utterance that has no path."""
    scores: Array
    complete: Array
    """(U,) whether the path ends in a final state."""
    trellis: Trellis

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment.of_path(self.graph, self.path, self.bounds)


def make_decodable(gmm: Gmm | None, stay: Array) -> Decodable:
    """Acoustic scores and their buffers, for one thread. With no `gmm`, frames are log-likelihoods."""
    with np.errstate(divide="ignore"):
        durations = np.log(stay).astype(np.float32), np.log1p(-stay).astype(np.float32)
    scores, scored = lanes(len(stay)), np.empty(len(stay), np.int32)
    if gmm is None:
        nothing = np.zeros((0, 0), np.float32), np.zeros(0, np.int64)
        return Decodable(*nothing, *durations, lanes(0), lanes(0), scores, scored)
    return Decodable(
        gmm.packed, gmm.offsets, *durations, lanes(gmm.dim), lanes(gmm.widest + 1), scores, scored
    )


def make_tokens(graph: Graph, n_frames: int, room: int) -> Tokens:
    if room >= 1 << 31:
        raise MemoryError("the search needs too many tokens")
    state, score, back, acoustic = (np.empty(room, t) for t in (np.int32, np.float64, np.int32, np.float32))
    slots, histogram = np.zeros(len(graph.pdf), np.int32), np.empty(BINS + 1, np.int64)
    return Tokens(state, score, back, acoustic, np.empty(n_frames + 2, np.int64), slots, histogram)


def make_exits(graph: Graph) -> Exits:
    dtypes = np.float64, np.bool_, np.int32, np.int32, np.int32, np.float64
    return Exits(*(np.empty(len(graph.pdf), dtype) for dtype in dtypes))


def _make_links(room: int, old: Links | None = None) -> Links:
    dtypes = np.int32, np.int32, np.float32, np.float32, np.int32, np.int32
    links = Links(*(np.empty(room, dtype) for dtype in dtypes))
    for new, kept in zip(links, old or (), strict=False):
        new[: len(kept)] = kept
    return links


def search(graph: Graph, model: AcousticModel, frames: Array, bounds: Array, beam: Beam) -> Found:
    """The best path of each utterance frames[bounds[u]:bounds[u+1]]."""
    return _search(graph, make_decodable(model.gmm, model.stay), model.gmm.checked(frames), bounds, beam)


def search_scores(graph: Graph, log_likelihoods: Array, stay: Array, bounds: Array, beam: Beam) -> Found:
    """`search` on (T, P) log-likelihoods from any source."""
    if log_likelihoods.shape[1:] != stay.shape:
        raise ValueError(f"the log-likelihoods are {log_likelihoods.shape}; need (T, {len(stay)})")
    return _search(
        graph, make_decodable(None, stay), np.require(log_likelihoods, np.float32, ("C", "W")), bounds, beam
    )


def _search(graph: Graph, decodable: Decodable, frames: Array, bounds: Array, beam: Beam) -> Found:
    bounds = np.array(bounds, np.int64)
    lengths = np.diff(bounds)
    if bounds[0] != 0 or bounds[-1] != len(frames) or (lengths < 0).any():
        raise ValueError("the bounds do not tile the frames")
    if graph.n_pdfs > len(decodable.log_stay):
        raise ValueError("the graph was compiled for another model")
    count, longest = len(lengths), int(lengths.max(initial=0))
    batch, exits = Batch(frames, bounds, np.broadcast_to(graph.starts, count).copy()), make_exits(graph)
    options = SearchOptions(beam.weights, beam.pruning, float(beam.lattice_width), int(beam.retries))
    path, scores, complete = np.full(len(frames), -1, np.int32), np.empty(count), np.empty(count, bool)
    link_bounds, node_bounds = np.zeros((2, count + 1), np.int64)
    out = Results(path, scores, complete, link_bounds, node_bounds)
    tokens = make_tokens(graph, longest, (longest + 8) * min(len(graph.pdf), beam.max_active, 4096))
    links = _make_links(64 * len(frames) + 1024 if beam.lattice_width else 0)
    done = 0
    while done < count:
        done, links_full = search_batch(
            graph.arrays, decodable, batch, options, tokens, exits, links, out, done
        )
        if done < count:
            tokens = make_tokens(graph, longest, len(tokens.state) * (1 if links_full else 4))
            links = _make_links(4 * len(links.source), links) if links_full else links
    per_link = (
        column[: link_bounds[-1]] for column in (links.source, links.target, links.acoustic, links.logp)
    )
    per_node = (column[: node_bounds[-1]] for column in (links.state, links.frame))
    trellis = Trellis(graph, bounds, link_bounds, node_bounds, *per_link, *per_node)
    return Found(graph, bounds, path, scores, complete, trellis)
