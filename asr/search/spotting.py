"""Keyword spotting: where a phrase explains the frames nearly as well as a free phone loop does.

Each phrase is searched by itself and may begin at any frame, so phrases do not compete, and may overlap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from asr.acoustic.tying import BEGINS, ENDS, N_POSITIONS, SILENCE_ID, Tying
from asr.arrays import Array, offsets_of
from asr.runtime.jit import bare_kernel

BONUS = 0.05
"""For each frame of a phrase, so that the best match covers all of it. In the units of `Match.lead`."""
PAUSE_COST = 0.02
"""For each frame of a pause between a phrase's words."""
LOWEST_LEAD = -0.2
_FIRST, _PAUSE, _AFTER_PAUSE = 1, 2, 3


class Match(NamedTuple):
    chain: int
    start: int
    stop: int
    lead: float
    """Over the rival, in nats per frame and feature dimension. It is near 0 where the phrase was said."""


class _Chains(NamedTuple):
    """Left-to-right HMMs, end to end. State s scores as the best of pdfs[offsets[s]:offsets[s+1]]."""

    kind: Array
    offsets: Array
    pdfs: Array
    bounds: Array
    """Chain c is the states bounds[c]:bounds[c+1]."""


@dataclass(frozen=True, eq=False)
class Spotter:
    chains: _Chains
    n_pdfs: int

    @classmethod
    def of(cls, phrases: Sequence[Sequence[Sequence[str]]], tying: Tying) -> "Spotter":
        """One chain for each phrase, which is given as the phones of each of its words."""
        kinds, states, sizes = list[int](), list[Array](), []
        for words in phrases:
            before = len(states)
            for number, phones in enumerate(words):
                if number:
                    kinds.append(_PAUSE)
                    states.append(np.flatnonzero(tying.pdf_phone == SILENCE_ID))
                own = list(_states(phones, tying))
                kinds += [_AFTER_PAUSE if number else _FIRST, *[0] * (len(own) - 1)]
                states += own
            sizes.append(len(states) - before)
        pdfs = np.concatenate(states).astype(np.int64)
        return cls(
            _Chains(np.array(kinds), offsets_of(list(map(len, states))), pdfs, offsets_of(sizes)),
            tying.n_pdfs,
        )

    def matches(self, leads: Array) -> list[Match]:
        """From each pdf's lead over the rival at each frame, (T, P). A chain's matches do not overlap."""
        if leads.ndim != 2 or leads.shape[1] != self.n_pdfs:
            raise ValueError(f"the leads are {leads.shape}; need (T, {self.n_pdfs})")
        by_pdf, size = np.ascontiguousarray(leads.T, np.float32), len(leads)
        score, start, count = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
        found, gains = [], np.empty(size, np.float32)
        for chain in range(len(self.chains.bounds) - 1):
            ends = np.full((2, 3, size), -np.inf)
            _best_ends(self.chains, chain, by_pdf, gains, ends, score, start, count)
            lead, taken = score / count - BONUS, np.zeros(size, bool)
            likely = np.flatnonzero(lead > LOWEST_LEAD)
            for last in likely[np.argsort(-score[likely], kind="stable")].tolist():
                if not taken[start[last] : last + 1].any():
                    taken[start[last] : last + 1] = True
                    found.append(Match(chain, int(start[last]), last + 1, float(lead[last])))
        return found


def _states(phones: Sequence[str], tying: Tying) -> Iterator[Array]:
    """The pdfs that each state of a word can have, whatever comes before the word and after it."""
    ids, anything = [tying.inventory[phone] for phone in phones], range(len(tying.phones))
    for i, (phone, mark) in enumerate(ids):
        first, last = i == 0, i == len(ids) - 1
        around = anything if first else [ids[i - 1][0]], anything if last else [ids[i + 1][0]]
        position = BEGINS * first + ENDS * last + N_POSITIONS * mark
        for root in range(*tying.roots[phone : phone + 2]):
            yield np.unique(tying.pdfs_in(np.array(list(product([root], *around, [position])))))


@bare_kernel
def _best_ends(
    chains: _Chains,
    chain: int,
    leads: Array,
    gains: Array,
    ends: Array,
    score: Array,
    start: Array,
    count: Array,
) -> None:
    """Viterbi, one state at a time. For the chain's best path that ends at each frame, fill in its `score`,
    its `start`, and its `count` of frames outside pauses.

    `leads` is (P, T). `ends`, (2, 3, T), is scratch: those three for the last two states.
    """
    kind, offsets, pdfs, bounds = chains
    for state in range(bounds[chain], bounds[chain + 1]):
        for t in range(len(gains)):
            gains[t] = -np.inf
        for member in range(offsets[state], offsets[state + 1]):
            row = leads[pdfs[member]]
            for t in range(len(gains)):
                gains[t] = max(gains[t], row[t])
        one_back, two_back, pause = ends[(state + 1) % 2], ends[state % 2], kind[state] == _PAUSE
        best, began, frames = -np.inf, 0, 1
        for t in range(len(gains)):
            if kind[state] == _FIRST:
                if best < 0:
                    best, began, frames = 0.0, t, 0
            elif t:
                if one_back[0, t - 1] > best:
                    best, began, frames = one_back[0, t - 1], int(one_back[1, t - 1]), int(one_back[2, t - 1])
                if kind[state] == _AFTER_PAUSE and two_back[0, t - 1] > best:
                    best, began, frames = two_back[0, t - 1], int(two_back[1, t - 1]), int(two_back[2, t - 1])
            best += min(gains[t], 0.0) - PAUSE_COST if pause else gains[t] + BONUS
            frames += not pause
            score[t], start[t], count[t] = best, began, frames
        for t in range(len(gains)):
            two_back[0, t], two_back[1, t], two_back[2, t] = score[t], start[t], count[t]
