"""Viterbi alignment that may skip words of the transcript, and pass over speech that it leaves out.

The transcript is a plain chain of context-independent states, searched without pruning, so no fault can
throw the search off. Costs are log-likelihoods below the frame's best state, in units of what a frame of
speech costs under random text. That takes out the sharpness of the model and how well it suits the speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID, Tying
from asr.arrays import Array, offsets_of, ranges
from asr.runtime.jit import kernel

PAUSE, PASSED = -1, -2
"""What a frame belongs to, if not to a word: a pause, or speech that is passed over."""
_ENDED = -3
_FAR = np.float32(1e30)
_STRICT = 1e30, 1e30, 1e30, 0.0
_DECOY_PHONES, _DECOY_FRAMES = 5, 1000


class Penalties(NamedTuple):
    passing: float = 0.75
    """For each frame of speech that is passed over. The right text costs about 0.2."""
    to_pass: float = 15.0
    """For starting to pass over speech."""
    to_skip: float = 25.0
    """For skipping a run of words."""
    per_word: float = 0.02
    """For each word skipped, so that the nearer of two equal passages is taken."""


@dataclass(frozen=True, eq=False)
class Chain:
    """W words as one row of states. Each word begins with a slot through which it is entered."""

    states: Array
    """Columns of `state_costs`."""
    offsets: Array
    """(W+1,)."""

    @classmethod
    def of(cls, words: Sequence[Sequence[int]], tying: Tying) -> "Chain":
        """From each word's phones, of which it has at least one."""
        phones = np.array([phone for word in words for phone in word], np.int64)
        sizes = np.diff(tying.roots)[phones]
        firsts = offsets_of(sizes)[offsets_of([len(word) for word in words])]
        states = np.insert(ranges(tying.roots[phones], sizes), firsts[:-1], 0)
        return cls(states.astype(np.uint32), firsts + np.arange(len(firsts)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def part(self, first: int, stop: int) -> "Chain":
        offsets = self.offsets[first : stop + 1]
        return Chain(self.states[offsets[0] : offsets[-1]], offsets - offsets[0])


class Match(NamedTuple):
    """Of T frames."""

    owner: Array
    """(T,) a word's index, PAUSE or PASSED."""
    gain: Array
    """(T,) by how much the frame costs less than if it were passed over."""


def state_costs(model: AcousticModel, frames: Array) -> Array:
    """(T, context-independent states) how far the best context of each falls below the best state of all.

    Column 0 stands for all the states of silence. Digital silence is nothing but silence.
    """
    tying = model.tying
    order = np.argsort(tying.pdf_root, kind="stable")
    firsts = np.searchsorted(tying.pdf_root[order], np.arange(tying.roots[-1]))
    scores = np.maximum.reduceat(model.gmm.log_likelihoods(frames).T[order], firsts).T
    scores[:, 0] = scores[:, : tying.roots[SILENCE_ID + 1]].max(axis=1)
    scores[:, tying.roots[GARBAGE_ID] : tying.roots[GARBAGE_ID + 1]] = -_FAR
    costs = np.ascontiguousarray(scores.max(axis=1, keepdims=True) - scores)
    still = 1 + np.flatnonzero(np.abs(np.diff(frames, axis=0)).max(axis=1) < 1e-3)
    costs[still, 0], costs[still, 1:] = 0, np.maximum(costs[still, 1:], model.gmm.dim)
    return costs


def calibrated(costs: Array, tying: Tying, chain: Chain, penalties: Penalties) -> Array:
    """`state_costs` in the search's units. A word with no pronunciation is like speech passed over."""
    phones = np.searchsorted(tying.roots, chain.states[np.isin(chain.states, tying.roots[GARBAGE_ID + 1 :])])
    phones = np.append(phones, np.arange(GARBAGE_ID + 1, len(tying.phones)))
    draws = np.random.default_rng(0).choice(phones, (_DECOY_FRAMES // 25, _DECOY_PHONES))
    decoy, total = Chain.of(draws.tolist(), tying), 0.0
    for start in range(0, len(costs), _DECOY_FRAMES):
        block = costs[start : start + _DECOY_FRAMES]
        total += _search(block, decoy, Penalties(*_STRICT), open_end=True)[1].sum()
    scaled = costs * (max(int(np.count_nonzero(costs[:, 0])), 1) / max(float(total), 1.0))
    scaled[:, tying.roots[GARBAGE_ID] : tying.roots[GARBAGE_ID + 1]] = penalties.passing
    return scaled


def match(costs: Array, chain: Chain, penalties: Penalties, *, open_end: bool = False) -> Match:
    """The best path through `calibrated` costs. With `open_end`, it may stop anywhere in the text.

    Time and memory are of the order of frames times states.
    """
    owner, paid = _search(costs, chain, penalties, open_end)
    return Match(owner, np.minimum(costs[:, 0], penalties.passing) - paid)


def _search(costs: Array, chain: Chain, penalties: Penalties, open_end: bool) -> tuple[Array, Array]:
    if costs.ndim != 2 or chain.states.max(initial=0) >= costs.shape[1]:
        raise ValueError("the chain was made for another model")
    costs, weights = np.require(costs, np.float32, ("C", "W")), np.array(penalties, np.float32)
    return _viterbi(costs, chain.states, chain.offsets, weights, open_end)


@kernel
def _viterbi(
    costs: Array, states: Array, offsets: Array, weights: Array, open_end: bool
) -> tuple[Array, Array]:
    """Each frame's owner and cost. Gap w lies before word w, and has a state for pausing and for passing."""
    passing, to_pass, to_skip, per_word = weights
    frames, size, gaps = len(costs), len(states), len(offsets)
    old, new = np.full(size + 1, _FAR), np.full(size + 1, _FAR)  # state n is at n + 1
    paused, passed, ready = np.full(gaps, _FAR), np.full(gaps, _FAR), np.empty(gaps, np.float32)
    moved, began = np.empty((frames, size), np.bool_), np.empty((frames, gaps), np.bool_)
    source, kind = np.empty((frames + 1, gaps), np.int32), np.empty((frames + 1, gaps), np.int8)
    paused[0] = 0
    for t in range(frames + 1):
        jump, origin = _FAR, 0
        for w in range(gaps):
            best, how = old[offsets[w]], _ENDED
            if paused[w] < best:
                best, how = paused[w], PAUSE
            if passed[w] < best:
                best, how = passed[w], PASSED
            kind[t, w], source[t, w], ready[w] = how, origin if jump < best else w, min(jump, best)
            if best + to_skip < jump:
                jump, origin = best + to_skip, w
            jump += per_word
        if t == frames:
            break
        row, flags = costs[t], moved[t]
        for w in range(gaps):
            began[t, w] = ready[w] + to_pass < passed[w]
            passed[w] = min(passed[w], ready[w] + to_pass) + min(passing, row[0])
            paused[w] = ready[w] + row[0]
        for w in range(gaps - 1):
            old[offsets[w] + 1] = ready[w]
        before, here, after = old[:-1], old[1:], new[1:]
        for n in range(size):
            flags[n] = before[n] < here[n]
        for n in range(size):
            after[n] = min(before[n], here[n]) + row[states[n]]
        old, new = new, old

    owner, paid = np.empty(frames, np.int32), np.empty(frames, np.float32)
    w, n, how, in_gap = int(np.argmin(ready)) if open_end else gaps - 1, 0, PAUSE, True
    for t in range(frames - 1, -1, -1):
        if in_gap:
            w = source[t + 1, w]
            how, n = kind[t + 1, w], offsets[w] - 1
            w -= how == _ENDED
        if how == _ENDED:
            owner[t], paid[t] = w, costs[t, states[n]]
            n -= moved[t, n]
            in_gap = n == offsets[w]
        elif how == PASSED:
            owner[t], paid[t], in_gap = PASSED, min(passing, costs[t, 0]), began[t, w]
        else:
            owner[t], paid[t], in_gap = PAUSE, costs[t, 0], True
    return owner, paid
