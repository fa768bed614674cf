"""Word posteriors and minimum-Bayes-risk decoding, after Xu, Povey, Mangu & Zhu (2011).

All of a lattice's paths are aligned at once to a hypothesis that has an empty slot around each word.
That gives each slot a distribution over words, and choosing the likeliest lowers the expected errors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from asr.arrays import Array
from asr.runtime.jit import bare_kernel
from asr.search.lattice.lattice import Lattice
from asr.text import fold

_MAX_ITERATIONS = 20
_DELTA = 1e-4
"""Added to the cost of a word that takes no slot, so that it prefers an empty one."""
_LETTER_COST = 0.5
"""Of a wrong letter, in wrong words, where words may be spelt from subword units."""
_NEAR, _MOST_CHOICES, _MOST_RIVALS = 2, 20, 100


class Word(NamedTuple):
    word: str
    start: int
    stop: int
    """In frames, within the utterance."""
    confidence: float


class _Edges(NamedTuple):
    source: Array
    target: Array
    word: Array
    share: Array
    """The edge's fraction of its target's forward probability."""


def consensus(
    lattices: Sequence[Lattice], scale: float = 1.0, weights: Sequence[float] | None = None, mbr: bool = True
) -> list[Word]:
    """The words with the fewest expected errors, and their posteriors, from lattices of one utterance.

    Paths have probabilities in proportion to exp(scale * score), and each lattice's add up to its weight.
    Without `mbr` the words are those of the weightiest lattice's best path.
    """
    given = np.ones(len(lattices)) if weights is None else np.array(weights, float)
    if given.shape != (len(lattices),) or not (given > 0).all() or not scale > 0:
        raise ValueError("the scale must be positive, and so must one weight for each lattice")
    voters = [i for i in np.argsort(-given, kind="stable") if len(lattices[i].edges)]
    if not voters:
        return []
    index: dict[str, int] = {}
    labels = [
        np.array([*(index.setdefault(fold(word), len(index)) for word in lattices[i].words), -1])
        for i in voters
    ]
    aligners = [_Aligner(lattices[i], label, scale) for i, label in zip(voters, labels, strict=True)]
    shares, best = given[voters] / given[voters].sum(), lattices[voters[0]].best()
    hypothesis = labels[0][best.edges["word"]]
    for _ in range(_MAX_ITERATIONS):
        slots = np.full(2 * len(hypothesis) + 1, -1)
        slots[1::2] = hypothesis
        votes, best_edges = zip(*(aligner.accumulate(slots, len(index)) for aligner in aligners), strict=True)
        weighted = shares[:, None, None] * np.array(votes)
        posteriors = weighted.sum(axis=0)
        posteriors[:, -1] = 1 - posteriors[:, :-1].sum(axis=1)
        held = posteriors[np.arange(len(slots)), slots]
        winners = posteriors.argmax(axis=1)
        winners = np.where(mbr & (posteriors.max(axis=1) > held + 1e-6), winners, slots)
        if mbr and any(lattice.spelt for lattice in lattices):
            winners = _respelt(posteriors, list(index), slots)
        winners[winners == len(index)] = -1
        hypothesis = winners[winners >= 0]
        if (winners == slots).all():
            break
    unchanged = np.array_equal(hypothesis, labels[0][best.edges["word"]])
    words = []
    for i, slot in enumerate(np.flatnonzero(winners >= 0)):
        voter = 0 if unchanged else weighted[:, slot, winners[slot]].argmax()
        lattice = lattices[voters[voter]]
        edge = best.edges[i] if unchanged else lattice.edges[best_edges[voter][slot, winners[slot]]]
        posterior = min(float(posteriors[slot, winners[slot]]), 1.0)
        words.append(Word(lattice.words[edge["word"]], int(edge["start"]), int(edge["stop"]), posterior))
    return _in_sequence(words, max(int(lattices[i].edges["stop"].max()) for i in voters))


def _respelt(posteriors: Array, words: list[str], slots: Array) -> Array:
    """Each slot's word or a near spelling of it, whichever has the least risk of wrong words and letters.

    Paths divide new words differently, so a freer choice in each slot would drop or repeat letters.
    """
    winners = slots.copy()
    for slot in np.flatnonzero((slots >= 0) & (posteriors[np.arange(len(slots)), slots] < 0.5)).tolist():
        rivals = np.flatnonzero(posteriors[slot, :-1] > 0)
        rivals = rivals[np.argsort(-posteriors[slot, rivals], kind="stable")[:_MOST_RIVALS]]
        rivals = np.append(slots[slot], rivals[rivals != slots[slot]])
        texts = [words[w] for w in rivals.tolist()]
        distances = cdist(texts[:_MOST_CHOICES], texts, scorer=Levenshtein.distance)
        risks = ((distances > 0) + _LETTER_COST * distances) @ posteriors[slot, rivals]
        winners[slot] = rivals[np.where(distances[:, 0] <= _NEAR, risks, np.inf).argmin()]
    return winners


def _in_sequence(words: list[Word], n_frames: int) -> list[Word]:
    """Words from different paths may overlap. Each is cut to follow the last, keeping at least a frame."""
    out, free = [], 0
    for i, word in enumerate(words):
        latest = n_frames - (len(words) - 1 - i)
        start = min(max(word.start, free), latest - 1)
        free = min(max(word.stop, start + 1), latest)
        out.append(word._replace(start=start, stop=free))
    return out


class _Aligner:
    def __init__(self, lattice: Lattice, labels: Array, scale: float) -> None:
        source, target = lattice.edges["source"].copy(), lattice.edges["target"].copy()
        scores = scale * lattice.scores
        forward = lattice.forward(scores)
        share = np.exp(forward[source] + scores - forward[target])
        self.edges, self.n_nodes = (
            _Edges(source, target, labels[lattice.edges["word"]], share),
            lattice.n_nodes,
        )

    def accumulate(self, slots: Array, n_words: int) -> tuple[Array, Array]:
        """(slots, words + 1): each word's posterior, and the edge that gave most of it."""
        votes, largest = np.zeros((2, len(slots), n_words + 1))
        best_edges = np.zeros(votes.shape, np.int32)
        costs, flow = np.zeros((2, self.n_nodes, len(slots) + 1))
        row, moves = np.empty(len(slots) + 1), np.empty(len(slots) + 1, np.int8)
        _accumulate(self.edges, slots, costs, flow, row, moves, votes, largest, best_edges)
        return votes, best_edges


@bare_kernel
def _accumulate(
    edges: _Edges,
    slots: Array,
    costs: Array,
    flow: Array,
    row: Array,
    moves: Array,
    votes: Array,
    largest: Array,
    best_edges: Array,
) -> None:
    """Align the lattice to the hypothesis `slots`, adding each word's posterior in each slot to `votes`.

    A forward pass over the edges fills costs[n, q], the expected edit distance between the paths to node n
    and the first q slots. A backward pass sends the probability, `flow`, back along the cheapest edits.
    """
    source, target, word, share = edges
    size = len(slots)
    for q in range(size):
        costs[0, q + 1] = costs[0, q] + (slots[q] >= 0)
    flow[len(flow) - 1, size] = 1.0
    for step in range(2 * len(source)):
        edge = min(step, 2 * len(source) - 1 - step)
        before, label = costs[source[edge]], word[edge]
        extra = 1 + _DELTA if label >= 0 else 0.0
        row[0] = before[0] + extra
        for q in range(size):
            filled = before[q] + (label != slots[q]) if label >= 0 else np.inf
            passed, skipped = before[q + 1] + extra, row[q] + (slots[q] >= 0)
            row[q + 1] = min(filled, passed, skipped)
            moves[q] = 0 if filled == row[q + 1] else 1 if passed == row[q + 1] else 2
        if step < len(source):
            for q in range(size + 1):
                costs[target[edge], q] += share[edge] * row[q]
            continue
        mass = 0.0
        for q in range(size - 1, -1, -1):
            mass += share[edge] * flow[target[edge], q + 1]
            if moves[q] == 0:
                votes[q, label] += mass
                if mass > largest[q, label]:
                    largest[q, label], best_edges[q, label] = mass, edge
            if moves[q] < 2:
                flow[source[edge], q + moves[q]] += mass
                mass = 0.0
        flow[source[edge], 0] += mass + share[edge] * flow[target[edge], 0]
