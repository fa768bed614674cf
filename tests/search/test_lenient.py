"""The search that may skip words, against a slow and obvious twin."""

import numpy as np
import pytest

from asr.acoustic.tying import Tying
from asr.search.lenient import PASSED, Chain, Penalties, match
from asr.segmentation.following import follow, word_spans

TYING = Tying.untied([f"p{i}" for i in range(20)], [2] * 20)


def least_cost(costs, words, p):
    """By relaxing every arc at every frame. A node is (word, state), or (gap, 'pause' or 'pass')."""
    states = [[2 * phone + k for phone in word for k in (0, 1)] for word in words]

    def arcs(node):
        w, at = node
        yield node, 0
        if isinstance(at, int) and at + 1 < len(states[w]):
            yield (w, at + 1), 0
            return
        here = w + isinstance(at, int)
        for gap in range(here, len(words) + 1):
            cost = (gap > here) * p.to_skip + (gap - here) * p.per_word
            yield from [((gap, "pause"), cost), ((gap, "pass"), cost + p.to_pass)]
            yield (gap, 0) if gap < len(words) else "end", cost

    best = {(0, "pause"): 0.0}
    for row in costs:
        gaps, new = {"pause": row[0], "pass": min(row[0], p.passing)}, {}
        for node, total in best.items():
            for to, cost in (arc for arc in arcs(node) if arc[0] != "end"):
                frame = gaps[to[1]] if to[1] in gaps else row[states[to[0]][to[1]]]
                new[to] = min(new.get(to, np.inf), total + cost + frame)
        best = new
    return min(total + cost for node, total in best.items() for to, cost in arcs(node) if to == "end")


@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_the_cheapest(seed):
    rng, p = np.random.default_rng(seed), Penalties(0.6, 0.0, 0.7, 0.05)
    words = [rng.integers(2, 20, rng.integers(1, 3)).tolist() for _ in range(6)]
    costs = rng.exponential(1, (25, 40)).astype(np.float32)
    owner, gain = match(costs, Chain.of(words, TYING), p)
    left_out = np.diff([-1, *word_spans(owner)[0], len(words)]) - 1
    total = (np.minimum(costs[:, 0], p.passing) - gain).sum()
    total += p.to_skip * np.count_nonzero(left_out) + p.per_word * left_out.sum()
    assert total == pytest.approx(least_cost(costs, words, p), abs=1e-3)


def test_it_finds_its_way_back_after_long_faults_of_both_kinds():
    rng = np.random.default_rng(0)
    words = rng.integers(2, 20, (6000, 4))
    said = np.r_[0:200, 5000:5300, 3000:3200, 4500:4700]  # those from 5000 on are not in the text
    states = np.repeat((2 * words[said, :, None] + [0, 1]).ravel(), 3)
    costs = rng.uniform(1, 2, (len(states), 40)).astype(np.float32)
    costs[np.arange(len(states)), states] = 0
    found = follow(
        np.array_split(costs, 30),
        Chain.of(words[:5000].tolist(), TYING),
        np.zeros(5000, bool),
        TYING,
        Penalties(),
    )
    assert np.mean(found.owner == np.repeat(np.where(said < 5000, said, PASSED), 24)) > 0.99
