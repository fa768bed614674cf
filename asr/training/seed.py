"""A first model from long recordings alone, grown inwards from their ends.

Only at a recording's two ends is it known which words go with which speech. So Baum-Welch starts flat on
the first and last seconds, with the text open-ended, and takes in more as the model sharpens. It is annealed
(Ueda & Nakano, 1998): Viterbi training on so little speech would keep its first mistakes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array, owners
from asr.runtime.jit import kernel
from asr.runtime.progress import track
from asr.search.lenient import Chain

SCHEDULE = ((600, 0.1, 6), (1200, 0.15, 6), (2400, 0.2, 5), (4000, 0.25, 3))
"""Frames taken from each end, the power that likelihoods are raised to, and iterations."""
LONGEST = SCHEDULE[-1][0]
PAUSE, PAUSE_STAY = 0.15, 0.95
PRIOR_FRAMES = 10.0
"""That draw a state's mean to its phone's, and a phone's to that of all speech."""


class End(NamedTuple):
    """Speech and text that begin together. For the end of a recording, both run backwards."""

    frames: Array
    loud: Array
    states: Array
    """Those of the text's `Chain`, in which state 0 is an optional pause."""

    @classmethod
    def of(cls, frames: Array, loud: Array, chain: Chain, backwards: bool) -> "End":
        order = slice(None, None, -1 if backwards else 1)
        states = np.append(chain.states, np.uint32(0))
        return cls(frames[order][:LONGEST], loud[order][:LONGEST], states[order][:LONGEST].copy())


def seed_model(ends: Sequence[End], tying: Tying, frames_per_state: float) -> AcousticModel:
    """One Gaussian a state, all with the same variance."""
    frames, loud = np.concatenate([e.frames for e in ends]), np.concatenate([e.loud for e in ends])
    speech, quiet = (frames[own].mean(axis=0) if own.any() else frames.mean(axis=0) for own in (loud, ~loud))
    spread, phone = frames.var(axis=0, dtype=float) + 1e-6, owners(tying.roots)
    means, variance = np.where(phone[:, None] == 0, quiet, speech), spread
    stay, counts = float(np.clip(1 - 1 / frames_per_state, 0.3, 0.9)), np.ones(len(phone))
    steps = [(length, power) for length, power, times in SCHEDULE for _ in range(times)]
    for length, power in track(steps, "seed model"):
        gmm = Gmm.single(means, np.tile(variance, (len(means), 1)))
        counts, sums, squares = np.zeros(len(means)), np.zeros(means.shape), np.zeros(len(variance))
        for end in ends:
            heard = end.frames[:length].astype(float)
            scores = gmm.log_likelihoods(heard).astype(float)
            likelihoods = np.exp(power * (scores - scores.max(axis=1, keepdims=True))) + 1e-4
            posteriors = _posteriors(likelihoods, end.states[: int(1.5 * len(heard) * (1 - stay))], stay)
            counts += posteriors.sum(axis=0)
            sums += posteriors.T @ heard
            squares += posteriors.sum(axis=1) @ np.square(heard)
        of_phone = (np.add.reduceat(sums, tying.roots[:-1]) + PRIOR_FRAMES * speech) / (
            np.add.reduceat(counts, tying.roots[:-1])[:, None] + PRIOR_FRAMES
        )
        means = (sums + PRIOR_FRAMES * of_phone[phone]) / (counts[:, None] + PRIOR_FRAMES)
        means[phone == GARBAGE_ID] = speech
        scatter = squares - (2 * sums * means - counts[:, None] * np.square(means)).sum(axis=0)
        variance = np.maximum(scatter / max(counts.sum(), 1), 0.01 * spread)
    gmm = Gmm.single(means, np.tile(variance, (len(means), 1)), counts + 1)
    return AcousticModel(tying, gmm, np.full(len(means), stay))


@kernel
def _posteriors(likelihoods: Array, states: Array, stay: float) -> Array:
    """(T, P) by forward-backward from the first of `states` to any. State 0, the pause, may be left out."""
    frames, size = len(likelihoods), len(states)
    loops, steps, skips = np.zeros(size + 2), np.zeros(size + 2), np.zeros(size + 2)  # state n is at n + 2
    for n in range(size):
        loops[n + 2] = stay if states[n] else PAUSE_STAY
        skips[n + 2] = (1 - stay) * (1 - PAUSE) if n + 1 < size and not states[n + 1] else 0.0
        steps[n + 2] = 1 - loops[n + 2] - skips[n + 2]
    alpha, out = np.zeros((frames + 1, size + 2)), np.zeros(likelihoods.shape)
    alpha[0, 2] = 1
    for t in range(frames):
        old, new, row, total = alpha[t], alpha[t + 1], likelihoods[t], 1e-300
        for n in range(size):
            reached = old[n + 2] * loops[n + 2] + old[n + 1] * steps[n + 1] + old[n] * skips[n]
            new[n + 2] = reached * row[states[n]]
            total += new[n + 2]
        for n in range(size + 2):
            new[n] = new[n] / total if new[n] > 1e-100 * total else 0.0
    beta, ahead = np.ones(size), np.zeros(size + 2)
    for t in range(frames - 1, -1, -1):
        own, row, total = alpha[t + 1], likelihoods[t], 1e-300
        for n in range(size):
            total += own[n + 2] * beta[n]
        for n in range(size):
            ahead[n] = 0.0
            if own[n + 2] * beta[n] > 1e-30 * total:
                out[t, states[n]] += own[n + 2] * beta[n] / total
                ahead[n] = beta[n] / total * row[states[n]]
        for n in range(size):
            beta[n] = loops[n + 2] * ahead[n] + steps[n + 2] * ahead[n + 1] + skips[n + 2] * ahead[n + 2]
    return out
