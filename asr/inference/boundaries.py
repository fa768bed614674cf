"""Placing an alignment's boundaries more finely than its frames do.

The best path says which phones were spoken, and roughly when. Its edges lie on the frame grid, and are
blurred by features that span about 100 ms. So each edge becomes its mean over all paths through the same
states, and then moves towards the place nearby where a short-window spectrum changes most.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.inference.results import Interval, Segment
from asr.language.lexicon import SILENCE
from asr.runtime.jit import kernel
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.graph import Graph
from asr.system.frontend import Frontend
from asr.system.registry import stage_class
from asr.system.source import Signal

ALL_PATHS = Beam(lm_weight=10.0, width=60.0, max_active=4000, lattice_width=10.0, retries=2)
"""Likelihoods are scaled down as in decoding, since frames that overlap are not independent evidence."""
FINE = {"frame_ms": 10.0, "hop_ms": 2.5, "lifter": 0.0}
"""The window holds one pitch period of a low voice."""
SPREAD, PAUSE_SPREAD = 0.015, 0.03
"""Seconds: the deviation of a boundary about the model's. It moves by at most twice this."""
CONTEXT = 0.03
"""Seconds of spectrum that are looked at beyond the furthest candidates."""
DEEPEST = 2 / 3
"""The share of a phone that a boundary may cross. Speech starts abruptly, though a model's first phone
may have learnt the silence before it (a stop's closure is silent), so an onset has no such limit."""
EVIDENCE = 0.4
"""What a fine frame counts for, as each sample is in four of them."""
SHORTEST = 0.01
"""Seconds. No phone is squeezed below this."""


def refined(
    segment: Segment, frontend: Frontend, model: AcousticModel, signal: Signal, frames: Array, path: Alignment
) -> Segment:
    """`segment` is timed by the frames of `path`, which `model` found for one utterance."""
    first_centre, hop = frontend.clock
    old = [phone.start for phone in segment.phones] + [segment.phones[-1].end]
    state_edges = np.append(0, np.flatnonzero(path.leaves) + 1)
    expected = np.interp((np.array(old) - segment.start) / hop, state_edges, mean_edges(model, frames, path))
    # The edge between two frames is midway between their centres.
    edges = np.minimum(first_centre + (expected - 0.5) * hop, length := segment.end - segment.start)
    edges[0], edges[-1] = 0.0, length
    if frontend.source.stage.reads_audio:
        fine, silent = _fine_frontend(frontend.rate), np.array([p.text == SILENCE for p in segment.phones])
        spectra = fine.extract(signal.samples)
        times = fine.clock[0] + fine.clock[1] * np.arange(len(spectra))
        spreads = np.where(silent[:-1] | silent[1:], PAUSE_SPREAD, SPREAD)
        edges = at_changes(edges, spreads, np.where(silent[:-1], np.inf, DEEPEST), spectra, times)
    new = dict(zip(old, (segment.start + edges).round(4).tolist(), strict=True))
    new[old[0]], new[old[-1]] = segment.start, segment.end

    def moved(intervals: tuple[Interval, ...]) -> tuple[Interval, ...]:
        return tuple(i._replace(start=new[i.start], end=new[i.end]) for i in intervals)

    return replace(segment, words=moved(segment.words), phones=moved(segment.phones))


def mean_edges(model: AcousticModel, frames: Array, path: Alignment) -> Array:
    """(states + 1,) in frames: the posterior mean of each edge, given the path's sequence of states."""
    pdf = np.append(-1, path.pdf[path.leaves])
    states = np.arange(len(pdf))
    final = np.where(states == states[-1], 0.0, -np.inf)
    arcs = states[:-1], states[1:], np.zeros(len(pdf) - 1)
    found = search(
        Graph.of_arcs(pdf, np.full(len(pdf), -1), final, arcs, states[:1]),
        model,
        frames,
        path.bounds,
        ALL_PATHS,
    )
    if not found.complete[0]:
        return np.append(0, np.flatnonzero(path.leaves) + 1)
    trellis = found.trellis
    posteriors, emits = trellis.forward_backward(trellis.scores(ALL_PATHS.lm_weight))[0], trellis.frame >= 0
    return np.cumsum(np.bincount(trellis.state[emits], posteriors[emits], len(pdf)))


def at_changes(edges: Array, spreads: Array, depths: Array, spectra: Array, times: Array) -> Array:
    """Each inner edge as the posterior mean of a change from one steady spectrum to another.

    `edges` rise, and `spreads` are the deviations of the inner ones' Gaussian priors. `depths` are the
    shares of a phone that they may cross. `spectra`, (T, D), are centred at `times`. The two spectra are
    this stretch's own, so no phone or speaker needs a model.
    """
    if not len(spreads) == len(depths) == len(edges) - 2 or len(spectra) != len(times):
        raise ValueError("there must be a spread and a depth an inner edge, and a time a spectrum")
    moved, lag = np.array(edges, np.float64), 6
    if len(spectra) > lag:
        # Half-way to equal variances: loudness still leads, but does not drown the rest in noise.
        scale = np.sqrt(np.maximum((spectra[lag:] - spectra[:-lag]).std(axis=0), 1e-6))
        scaled = np.ascontiguousarray(spectra / scale, np.float64)
        limits = (np.asarray(values, np.float64) for values in (spreads, depths))
        _move(moved.copy(), *limits, scaled, np.asarray(times, np.float64), moved)
    return moved


@cache
def _fine_frontend(rate: int) -> Frontend:
    return Frontend.head_of([stage_class("frontend", "mfcc").model_validate(FINE)], rate)


@kernel
def _move(edges: Array, spreads: Array, depths: Array, spectra: Array, times: Array, moved: Array) -> None:
    dim = spectra.shape[1]
    mean, left = np.empty(dim), np.empty(dim)
    for i in range(1, len(edges) - 1):
        edge, spread, depth = edges[i], spreads[i - 1], depths[i - 1]
        before, after = edge - edges[i - 1], edges[i + 1] - edge
        earliest = max(edge - min(depth * before, 2 * spread), moved[i - 1] + SHORTEST)
        latest = edge + min(depth * after, 2 * spread, after - SHORTEST)
        first = np.searchsorted(times, max(earliest - CONTEXT, edge - (1 + depth) / 2 * before))
        stop = np.searchsorted(times, min(latest + CONTEXT, edge + (1 + depth) / 2 * after))
        count, scatter = stop - first, 1e-6
        if count < 4:
            continue
        for d in range(dim):
            mean[d], left[d] = spectra[first:stop, d].mean(), 0.0
            for t in range(first, stop):
                scatter += (spectra[t, d] - mean[d]) ** 2
        total = weighted = 0.0
        for size in range(1, count):
            explained = 0.0
            for d in range(dim):
                left[d] += spectra[first + size - 1, d] - mean[d]
                explained += left[d] ** 2 * count / (size * (count - size))
            time = (times[first + size - 1] + times[first + size]) / 2
            if earliest <= time <= latest:
                likelihood = max(1 - explained / scatter, 1e-6) ** (-EVIDENCE * count / 2)
                weight = likelihood * np.exp(-0.5 * ((time - edge) / spread) ** 2)
                total, weighted = total + weight, weighted + weight * time
        if total > 0:
            moved[i] = weighted / total
