import numpy as np
import pytest

from asr.segmentation.bic import _cost, _gain, cluster_scatters, scatter, segment

D = 13


def delta_bic(one, other, penalty):
    return _gain(one + other, _cost(one) + _cost(other), penalty)


def cluster(segments):
    return cluster_scatters(np.array([scatter(cepstra) for cepstra in segments]))


def turns(speakers, frames):
    rng = np.random.default_rng(0)
    means, mixes = rng.normal(size=(8, D)), np.eye(D) + 0.2 * rng.normal(size=(8, D, D))
    return [(rng.normal(size=(frames, D)) @ mixes[s] + means[s] + 50).astype(np.float32) for s in speakers]


def test_delta_bic_follows_its_formula_and_ignores_an_affine_map():
    one, other = turns([0, 1], 200)
    both = np.vstack([one, other])
    costs = [len(x) * np.linalg.slogdet(np.cov(x.T, bias=True))[1] / 2 for x in (both, one, other)]
    expected = costs[0] - costs[1] - costs[2] - 2 * (D + D * (D + 1) / 2) * np.log(400) / 2
    mix = np.random.default_rng(1).normal(size=(D, D))
    assert delta_bic(scatter(one), scatter(other), 2) == pytest.approx(expected)
    assert delta_bic(scatter(one @ mix + 3), scatter(other @ mix + 3), 2) == pytest.approx(expected)


def test_changes_are_found_within_ten_frames_and_a_steady_voice_has_none():
    bounds = segment(np.vstack(turns([0, 1, 2, 0], 437)))
    assert abs(bounds - 437 * np.arange(5)).max() <= 10
    assert segment(turns([0], 4000)[0]).tolist() == [0, 4000]


def test_clustering_finds_the_speakers_across_blocks():
    speakers = np.concatenate([np.arange(5), np.random.default_rng(2).integers(5, size=300)])
    assert cluster(turns(speakers, 200)).tolist() == speakers.tolist()


def test_empty_and_constant_input():
    assert segment(np.zeros((0, D))).tolist() == [0, 0]
    assert segment(np.full((900, D), 50.0)).tolist() == [0, 900]
    assert cluster([]).tolist() == []
    assert cluster([np.zeros((0, D)), np.ones((1, D)), np.ones((3, D))]).tolist() == [0, 0, 0]
