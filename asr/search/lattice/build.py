"""Word lattices from a search's trellis."""

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from asr.acoustic.tying import SILENCE_ID, Tying
from asr.arrays import Array, offsets_of
from asr.search.beam import Beam, Found
from asr.search.lattice.determinise import TrellisLinks, TrellisNodes, determinise
from asr.search.lattice.joining import joined
from asr.search.lattice.lattice import EDGE, Lattice, renumbered
from asr.search.phone_graph import LONGER_PAUSE, PAUSE
from asr.search.pieces import Piece, other_label

EDGES_PER_FRAME, SPARE_EDGES = 20, 10_000
"""A lattice that would be denser than this leaves out its worst paths."""
_TIE = 1e-4
"""A penalty on words off the search's best path, so that the lattice breaks ties as the search did."""


def word_lattices(found: Found, tying: Tying, beam: Beam) -> list[Lattice]:
    """For each utterance, the word strings within `beam.lattice_width` of the best, each on one path.

    `beam` is the one that the search used. A string has the score of its best alignment.
    """
    trellis = found.trellis
    if not len(trellis.state) and (found.path >= 0).any():
        raise ValueError("the search kept no trellis; give its beam a lattice_width")
    scores = trellis.scores(beam.lm_weight, beam.word_penalty)
    return [_lattice(found, u, scores, tying, beam) for u in range(len(found.scores))]


def _lattice(found: Found, u: int, scores: Array, tying: Tying, beam: Beam) -> Lattice:
    trellis = found.trellis
    own, nodes = slice(*trellis.link_bounds[u : u + 2]), slice(*trellis.node_bounds[u : u + 2])
    if nodes.start == nodes.stop:
        return Lattice((), np.empty(0, EDGE), beam.lm_weight, beam.word_penalty)
    graph, state, n_frames = trellis.graph, trellis.state[nodes], trellis.bounds[u + 1] - trellis.bounds[u]
    source, target = (column[own] - np.int32(nodes.start) for column in (trellis.source, trellis.target))
    frame = (trellis.frame[nodes] - trellis.bounds[u]).astype(np.int32)
    frame[0], frame[-1] = n_frames, -1
    pdf, spoken = (np.where(state >= 0, column[state], -1) for column in (graph.pdf, graph.word))
    spoken = np.maximum(spoken, other_label(spoken))
    is_pause = (pdf >= 0) & (tying.pdf_phone[pdf] == SILENCE_ID)

    # Number the words afresh, with one number for all the pronunciations of each.
    exits = np.flatnonzero(spoken >= 0)
    used, variant = np.unique(spoken[exits], return_inverse=True)
    entries, index = [graph.words[w] for w in used.tolist()], dict[str, int]()
    word = np.full(len(state), -1)
    word[exits] = np.array([index.setdefault(entry.word, len(index)) for entry in entries], int)[variant]

    # Separate the pronunciation and pause weights, which `spell_out` added, from the language model's.
    pause, choice = np.full(len(state), np.nan), np.zeros(len(state))
    pause[is_pause & (tying.pdf_root[pdf] == tying.roots[SILENCE_ID + 1] - 1)] = LONGER_PAUSE
    pause[-1] = PAUSE
    pause[exits] = np.array([PAUSE if e.silence_after is None else e.silence_after for e in entries])[variant]
    choice[exits] = np.log([entry.probability for entry in entries])[variant]
    forks = np.flatnonzero(~np.isnan(pause)[source])
    forks = forks[state[source[forks]] != state[target[forks]]]
    chance = np.where(is_pause[target[forks]], pause[source[forks]], 1 - pause[source[forks]])
    parts = np.zeros((len(source), 3), np.float32)
    parts[forks, 2] = choice[source[forks]] + np.log(np.maximum(chance, 1e-30))
    parts[:, 0], parts[:, 1] = trellis.acoustic[own], trellis.logp[own] - parts[:, 2]

    ends = trellis.word[own] != -1
    leaving = source[ends]
    off_path = np.flatnonzero(ends)[state[leaving] != found.path[trellis.frame[nodes][leaving]]]
    scores = scores[own].astype(np.float64)
    scores[off_path] -= _TIE
    parts[off_path, 1] -= _TIE

    links = TrellisLinks(offsets_of(np.bincount(source, minlength=len(state))), target, ends, parts)
    limit = int(EDGES_PER_FRAME * n_frames + SPARE_EDGES)
    table, keys = determinise(
        links, scores, TrellisNodes(word, frame, is_pause), float(beam.lattice_width), limit
    )
    edges = unstructured_to_structured(table, EDGE)
    edges["stop"] = np.minimum(edges["stop"], n_frames)
    lattice = Lattice(tuple(index), renumbered(edges, keys), beam.lm_weight, beam.word_penalty)
    if not any(isinstance(entry, Piece) for entry in entries):
        return lattice
    return joined(lattice, list({e.word: e for e in entries}.values()), float(beam.lattice_width), limit)
