from dataclasses import replace

import numpy as np
import pytest

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.adaptation.fmllr import frame_stats, solve_rows
from asr.adaptation.rows import free_entries, identity
from compensation.mapping import derivatives
from compensation.matching import StochasticMatching, fixed_bias, random_bias, scale_and_bias
from compensation.ml_tables import GroupStats, updated_table


@pytest.fixture
def model(rng):
    return Gmm.single(rng.normal(0, 2, (10, 3)), rng.uniform(0.3, 2, (10, 3)))


@pytest.fixture
def aligned(model, draw):
    frames, which = draw(model, 6000)
    return frames, Posteriors.of_labels(which, 10)


def test_planted_bias_scale_and_variance_are_recovered(model, aligned, rng):
    (x, posteriors), bias, scale = aligned, np.array([1.0, -2, 0.5]), np.array([0.5, 1, 2])
    assert np.allclose(fixed_bias(model, posteriors.moments(x + bias)), bias, atol=0.05)
    assert np.allclose(
        scale_and_bias(model, posteriors.moments((x - bias) / scale)), [scale, bias], atol=0.06
    )
    blurred = posteriors.moments(rng.normal(x + bias, np.sqrt(scale)))
    assert np.allclose(random_bias(model, blurred, 200), [bias, scale], atol=0.12)


@pytest.mark.parametrize("form", ["bias", "state_bias", "scale", "model"])
def test_every_form_moves_the_means_to_the_speech(model, aligned, form):
    (x, posteriors), silent = aligned, np.arange(10) < 3
    shift = 1.0 + (form == "state_bias") * silent[:, None]
    matched = StochasticMatching(form=form).matched(
        model, posteriors.moments(x + shift[posteriors.index]), silent
    )
    assert np.allclose(matched.means, model.means + shift, atol=0.1)


def test_scale_and_bias_is_diagonal_fmllr(model, aligned):
    y, posteriors = 2 * aligned[0] + 1, aligned[1]
    matrix = solve_rows(frame_stats(model, y, posteriors), identity(3), free_entries(3, "diagonal"))
    assert np.allclose(
        scale_and_bias(model, posteriors.moments(y)), [np.diag(matrix), matrix[:, -1]], atol=1e-4
    )


def test_with_one_gaussian_the_bias_is_the_mean(rng):
    y, gmm = rng.normal(size=(50, 3)).astype(np.float32), Gmm.single(np.ones((1, 3)), np.ones((1, 3)))
    assert np.allclose(
        fixed_bias(gmm, Posteriors.of_labels(np.zeros(50, int), 1).moments(y)), y.mean(axis=0) - 1, atol=1e-6
    )


def dense(shares):
    frame, index = np.nonzero(shares)
    return Posteriors(frame, index, shares[frame, index], shares.shape[1])


def solved(model, y, posteriors, shares, starts, affine=False):
    stats = GroupStats.of(
        dense(shares), np.array(starts), y if affine else y[:, :0], *derivatives(model, y, posteriors)
    )
    return updated_table(stats, np.array(starts), model, 1e-7, 0.0)


@pytest.mark.parametrize("affine", [False, True])
def test_the_mapping_is_a_stationary_point_of_q(model, aligned, rng, affine):
    (x, posteriors), shares = aligned, rng.dirichlet(np.full(4, 0.3), 6000)
    y = (x @ (np.eye(3) + rng.normal(0, 0.2, (3, 3))) + shares @ rng.normal(size=(4, 3))).astype(np.float32)
    table = solved(model, y, posteriors, shares, [0, 4], affine)
    best = np.vstack([table[0, :3], table[:, 3]]) if affine else np.vstack([np.zeros((3, 3)), table])

    def q(weights):
        residuals = y + np.c_[y, shares] @ weights - model.means[posteriors.index]
        return np.linalg.slogdet(np.eye(3) + weights[:3])[1] - 0.5 * np.mean(
            np.sum(residuals**2 / model.variances[posteriors.index], axis=1)
        )

    for step in 1e-5 * np.eye(21).reshape(21, 7, 3)[0 if affine else 9 :]:
        assert abs(q(best + step) - q(best - step)) / 2e-5 < 1e-3


def test_hard_regions_give_each_its_own_negated_fixed_bias(model, aligned, rng):
    (y, posteriors), region = aligned, rng.integers(0, 5, 6000)
    y = y + region[:, None].astype(np.float32)
    expected = [-fixed_bias(model, replace(posteriors, weight=region == k).moments(y)) for k in range(5)]
    assert np.allclose(solved(model, y, posteriors, np.eye(5)[region], [0, 2, 5]), expected, atol=1e-4)


def test_an_affine_mapping_of_one_region_is_fmllr(model, aligned, rng):
    y, posteriors = (aligned[0] @ (np.eye(3) + rng.normal(0, 0.2, (3, 3))) + 1).astype(np.float32), aligned[1]
    matrix = solve_rows(frame_stats(model, y, posteriors), identity(3), free_entries(3, "full"))
    assert np.allclose(
        solved(model, y, posteriors, np.ones((6000, 1)), [0, 1], True)[0].T, matrix - identity(3), atol=1e-3
    )
