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

BINS = 256
LOWEST = -1e300
_u: Any = np.uint32  # numba skips its check for negative indices when they are unsigned


class Emitter(NamedTuple):
    """Scores pdfs on demand, LANES frames at a time. With no Gaussians, the frames are the scores."""

    packed: Array
    offsets: Array
    log_stay: Array
    log_leave: Array
    block: Array
    shares: Array
    scores: Array
    """(P, LANES), valid where `scored` holds the number of the current block."""
    scored: Array


class Tokens(NamedTuple):
    state: Array
    score: Array
    back: Array
    acoustic: Array
    layers: Array
    """Layer t is the tokens layers[t]:layers[t+1]."""
    slot: Array
    """(N,) a state's token in the layer being built, or 0. All zero between layers."""
    histogram: Array


class Links(NamedTuple):
    """The trellis being written, backwards in time. See `Trellis`."""

    source: Array
    target: Array
    acoustic: Array
    logp: Array
    state: Array
    frame: Array


@inner_kernel
def _prune(
    tokens: Tokens, first: int, stop: int, best: float, beam: float, active: tuple[int, int]
) -> tuple[int, float]:
    """Drop the tokens outside the beam. Returns the layer's new end, and the cutoff.

    The beam narrows to hold the most active tokens allowed, and widens, at most twofold, to hold the fewest.
    """
    state, score, back, acoustic, _, _, histogram = tokens
    fewest, most = active
    if beam < np.inf and (fewest > 0 or stop - first > most):
        for i in range(BINS + 1):
            histogram[i] = 0
        for token in range(first, stop):
            histogram[_u(min((best - score[_u(token)]) * (BINS / 2 / beam), BINS))] += 1
        count = used = 0
        while used < BINS and count <= most and (used < BINS // 2 or count < fewest):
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
    """Offer a path to a state, by arithmetic and not by branches. Returns the layer's new end."""
    state, score, back, _, _, slot, _ = tokens
    rival = np.int64(slot[to])
    is_new = rival == 0
    score[_u(stop)] = -np.inf
    token = _u(rival + is_new * stop)
    back[token] += (total > score[token]) * (source - back[token])
    state[token], score[token], slot[to] = to, max(total, score[token]), token
    return stop + is_new


@bare_kernel
def advance(
    graph: tuple[Array, ...],
    emitter: Emitter,
    frames: Array,
    weights: tuple[float, float],
    beam: float,
    active: tuple[int, int],
    tokens: Tokens,
) -> int:
    """Extend layer 0 through the frames. Returns the frames done before all paths died, or -1 if out of room.

    The last layer is not pruned, so that a final state is found if there is one.
    """
    pdf, _, _, offsets, target, logp, rows, row_weights = graph
    packed, gaussians, log_stay, log_leave, block, shares, scores, scored = emitter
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
        spare = len(state) - 2 * count  # the end of the buffers is scratch space
        if stop + count >= spare:
            return -1
        # Short passes that hardly branch, and whose stores do not wait on slow loads.
        for i in range(count):  # self-loops, and what leaving is worth
            source, here, new, aside = (
                _u(state[_u(old + i)]),
                score[_u(old + i)],
                _u(first + i),
                _u(spare + i),
            )
            p, begins = _u(rows[source, 0] >> 1), t == 0 and pdf[source] < 0
            state[new], back[new] = source, old + i
            score[new] = -np.inf if begins else here + scale * log_stay[p]
            leaving = here if begins else here + scale * log_leave[p] - penalty * (rows[source, 0] & 1)
            state[aside], score[aside] = rows[source, 1], leaving + row_weights[source, 2]
            back[aside], score[_u(aside + count)] = leaving + row_weights[source, 3] >= floor, leaving
        for new in range(first, stop):
            slot[_u(state[_u(new)])] = new
        alive = branching = spare
        for i in range(count):  # keep the first arcs that are in the beam, and the states with more to offer
            aside = _u(spare + i)
            to, total, more = state[aside], score[aside], back[aside]
            state[_u(alive)], score[_u(alive)], back[_u(alive)] = to, total, old + i
            back[_u(branching + count)] = i
            alive, branching = alive + (total >= floor), branching + more
        for entry in range(spare, alive):
            stop = _relax(tokens, _u(state[_u(entry)]), score[_u(entry)], np.int64(back[_u(entry)]), stop)
        for entry in range(spare + count, branching + count):
            i = back[_u(entry)]
            source, leaving = _u(state[_u(old + i)]), score[_u(spare + count + i)]
            for arc in range(offsets[source] + 1, offsets[source + _u(1)]):
                total = leaving + logp[np.uint64(arc)]
                if total < floor:
                    break
                if stop + 1 >= spare:
                    return -1
                stop = _relax(tokens, _u(target[np.uint64(arc)]), total, old + i, stop)
        number, lane = t // LANES, _u(t % LANES)
        if lane == 0 and len(packed):
            load_block(frames, t, len(frames), block)
        best = -np.inf
        for token in range(first, stop):
            source = _u(state[_u(token)])
            slot[source], p = 0, _u(rows[source, 0] >> 1)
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
        layers[t + 2], cutoff = _prune(
            tokens, first, stop, best, beam if t < len(frames) - 1 else np.inf, active
        )
    return len(frames)


@inner_kernel
def _closing(
    graph: tuple[Array, ...], emitter: Emitter, weights: tuple[float, float], state: int, complete: bool
) -> tuple[float, float, float]:
    """Of ending after a state: the score, and its acoustic and language parts. Free unless `complete`."""
    if not complete:
        return 0.0, 0.0, 0.0
    acoustic, logp = np.float64(emitter.log_leave[graph[0][state]]), np.float64(graph[2][state])
    return weights[0] * acoustic + logp - weights[1] * (graph[1][state] >= 0), acoustic, logp


@inner_kernel
def _keep_links(
    graph: tuple[Array, ...],
    emitter: Emitter,
    weights: tuple[float, float],
    tokens: Tokens,
    span: tuple[int, int],
    complete: bool,
    threshold: float,
    links: Links,
    sizes: tuple[int, int],
) -> tuple[int, int]:
    """Append the links on paths that score above the threshold. Returns the new sizes, or -1 if out of room.

    Once a token is passed, its score becomes that of the best way on, and `back` its number in the trellis.
    """
    pdf, word, _, offsets, target, logp, _, row_weights = graph
    state, score, back, acoustic, layers, slot, _ = tokens
    scale, penalty = weights
    n_links, n_nodes = sizes
    n_frames, end = span[1] - span[0], n_nodes
    if n_nodes >= len(links.state):
        return -1, -1
    links.state[end], links.frame[end] = -1, -1
    n_nodes += 1
    ceiling, bonus = 0.0, max(-penalty, 0.0)
    for t in range(n_frames, -1, -1):
        highest = -np.inf
        for token in range(layers[t], layers[t + 1]):
            source, here = _u(state[_u(token)]), score[_u(token)]
            back[_u(token)] = -1
            if t < n_frames and here + max(row_weights[source, 2], 0.0) + ceiling + bonus < threshold:
                continue
            arc, last = offsets[source], offsets[source + _u(1)]
            if n_links + last - arc >= len(links.source) or n_nodes >= len(links.state):
                return -1, -1
            onward, before = -np.inf, n_links
            if t == n_frames:
                onward, sound, language = _closing(graph, emitter, weights, np.int64(source), complete)
                if onward > -np.inf and here + onward >= threshold:
                    links.target[n_links], links.acoustic[n_links], links.logp[n_links] = end, sound, language
                    n_links += 1
            else:
                emits = pdf[source] >= 0
                to, language, cost = source, 0.0, 0.0
                move = np.float64(emitter.log_stay[pdf[source]]) if emits else -np.inf
                while True:
                    ahead = _u(slot[to])
                    if ahead != 0:
                        total = scale * (move + acoustic[ahead]) + language - cost + score[ahead]
                        if total > -np.inf and here + total >= threshold:
                            links.target[n_links], links.logp[n_links] = back[ahead], language
                            links.acoustic[n_links] = move + acoustic[ahead]
                            onward, n_links = max(onward, total), n_links + 1
                    if arc == last:
                        break
                    to, language = _u(target[np.uint64(arc)]), np.float64(logp[np.uint64(arc)])
                    move = np.float64(emitter.log_leave[pdf[source]]) if emits else 0.0
                    cost = penalty * (word[source] >= 0)
                    if here + language - cost + ceiling < threshold:
                        break
                    arc += 1
            if n_links > before:
                for link in range(before, n_links):
                    links.source[link] = n_nodes
                links.state[n_nodes], links.frame[n_nodes] = source, span[0] + t - 1 if t else -1
                score[token], back[token] = onward, n_nodes
                n_nodes += 1
                highest = max(highest, onward + scale * acoustic[token] if t else 0.0)
        ceiling = highest
        for token in range(layers[t + 1], layers[t + 2] if t < n_frames else 0):
            if back[_u(token)] >= 0:
                slot[state[token]] = 0
        for token in range(layers[t], layers[t + 1] if t else 0):
            if back[_u(token)] >= 0:
                slot[state[token]] = token
    return n_links, n_nodes


@bare_kernel
def search_batch(
    graph: tuple[Array, ...],
    emitter: Emitter,
    batch: tuple[Array, Array, Array],
    weights: tuple[float, float],
    beams: tuple[float, tuple[int, int], float, int],
    tokens: Tokens,
    links: Links,
    out: tuple[Array, Array, Array, Array, Array],
    resume: int,
) -> tuple[int, bool]:
    """Search the utterances from `resume` on. Returns where it stopped, and whether links ran out of room."""
    frames, bounds, starts = batch
    first_beam, first_active, lattice_beam, retries = beams
    path, totals, completes, link_bounds, node_bounds = out
    state, score, back, layers = tokens.state, tokens.score, tokens.back, tokens.layers
    for u in range(resume, len(starts)):
        n_frames, beam, active = bounds[u + 1] - bounds[u], first_beam, first_active
        best, winner, complete = -np.inf, 0, False
        for attempt in range(retries + 1 if n_frames else 0):
            state[0], score[0], layers[0], layers[1] = starts[u], 0.0, 0, 1
            done = advance(graph, emitter, frames[bounds[u] : bounds[u + 1]], weights, beam, active, tokens)
            if done < 0:
                return u, False
            for complete in (True, False):
                best = -np.inf
                for token in range(layers[done], layers[done + 1] if done == n_frames else 0):
                    total = (
                        score[token] + _closing(graph, emitter, weights, np.int64(state[token]), complete)[0]
                    )
                    if total > best:
                        best, winner = total, token
                if best > -np.inf:
                    break
            if complete:
                break
            beam, active = beam * 4.0 ** (attempt + 1), (active[0], 4 * active[1])
        totals[u], completes[u] = best, complete
        sizes = link_bounds[u], node_bounds[u]
        if best > -np.inf:
            for t in range(bounds[u + 1] - 1, bounds[u] - 1, -1):
                path[t], winner = state[winner], back[winner]
            if lattice_beam > 0:
                span, threshold = (bounds[u], bounds[u + 1]), best - lattice_beam
                sizes = _keep_links(graph, emitter, weights, tokens, span, complete, threshold, links, sizes)
                if sizes[0] < 0:
                    return u, True
        link_bounds[u + 1], node_bounds[u + 1] = sizes
    return len(starts), False
