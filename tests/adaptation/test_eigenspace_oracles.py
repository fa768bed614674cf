"""The eigenvoice family against planted speakers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.adaptation.eigen_mllr import EigenMllr, PiecewiseEigenvoice, discriminant_directions
from asr.adaptation.eigenvoice import likeliest_space
from asr.adaptation.means import MeanStats
from asr.adaptation.mllr import regress
from asr.adaptation.subspace import Equations, confidences, principal_directions, trusted

D, G, J = 4, 200, 3
RNG = np.random.default_rng(0)
GMM = Gmm.single(RNG.normal(0, 2, (G, D)), RNG.uniform(0.5, 2, (G, D)))
BASIS = RNG.normal(0, 0.5, (G, D, J)).astype(np.float32)
PLACE = np.array([1.0, -2.0, 0.5])


def heard(place, labels):
    frames = GMM.means[labels] + BASIS[labels] @ place
    return frames, MeanStats.of(GMM, frames, Posteriors.of_labels(labels, G))


def equations(place, labels):
    stats = heard(place, labels)[1]
    return Equations.of(stats, BASIS[stats.gaussians])


def frame_gain(frames, labels, shifts):
    gap = frames - GMM.means[labels]
    return ((gap**2 - (gap - shifts[labels]) ** 2) / GMM.variances[labels]).sum() / 2


def test_mled_places_a_speaker_with_most_gaussians_unseen():
    found = equations(PLACE, np.arange(5))
    assert_allclose(found.solve(0), PLACE, atol=1e-4)
    assert found.gain(PLACE) == pytest.approx(
        found.gradient @ np.linalg.solve(found.curvature, found.gradient) / 2
    )
    assert np.linalg.norm(found.solve(10)) < np.linalg.norm(PLACE)


def test_confidence_is_the_gain_under_the_other_words_and_drops_an_impostor():
    places, labels = [PLACE, PLACE, -PLACE, PLACE, PLACE], np.arange(100).reshape(5, 20)
    words = list(map(equations, places, labels))
    scores = confidences(words, lambda others: others.solve(1))
    others = (words[1] + words[2] + words[3] + words[4]).solve(1)
    assert scores[0] == pytest.approx(
        frame_gain(heard(PLACE, labels[0])[0], labels[0], BASIS @ others) / 20, 1e-4
    )
    assert scores.argmin() == 2
    assert set(trusted(words, lambda others: others.solve(1))) == set(words) - {words[2]}
    assert trusted(words[1:3], lambda others: others.solve(1)) == words[1:3]


def test_principal_directions_lose_the_discarded_singular_values():
    points, weights = RNG.normal(size=(12, 30)), RNG.uniform(1, 5, 12)
    places, basis = principal_directions(points, weights, 4)
    values = np.linalg.svd(np.sqrt(weights)[:, None] * points, compute_uv=False)
    assert weights @ ((points - places @ basis) ** 2).sum(axis=1) == pytest.approx((values[4:] ** 2).sum())
    assert_allclose(np.average(places**2, axis=0, weights=weights), 1)


def test_the_likeliest_space_is_found_from_speakers_who_each_miss_half_the_units():
    truth = BASIS[:30].transpose(2, 0, 1).astype(float)
    counts = 10.0 * (RNG.random((40, 30)) < 0.5)
    sums = counts[:, :, None] * np.tensordot(RNG.normal(size=(40, J)), truth, 1)
    start = truth + RNG.normal(0, 0.3, truth.shape)
    found = likeliest_space(counts, sums, start, 20, 1e-6)[1]
    assert subspace_angles(found.reshape(J, -1).T, truth.reshape(J, -1).T).max() < 1e-3


def test_a_complete_basis_of_transforms_gives_mllr_and_its_likelihood():
    labels, size = np.arange(G), D * (D + 1)
    frames, stats = heard(PLACE, labels)
    params = {"class": np.zeros(G, int), "basis": np.eye(size, dtype=np.float32).reshape(1, D + 1, D, size)}
    found = Equations.of(stats, EigenMllr().directions(GMM, labels, params))
    shifts = EigenMllr().shifts(GMM, found.solve(0), params)
    change = regress(stats.rows(GMM, labels >= 0), np.zeros(1))
    assert_allclose(shifts, GMM.means @ change[:, :-1].T + change[:, -1], atol=1e-4)
    assert found.gain(found.solve(0)) == pytest.approx(frame_gain(frames, labels, shifts), 1e-3)


def test_lda_rejects_a_large_direction_that_varies_within_speakers():
    chunks = RNG.normal(0, 0.1, (200, 3, 8))
    chunks[:, :, 0] += RNG.normal(0, 4, (200, 3))
    chunks[:, :, 1] += RNG.normal(0, 1, (200, 1))
    assert abs(principal_directions(chunks.mean(axis=1), np.ones(200), 1)[1]).argmax() == 0
    assert abs(discriminant_directions(chunks, 1)[1]).argmax() == 1


def two_regions(count):
    points = RNG.normal(0, 0.01, (count, 10))
    points[:, 0] = np.resize([5, -5], count)
    points[0::2, 1:3] += RNG.normal(size=(count // 2, 2))
    points[1::2, 3:5] += RNG.normal(size=(count // 2, 2))
    return points


def test_regions_beat_a_flat_space_and_one_region_equals_it():
    train, held_out = two_regions(200), two_regions(20)

    def fits(stage):
        _, basis, params = stage.span(train, np.ones(200))
        return np.array(
            [stage.locate(Equations(1, basis @ basis.T, basis @ p), params) @ basis for p in held_out]
        )

    flat = fits(EigenMllr(dims=3, weights="ml"))
    one, two = (fits(PiecewiseEigenvoice(coarse_dims=1, dims=2, regions=n, weights="ml")) for n in (1, 2))
    assert_allclose(one, flat, atol=1e-6)
    assert ((two - held_out) ** 2).sum() < 0.1 * ((flat - held_out) ** 2).sum()
