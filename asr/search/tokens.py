"""The token-passing kernels: time-synchronous beam search, and the backward pass that keeps its links.

A token is a graph state that is alive at one frame. Layer t + 1 holds the tokens that emitted frame t,
and layer 0 those that the search began with. Scores are scaled acoustics plus language weights.
"""

from typing import Any, NamedTuple

import numpy as np

from asr.acoustic.gmm import load_block, score_block
from asr.acoustic.lanes import LANES
from asr.arrays import Array
from asr.runtime.jit import bare_kernel, inner_kernel
from asr.search.graph import FIRST_LOGP, FIRST_TARGET, PDF_AND_WORD_END, SECOND_LOGP, GraphArrays

BINS = 256
LOWEST = -1e300
_u: Any = np.uint32  # numba skips its check for negative indices when they are unsigned


class Decodable(NamedTuple):
    """The acoustic scores of P pdfs, computed on demand for LANES frames at a time.

    `packed` and `offsets` are the `Gmm`'s. If they are empty, the frames are (T, P) log-likelihoods.
    """

    packed: Array
    offsets: Array
    log_stay: Array
    log_leave: Array
    """(P,) log transition probabilities: of the self-loop, and of leaving the state."""
    block: Array
    shares: Array
    """Scratch space for `score_block`."""
    scores: Array
    """(P, LANES) log-likelihoods, valid where `scored`, (P,), holds the number of the current block."""
    scored: Array


class Weights(NamedTuple):
    acoustic_scale: float
    word_penalty: float


class Pruning(NamedTuple):
    beam: float
    min_active: int
    max_active: int


class SearchOptions(NamedTuple):
    weights: Weights
    pruning: Pruning
    lattice_beam: float
    retries: int


class Batch(NamedTuple):
    """Utterance u is frames[bounds[u]:bounds[u+1]], and begins in the graph state starts[u]."""

    frames: Array
    bounds: Array
    starts: Array


class Results(NamedTuple):
    """What `search_batch` fills in. See `Found` and `Trellis`."""

    path: Array
    scores: Array
    complete: Array
    link_bounds: Array
    node_bounds: Array


class Tokens(NamedTuple):
    """The tokens of one utterance. The first four arrays have an entry for each token."""

    state: Array
    score: Array
    back: Array
    """The backpointer: the best predecessor's token."""
    acoustic: Array
    """The unscaled log-likelihood of the token's frame."""
    layers: Array
    """Layer t is the tokens layers[t]:layers[t+1]."""
    slot: Array
    """(N,) a state's token in the layer being built, or 0. All zero between layers."""
    histogram: Array


class Exits(NamedTuple):
    """Scratch space, (N,) each, for the paths that leave the states of one layer's tokens."""

    score: Array
    """Of each token after leaving its state, before any arc's weight."""
    has_more: Array
    """Whether the token's second arc is within the beam."""
    branching: Array
    """The tokens that have more, as indices within the layer."""
    first_source: Array
    first_target: Array
    first_score: Array
    """The paths along first arcs: the token left, the state reached, and the score there."""


class Links(NamedTuple):
    """The trellis being written, backwards in time. See `Trellis`."""

    source: Array
    target: Array
    acoustic: Array
    logp: Array
    state: Array
    frame: Array


@inner_kernel
def _prune(tokens: Tokens, first: int, stop: int, best: float, pruning: Pruning) -> tuple[int, float]:
    """Beam and histogram pruning of the tokens first:stop, in place. Returns the new stop and the cutoff.

    The beam narrows to keep about `max_active` tokens, and widens, at most twofold, to keep `min_active`.
    """
    state, score, back, acoustic, _, _, histogram = tokens
    beam, min_active, max_active = pruning
    if beam < np.inf and (min_active > 0 or stop - first > max_active):
        for i in range(BINS + 1):
            histogram[i] = 0
        for token in range(first, stop):
            histogram[_u(min((best - score[_u(token)]) * (BINS / 2 / beam), BINS))] += 1
        count = used = 0
        while used < BINS and count <= max_active and (used < BINS // 2 or count < min_active):
            count, used = count + histogram[used], used + 1
        beam *= 2 * used / BINS
    kept, cutoff = first, max(best - beam, LOWEST)
    for token in range(first, stop):
        old, new = _u(token), _u(kept)
        state[new], score[new], back[new], acoustic[new] = state[old], score[old], back[old], acoustic[old]
        kept += score[old] >= cutoff
    return kept, cutoff


@inner_kernel
def _relax(tokens: Tokens, to: int, total: float, source: int, stop: int) -> int:
    """Viterbi recombination: a path from token `source` reaches state `to` with the score `total`.

    The state keeps its better path, or gets a new token at `stop`, the end of the layer. Returns the new
    end. Arithmetic replaces branches here, because the processor cannot predict them.
    """
    state, score, back, _, _, slot, _ = tokens
    existing = np.int64(slot[to])
    is_new = existing == 0
    score[_u(stop)] = -np.inf
    token = _u(existing + is_new * stop)
    back[token] += (total > score[token]) * (source - back[token])
    state[token], score[token], slot[to] = to, max(total, score[token]), token
    return stop + is_new


@bare_kernel
def advance(
    graph: GraphArrays,
    decodable: Decodable,
    frames: Array,
    weights: Weights,
    pruning: Pruning,
    tokens: Tokens,
    exits: Exits,
) -> int:
    """Pass the tokens of layer 0 through the frames, (T, D), adding a layer for each.

    Returns T, or the number of frames done before all paths died, or -1 if `tokens` ran out of room.
    The last layer is not pruned, so that a final state is found if there is one.
    """
    pdf, _, _, offsets, target, logp, rows, row_weights = graph
    packed, gaussians, log_stay, log_leave, block, shares, scores, scored = decodable
    state, score, back, acoustic, layers, slot, _ = tokens
    scale, penalty = weights
    for p in range(len(scored)):
        scored[p] = -1
    cutoff = LOWEST
    for t in range(len(frames)):
        floor = cutoff if t < len(frames) - 1 else LOWEST
        old, first = layers[t], layers[t + 1]
        stop = 2 * first - old
        count = first - old
        if stop + count >= len(state):
            return -1
        # Several short loops beat one long one: they hardly branch, and no store waits on a slow load.
        for i in range(count):  # take the self-loops, and score leaving each state
            source, here, new = _u(state[_u(old + i)]), score[_u(old + i)], _u(first + i)
            p, ends_word = _u(rows[source, PDF_AND_WORD_END] >> 1), rows[source, PDF_AND_WORD_END] & 1
            is_start = t == 0 and pdf[source] < 0
            state[new], back[new] = source, old + i
            score[new] = -np.inf if is_start else here + scale * log_stay[p]
            leaving = here if is_start else here + scale * log_leave[p] - penalty * ends_word
            exits.first_target[i] = rows[source, FIRST_TARGET]
            exits.first_score[i] = leaving + row_weights[source, FIRST_LOGP]
            exits.has_more[i], exits.score[i] = leaving + row_weights[source, SECOND_LOGP] >= floor, leaving
        for new in range(first, stop):
            slot[_u(state[_u(new)])] = new
        n_first = n_branching = 0
        for i in range(count):  # list the first arcs within the beam, and the tokens with more such arcs
            to, total, at = exits.first_target[i], exits.first_score[i], _u(n_first)
            exits.first_source[at], exits.first_target[at], exits.first_score[at] = old + i, to, total
            exits.branching[_u(n_branching)] = i
            n_first, n_branching = n_first + (total >= floor), n_branching + exits.has_more[i]
        for i in range(n_first):
            previous = np.int64(exits.first_source[i])
            stop = _relax(tokens, _u(exits.first_target[i]), exits.first_score[i], previous, stop)
        for entry in range(n_branching):
            i = exits.branching[entry]
            source, leaving = _u(state[_u(old + i)]), exits.score[_u(i)]
            for arc in range(offsets[source] + 1, offsets[source + _u(1)]):
                total = leaving + logp[np.uint64(arc)]
                if total < floor:
                    break
                if stop + 1 >= len(state):
                    return -1
                stop = _relax(tokens, _u(target[np.uint64(arc)]), total, old + i, stop)
        number, lane = t // LANES, _u(t % LANES)
        if lane == 0 and len(packed):
            load_block(frames, t, len(frames), block)
        best = -np.inf
        for token in range(first, stop):
            source = _u(state[_u(token)])
            slot[source], p = 0, _u(rows[source, PDF_AND_WORD_END] >> 1)
            if not len(packed):
                scores[p, lane] = frames[t, p]
            elif scored[p] != number:
                scored[p] = number
                score_block(packed, gaussians[p], gaussians[p + 1], block, shares, scores, np.int64(p))
            acoustic[_u(token)] = scores[p, lane]
            score[_u(token)] += scale * scores[p, lane]
            best = max(best, score[_u(token)])
        if not best > -np.inf:
            return t
        if t == len(frames) - 1:
            pruning = Pruning(np.inf, pruning.min_active, pruning.max_active)
        layers[t + 2], cutoff = _prune(tokens, first, stop, best, pruning)
    return len(frames)


@inner_kernel
def _final_score(
    graph: GraphArrays, decodable: Decodable, weights: Weights, state: int, complete: bool
) -> tuple[float, float, float]:
    """The score of ending the utterance in a state, and its unscaled transition and language parts.

    Unless the path must be `complete`, it may end in any state at no cost.
    """
    if not complete:
        return 0.0, 0.0, 0.0
    acoustic, logp = np.float64(decodable.log_leave[graph.pdf[state]]), np.float64(graph.final[state])
    score = weights.acoustic_scale * acoustic + logp - weights.word_penalty * (graph.word[state] >= 0)
    return score, acoustic, logp


@inner_kernel
def _keep_links(
    graph: GraphArrays,
    decodable: Decodable,
    weights: Weights,
    tokens: Tokens,
    first_frame: int,
    n_frames: int,
    complete: bool,
    threshold: float,
    links: Links,
    n_links: int,
    n_nodes: int,
) -> tuple[int, int]:
    """Lattice pruning: go backwards in time, appending the links of paths that score `threshold` or more.

    `links` holds `n_links` links and `n_nodes` nodes. Returns the new numbers, or -1 if out of room.
    This overwrites the tokens, to need no more memory: once a token is kept, its score is the Viterbi
    backward score (beta), and its backpointer is its trellis node. The node of a dropped token is -1.
    """
    pdf, word, _, offsets, target, logp, _, row_weights = graph
    state, score, node, acoustic, layers, slot, _ = tokens
    scale, penalty = weights
    end = n_nodes
    if n_nodes >= len(links.state):
        return -1, -1
    links.state[end], links.frame[end] = -1, -1
    n_nodes += 1
    best_ahead, bonus = 0.0, max(-penalty, 0.0)
    for t in range(n_frames, -1, -1):
        best_here = -np.inf
        for token in range(layers[t], layers[t + 1]):
            source, here = _u(state[_u(token)]), score[_u(token)]
            node[_u(token)] = -1
            if (
                t < n_frames
                and here + max(row_weights[source, FIRST_LOGP], 0.0) + best_ahead + bonus < threshold
            ):
                continue
            arc, last = offsets[source], offsets[source + _u(1)]
            if n_links + last - arc >= len(links.source) or n_nodes >= len(links.state):
                return -1, -1
            beta, before = -np.inf, n_links
            if t == n_frames:
                beta, transition, language = _final_score(
                    graph, decodable, weights, np.int64(source), complete
                )
                if beta > -np.inf and here + beta >= threshold:
                    links.target[n_links], links.acoustic[n_links], links.logp[n_links] = (
                        end,
                        transition,
                        language,
                    )
                    n_links += 1
            else:
                emits = pdf[source] >= 0
                to, language, cost = source, 0.0, 0.0
                move = np.float64(decodable.log_stay[pdf[source]]) if emits else -np.inf
                while True:
                    ahead = _u(slot[to])
                    if ahead != 0:
                        total = scale * (move + acoustic[ahead]) + language - cost + score[ahead]
                        if total > -np.inf and here + total >= threshold:
                            links.target[n_links], links.logp[n_links] = node[ahead], language
                            links.acoustic[n_links] = move + acoustic[ahead]
                            beta, n_links = max(beta, total), n_links + 1
                    if arc == last:
                        break
                    to, language = _u(target[np.uint64(arc)]), np.float64(logp[np.uint64(arc)])
                    move = np.float64(decodable.log_leave[pdf[source]]) if emits else 0.0
                    cost = penalty * (word[source] >= 0)
                    if here + language - cost + best_ahead < threshold:
                        break
                    arc += 1
            if n_links > before:
                for link in range(before, n_links):
                    links.source[link] = n_nodes
                links.state[n_nodes], links.frame[n_nodes] = source, first_frame + t - 1 if t else -1
                score[token], node[token] = beta, n_nodes
                n_nodes += 1
                best_here = max(best_here, beta + scale * acoustic[token] if t else 0.0)
        best_ahead = best_here
        for token in range(layers[t + 1], layers[t + 2] if t < n_frames else 0):
            if node[_u(token)] >= 0:
                slot[state[token]] = 0
        for token in range(layers[t], layers[t + 1] if t else 0):
            if node[_u(token)] >= 0:
                slot[state[token]] = token
    return n_links, n_nodes


@bare_kernel
def search_batch(
    graph: GraphArrays,
    decodable: Decodable,
    batch: Batch,
    options: SearchOptions,
    tokens: Tokens,
    exits: Exits,
    links: Links,
    out: Results,
    resume: int,
) -> tuple[int, bool]:
    """Search the utterances from `resume` on, writing to `out` and `links`.

    Returns the first utterance not done, and whether `links` (rather than `tokens`) ran out of room there.
    The caller then enlarges that buffer and resumes.
    """
    frames, bounds, starts = batch
    state, score, back, layers = tokens.state, tokens.score, tokens.back, tokens.layers
    for u in range(resume, len(starts)):
        n_frames, weights, pruning = bounds[u + 1] - bounds[u], options.weights, options.pruning
        best, winner, complete = -np.inf, 0, False
        for attempt in range(options.retries + 1 if n_frames else 0):
            state[0], score[0], layers[0], layers[1] = starts[u], 0.0, 0, 1
            done = advance(
                graph, decodable, frames[bounds[u] : bounds[u + 1]], weights, pruning, tokens, exits
            )
            if done < 0:
                return u, False
            for complete in (True, False):
                best = -np.inf
                for token in range(layers[done], layers[done + 1] if done == n_frames else 0):
                    ending, _, _ = _final_score(graph, decodable, weights, np.int64(state[token]), complete)
                    total = score[token] + ending
                    if total > best:
                        best, winner = total, token
                if best > -np.inf:
                    break
            if complete:
                break
            pruning = Pruning(pruning.beam * 4.0 ** (attempt + 1), pruning.min_active, 4 * pruning.max_active)
        out.scores[u], out.complete[u] = best, complete
        n_links, n_nodes = out.link_bounds[u], out.node_bounds[u]
        if best > -np.inf:
            for t in range(bounds[u + 1] - 1, bounds[u] - 1, -1):
                out.path[t], winner = state[winner], back[winner]
            if options.lattice_beam > 0:
                cutoff = best - options.lattice_beam
                n_links, n_nodes = _keep_links(
                    graph,
                    decodable,
                    weights,
                    tokens,
                    bounds[u],
                    n_frames,
                    complete,
                    cutoff,
                    links,
                    n_links,
                    n_nodes,
                )
                if n_links < 0:
                    return u, True
        out.link_bounds[u + 1], out.node_bounds[u + 1] = n_links, n_nodes
    return len(starts), False
