"""Scoring, statistics and updates against numpy and scipy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from asr.acoustic.estimate import VARIANCE_FLOOR, reestimate, split
from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.arrays import offsets_of


def random_gmm(rng, sizes=(1, 2, 5, 18), dim=7):
    weights = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    shape = len(weights), dim
    return Gmm(offsets_of(sizes), weights, rng.normal(size=shape), rng.uniform(0.3, 3, shape), 500 * weights)


def joint(gmm, frames):
    """For each pdf, (T, its Gaussians) log weight plus log density."""
    terms = (frames[:, None] - gmm.means) ** 2 / gmm.variances + np.log(2 * np.pi * gmm.variances)
    return np.split(np.log(gmm.weights) - 0.5 * terms.sum(axis=2), gmm.offsets[1:-1], axis=1)


@pytest.mark.parametrize(("n_frames", "dim", "spread"), [(0, 3, 1), (1, 1, 1), (16, 39, 1), (53, 7, 300)])
def test_log_likelihoods_equal_the_formula(n_frames, dim, spread):
    rng = np.random.default_rng(dim)
    gmm, frames = random_gmm(rng, dim=dim), rng.normal(0, spread, (n_frames, dim))
    expected = np.column_stack([logsumexp(scores, axis=1) for scores in joint(gmm, frames)])
    assert_allclose(gmm.log_likelihoods(frames), expected, rtol=1e-5, atol=1e-4)


def test_posteriors_and_moments_equal_dense_sums():
    rng = np.random.default_rng(0)
    gmm, frames, other = random_gmm(rng), rng.normal(size=(70, 7)), rng.normal(size=(70, 3))
    of_pdfs = Posteriors(rng.integers(70, size=200), rng.choice([0, 2, 3], 200), rng.normal(size=200), 4)
    dense, scores = np.zeros((70, 4)), joint(gmm, frames)
    np.add.at(dense, (of_pdfs.frame, of_pdfs.index), of_pdfs.weight)
    shares = np.hstack([dense[:, [p]] * softmax(scores[p], axis=1) for p in range(4)])
    posteriors = of_pdfs.of_gaussians(gmm, frames)
    assert_allclose(posteriors.expect(np.eye(26), 70), shares, atol=2e-3)
    moments = posteriors.moments(other)
    assert_allclose(moments.counts, shares.sum(axis=0), atol=3e-3)
    assert_allclose(moments.sums, shares.T @ other, atol=3e-3)
    assert_allclose(moments.squares, shares.T @ other**2, atol=5e-3)
    total = sum(dense[:, p] @ logsumexp(scores[p], axis=1) for p in range(4))
    assert moments.log_likelihood == pytest.approx(total, abs=1e-3)


@pytest.mark.parametrize(("frame", "index"), [(5, 0), (-1, 0), (0, 4), (0, -1)])
def test_posteriors_out_of_range_are_refused(frame, index):
    with pytest.raises(ValueError, match="does not exist"):
        Posteriors([frame], [index], [1], 4).moments(np.zeros((5, 2)))


def em_step(gmm, frames, labels, **options):
    moments = Posteriors.of_labels(labels, gmm.n_pdfs).of_gaussians(gmm, frames).moments(frames)
    return reestimate(gmm, moments, **options), moments.log_likelihood


def test_splitting_and_em_recover_a_planted_mixture():
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(-3, 1, (3000, 1)), rng.normal(2, 0.5, (1000, 1))])
    labels, totals = np.zeros(4000, int), []
    gmm = split(em_step(Gmm.single(np.zeros((1, 1)), np.ones((1, 1))), frames, labels)[0], 2)
    for _ in range(60):
        gmm, total = em_step(gmm, frames, labels)
        totals.append(total)
    order = gmm.means[:, 0].argsort()
    found = np.column_stack([gmm.weights, gmm.means, gmm.variances])[order]
    assert_allclose(found, [[0.75, -3, 1], [0.25, 2, 0.25]], atol=0.06)
    assert np.diff(totals).min() > -0.02


@pytest.mark.parametrize("smoothing", [0.0, 10.0])
def test_an_unvisited_state_keeps_its_parameters(smoothing):
    rng = np.random.default_rng(0)
    gmm = random_gmm(rng, (3, 2))
    new, _ = em_step(gmm, rng.normal(size=(300, 7)), np.ones(300, int), smoothing=smoothing, prune=True)
    for name in ("weights", "means", "variances"):
        assert_allclose(getattr(new, name)[:3], getattr(gmm, name)[:3], rtol=1e-12)
        assert not np.allclose(getattr(new, name)[3:], getattr(gmm, name)[3:])


def test_constant_frames_get_the_variance_floor():
    frames = np.repeat([[0.0, 5.0], [2.0, 5.0]], 50, axis=0)
    new, _ = em_step(Gmm.single(np.zeros((2, 2)), np.ones((2, 2))), frames, np.repeat([0, 1], 50))
    assert_allclose(new.variances[:, 0], VARIANCE_FLOOR)
    assert np.isfinite(new.log_likelihoods(frames)).all()


def test_pruning_drops_a_gaussian_that_has_no_frames():
    gmm = Gmm(np.array([0, 2]), np.full(2, 0.5), np.array([[0.0], [99.0]]), np.ones((2, 1)), np.ones(2))
    new, _ = em_step(gmm, np.random.default_rng(0).normal(size=(50, 1)), np.zeros(50, int), prune=True)
    assert (new.offsets.tolist(), new.weights.tolist()) == ([0, 1], [1.0])


def test_splitting_keeps_each_mixtures_weight_and_mean():
    gmm = random_gmm(np.random.default_rng(0), (1, 2, 3))
    grown = split(gmm, 12)
    assert 6 < len(grown.weights) <= 12
    for values in (lambda g: g.weights, lambda g: g.weights[:, None] * g.means):
        assert_allclose(*(np.add.reduceat(values(g), g.offsets[:-1]) for g in (grown, gmm)), atol=1e-12)
    assert_array_equal(split(gmm, 3).offsets, gmm.offsets)
