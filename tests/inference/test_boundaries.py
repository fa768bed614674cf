"""Boundaries finer than the frames."""

from itertools import combinations

import numpy as np
import pytest

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.inference.boundaries import ALL_PATHS, SHORTEST, _fine_frontend, at_changes, mean_edges
from asr.search.alignment import Alignment, run_ends


def test_mean_edges_are_those_of_all_paths_written_out():
    rng = np.random.default_rng(0)
    gmm, stay = Gmm.single(rng.normal(size=(4, 3)), np.full((4, 3), 0.3)), np.array([0.5, 0.6, 0.7, 0.8])
    model, frames = AcousticModel(Tying.untied("ab", [2, 2]), gmm, stay), rng.normal(size=(11, 3))
    states, scores = np.array([2, 3, 0, 1, 2]), gmm.log_likelihoods(frames)
    edges = np.array([(0, *inner, 11) for inner in combinations(range(1, 11), 4)])
    paths = [np.repeat(states, sizes) for sizes in np.diff(edges)]
    logs = np.array([(scores[np.arange(11), pdf] + np.log(stay[pdf])).sum() for pdf in paths])
    path = Alignment(paths[0], run_ends(paths[0]), np.full(11, -1), np.array([0, 11]), ())
    expected = np.average(edges, axis=0, weights=np.exp(logs / ALL_PATHS.lm_weight))
    assert mean_edges(model, frames, path) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("rate", [4000, 8000, 11025, 16000, 48000])
@pytest.mark.parametrize("error", [-0.02, 0.017])
def test_an_edge_moves_to_where_the_sound_changes(rate, error):
    noise = np.random.default_rng(1).normal(size=rate) * 0.05
    dull = np.convolve(noise, np.hanning(7) / 2, "same")
    frontend, change = _fine_frontend(rate), 0.5033
    spectra = frontend.extract(np.where(np.arange(rate) < change * rate, noise, dull).astype(np.float32))
    times = frontend.clock[0] + frontend.clock[1] * np.arange(len(spectra))
    moved = at_changes(np.array([0, change + error, 1]), np.array([0.015]), np.ones(1), spectra, times)
    assert moved == pytest.approx([0, change, 1], abs=0.005)


@pytest.mark.parametrize("noise", [0, 1])
def test_phones_keep_their_order_and_some_length(noise):
    rng = np.random.default_rng(2)
    edges = np.cumsum([0, *rng.choice([0.02, 0.03, 0.2], 200)])
    times = np.arange(0.005, edges[-1] - 0.005, 0.0025)
    spectra = noise * rng.standard_cauchy((len(times), 13)).cumsum(axis=0)
    moved = at_changes(edges, np.full(199, 0.03), rng.choice([2 / 3, np.inf], 199), spectra, times)
    assert np.diff(moved).min() >= SHORTEST - 1e-9
    assert np.abs(moved - edges).max() <= 0.06
