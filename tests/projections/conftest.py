import numpy as np
import pytest

from frontends.projections.scatter import ClassStats, whiten


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Eight classes of unequal size and covariance in six dimensions, far from the origin."""
    sizes = rng.integers(60, 200, 8)
    shared = np.eye(6) + 0.3 * rng.normal(size=(6, 6))
    parts = [
        rng.normal(size=(n, 6)) @ (np.eye(6) + 0.3 * rng.normal(size=(6, 6))) + rng.normal(size=6)
        for n in sizes
    ]
    return np.concatenate(parts) @ shared + 30, np.repeat(np.arange(8), sizes)


@pytest.fixture
def classes(blobs):
    return whiten(ClassStats.of(*blobs, np.ones(8), covariances=True))


@pytest.fixture
def planted():
    """Makes classes with exactly these means and covariances."""

    def make(means, covariances, counts=100.0):
        means = np.asarray(means, float)
        counts = np.broadcast_to(counts, len(means))
        seconds = counts[:, None, None] * (covariances + means[:, :, None] * means[:, None])
        return whiten(ClassStats(counts, counts, counts[:, None] * means, seconds.sum(axis=0), seconds))

    return make


@pytest.fixture
def angle():
    """The largest principal angle between the spans of two sets of rows."""
    from scipy.linalg import subspace_angles

    return lambda a, b: subspace_angles(np.atleast_2d(a).T, np.atleast_2d(b).T).max()
