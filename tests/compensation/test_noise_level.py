import numpy as np
import pytest

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.system.frames import Batch
from compensation.noise_level import NEIGHBOUR, NoiseLevel, contrast, moved


def test_contrast_ignores_gain_and_digital_silence(info, rng):
    frames = rng.normal(0, 0.01, (200, 6))
    frames[100:, 0] += 7
    padded = np.vstack([np.full((50, 6), -99), frames + 5])
    for utterances in ([frames], [padded, np.zeros((0, 6)), frames - 20]):
        assert contrast(Batch.of(utterances), info) == pytest.approx(7, abs=0.1)
    assert contrast(Batch.of([np.zeros((0, 6))]), info) == 0


def test_each_level_gets_the_gaussians_of_its_own_frames_and_its_neighbours(rng):
    gmm = Gmm(np.array([0, 2]), np.full(2, 0.5), np.zeros((2, 1)), np.full((2, 1), 2.0), np.ones(2))
    labels = np.repeat(np.arange(4), [30_000, 10_000, 10_000, 30_000])
    frames = rng.normal(np.array([-1.0, -1, 1, 1])[labels])[:, None]
    moments = Posteriors.of_labels(labels, 4).moments(frames)
    params = NoiseLevel(levels=2).changes(gmm, moments) | {"contrasts": np.array([10.0, 20.0])}
    low, middle, high = (moved(gmm, heard, params) for heard in (-5, 15, 99))
    # The first Gaussian has three quarters of its frames at the low level, so their mean is -0.5.
    mean = (NEIGHBOUR - 3) / (NEIGHBOUR + 3)
    assert low.means[0, 0] == pytest.approx(mean + 0.5, abs=0.02)
    assert low.variances[0, 0] == pytest.approx(2 * (2 - mean**2) / 1.75, abs=0.04)
    assert low.weights == pytest.approx(
        np.array([3 + NEIGHBOUR, 1 + 3 * NEIGHBOUR]) / (4 + 4 * NEIGHBOUR), abs=0.01
    )
    assert high.weights == pytest.approx(low.weights[::-1])
    assert middle.means == pytest.approx((low.means + high.means) / 2)
