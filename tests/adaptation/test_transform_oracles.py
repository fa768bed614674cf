"""fMLLR, its LU form, MLLR and MAP against planted answers and slow formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments, Posteriors
from asr.adaptation.fmllr import Fmllr, frame_stats, model_prior, solve_rows
from asr.adaptation.lu import solve_lu, triangular_factor
from asr.adaptation.map import Map
from asr.adaptation.means import MeanStats, transform_shifts
from asr.adaptation.mllr import Maplr, Mllr, regress
from asr.adaptation.rows import RowStats, free_entries, identity, squared
from asr.system.speaker_state import SpeakerState

D, G = 6, 60
RNG = np.random.default_rng(0)
GMM = Gmm.single(RNG.normal(0, 2, (G, D)), RNG.uniform(0.5, 2, (G, D)))
PRIOR = model_prior(GMM, np.full(G, 1 / G))
PLANTED, OTHER = identity(D) + 0.15 * RNG.normal(size=(2, D, D + 1))
FULL = free_entries(D, "full")


def distorted(count=3000):
    rng = np.random.default_rng(1)
    labels = rng.integers(G, size=count)
    clean = rng.normal(GMM.means[labels], np.sqrt(GMM.variances[labels]))
    return (clean - PLANTED[:, -1]) @ np.linalg.inv(PLANTED[:, :-1]).T, labels


def stats_of(frames, labels):
    return frame_stats(GMM, frames, Posteriors.of_labels(labels, G))


def applied(matrix, frames):
    return frames @ matrix[:, :-1].T + matrix[:, -1]


def objective(stats, matrix):
    return (
        stats.count * np.linalg.slogdet(matrix[:, :-1])[1]
        + np.vdot(matrix, stats.linear + stats.gradient(matrix)) / 2
    )


def test_the_objective_is_the_likelihood_with_its_jacobian():
    frames, labels = distorted(700)

    def likelihood(matrix):
        scores = GMM.log_likelihoods(applied(matrix, frames))[np.arange(700), labels]
        return scores.sum(dtype=float) + 700 * np.linalg.slogdet(matrix[:, :-1])[1]

    stats = stats_of(frames, labels)
    expected = likelihood(PLANTED) - likelihood(OTHER)
    assert objective(stats, PLANTED) - objective(stats, OTHER) == pytest.approx(expected, rel=1e-4)


def test_fmllr_recovers_a_planted_transform_at_zero_gradient():
    stats = stats_of(*distorted())
    found = solve_rows(stats, identity(D), FULL, 100)
    assert_allclose(found, PLANTED, atol=0.06)
    jacobian = np.column_stack([np.linalg.inv(found[:, :-1]).T, np.zeros(D)])
    assert_allclose(jacobian + stats.gradient(found) / stats.count, 0, atol=1e-8)


def test_lu_never_falls_and_reaches_fmllr():
    stats = stats_of(*distorted())
    values = [objective(stats, solve_lu(stats, identity(D), n)) / stats.count for n in range(25)]
    assert np.diff(values).min() > -1e-12
    assert values[-1] == pytest.approx(
        objective(stats, solve_rows(stats, identity(D), FULL, 100)) / stats.count
    )
    assert not np.tril(triangular_factor(stats, upper=True), -1).any()


def test_the_prior_alone_gives_the_identity():
    assert_allclose(solve_rows(PRIOR, PLANTED, FULL, 200), identity(D), atol=1e-4)
    assert_allclose(solve_lu(PRIOR, identity(D), 4), identity(D), atol=1e-4)


def refined(stats, matrix=None, **options):
    known = SpeakerState(transforms={} if matrix is None else {"fmllr": matrix})
    return Fmllr(**options).refined(known, "fmllr", stats, PRIOR).transforms.get("fmllr")


def test_the_size_of_a_feature_transform_follows_the_speech():
    none, little, much = (
        refined(stats_of(*distorted(n)), min_frames=50, full_frames=150) for n in (20, 100, 400)
    )
    assert none is None
    assert np.count_nonzero(little) == 2 * D
    assert much.all()


def test_the_prior_grows_as_speech_gets_short():
    def change(frames, **options):
        return np.linalg.norm(refined(stats_of(*distorted(frames)), **options) - identity(D))

    assert change(300) < change(300, ample_frames=0) / 2
    assert change(3000) == change(3000, ample_frames=0)


def test_a_second_transform_replaces_the_first_and_counts_the_prior_once():
    frames, labels = distorted(400)
    matrix = refined(stats_of(frames, labels))
    assert_allclose(refined(stats_of(applied(matrix, frames), labels), matrix), matrix, atol=2e-3)


def test_statistics_pass_through_a_transform():
    inputs, weights = RNG.normal(size=(2, 300, D))
    direct = RowStats.of(1, applied(PLANTED, inputs), weights, weights)
    moved = RowStats.of(1, inputs, weights, weights).through(squared(PLANTED))
    assert_allclose(moved.quadratic, direct.quadratic, atol=1e-3)


def exact(shifts, frames=100.0):
    precisions = frames / GMM.variances
    return MeanStats(np.arange(G), np.full(G, frames), precisions, precisions * shifts)


TREE = {"leaf": 2 + np.arange(G) % 2, "parent": np.array([-1, -1, 1, 1]), "prior": PRIOR.quadratic}
TWO = transform_shifts(GMM.means, TREE["leaf"] - 2, np.array([PLANTED, OTHER]) - identity(D))


def test_mllr_recovers_a_transform_at_each_leaf_and_merges_them_at_the_root():
    assert_allclose(Mllr(prior_frames=1e-6, class_frames=700).shifts(GMM, exact(TWO), TREE), TWO, atol=1e-4)
    merged = Mllr(prior_frames=1e-6, class_frames=4000).shifts(GMM, exact(TWO), TREE)
    root = regress(exact(TWO).rows(GMM, np.ones(G, bool)), 0 * PRIOR.quadratic)
    assert_allclose(merged, applied(root, GMM.means), atol=1e-4)
    assert abs(merged - TWO).max() > 0.1


def test_maplr_runs_from_mllr_to_no_change():
    assert_allclose(Maplr(prior_frames=1e-6).shifts(GMM, exact(TWO), TREE), TWO, atol=1e-4)
    assert_allclose(Maplr(prior_frames=1e12).shifts(GMM, exact(TWO), TREE), 0, atol=1e-6)
    assert_allclose(regress(PRIOR * 0, PRIOR.quadratic, PLANTED), PLANTED)


def test_map_runs_from_the_prior_to_the_data():
    gmm = replace(GMM, offsets=np.array([0, G]), weights=np.full(G, 1 / G))
    counts, means = np.arange(10.0, 10 + G), GMM.means + 1
    moments = Moments(counts, counts[:, None] * means, counts[:, None] * (means**2 + 3))
    learnt = Map(prior_frames=1e-9, variances=True, weights=True).update(gmm, moments)
    assert_allclose(learnt.means, means, atol=1e-8)
    assert_allclose(learnt.variances, 3)
    assert_allclose(learnt.weights, counts / counts.sum())
    assert_allclose(Map(prior_frames=10).update(gmm, moments).means[0], GMM.means[0] + 0.5)
