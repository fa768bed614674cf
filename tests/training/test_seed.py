"""The seed model's forward-backward, against a sum over every path."""

from itertools import product

import numpy as np

from asr.training.seed import PAUSE, PAUSE_STAY, _posteriors


def test_posteriors_are_those_of_all_paths():
    states, stay = np.array([0, 1, 2, 0, 1, 0], np.uint32), 0.6
    likelihoods, expected = np.random.default_rng(0).uniform(0.1, 1, (6, 3)), np.zeros((6, 3))
    word, last = (stay, 1 - stay, 0), (stay, (1 - stay) * PAUSE, (1 - stay) * (1 - PAUSE))
    moves = np.array([pause := (PAUSE_STAY, 1 - PAUSE_STAY, 0), word, last, pause, last, pause])
    for steps in product(range(3), repeat=6):
        if (path := np.cumsum(steps))[-1] < len(states):
            at = np.arange(6), states[path]
            expected[at] += moves[np.append(0, path[:-1]), steps].prod() * likelihoods[at].prod()
    assert np.allclose(_posteriors(likelihoods, states, stay), expected / expected[0].sum())
