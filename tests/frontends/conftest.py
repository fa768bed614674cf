import numpy as np
import pytest


@pytest.fixture
def voiced():
    """Makes 0.6 s of a gliding buzz in noise, on the grid of 16-bit samples."""

    def make(rate=16000, seed=0):
        t = np.arange(int(0.6 * rate)) / rate
        buzz = sum(np.sin(2 * np.pi * k * (120 * t + 40 * t**2)) / k for k in range(1, 20))
        signal = 0.1 * buzz * np.sin(9 * t) + np.random.default_rng(seed).normal(0.01, 0.003, len(t))
        return (np.round(signal * 32768) / 32768).astype(np.float32)

    return make


@pytest.fixture
def extract():
    def run(stage, samples, rate=16000, warp=1.0):
        return stage.finish(stage.analyse(samples, rate), rate, stage.prepare(rate), warp)

    return run
