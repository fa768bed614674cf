"""The pitch stage against Kaldi's, planted contours and slow twins."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from asr.system.source import Signal
from frontends import pitch_tracker
from frontends.cepstra import Mfcc
from frontends.pitch import Pitch, pitch_features
from frontends.pitch_tracker import Track


def contour(t):
    return 150 * 2 ** (0.5 * np.sin(4 * t))


def syllables(rate=16000, seconds=2.0, harmonics=range(1, 12)):
    """A buzz that follows `contour`, with pauses, in faint noise, on the grid of 16-bit samples."""
    t = np.arange(int(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(contour(t)) / rate
    buzz = sum(np.sin(k * phase) / k for k in harmonics) * (np.sin(9 * t) + 0.5).clip(0)
    signal = 0.1 * buzz + np.random.default_rng(0).normal(0, 0.002, len(t))
    return (np.round(signal * 32768) / 32768).astype(np.float32)


def features(samples, rate=16000, **options):
    return Pitch(**options).extract(Signal(rate, lambda: samples), {}, (), 1.0)


@pytest.fixture
def kaldis():
    """Kaldi's NCCF, pitch and three features for `syllables()`."""
    return np.loadtxt(Path(__file__).with_name("kaldi_pitch.txt"))


def test_the_track_is_kaldis(kaldis):
    found, voiced = Pitch().track(syllables(), 16000), kaldis[:, 0] > 0.9
    assert voiced.sum() > 100
    assert_allclose(found.hz[voiced], kaldis[voiced, 1], rtol=0.006)  # one step between candidates
    assert_allclose(found.hz, kaldis[:, 1], rtol=0.03)  # in pauses, many paths tie but for rounding
    assert_allclose(found.nccf[voiced], kaldis[voiced, 0], atol=0.005)


def test_the_features_of_kaldis_track_are_kaldis(kaldis):
    assert_allclose(pitch_features(Track(kaldis[:, 1], kaldis[:, 0]), 75), kaldis[:, 2:], atol=2e-3)
    assert_allclose(features(syllables()), kaldis[:, 2:], atol=0.05)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100])
@pytest.mark.parametrize("harmonics", [range(1, 12), range(2, 12)], ids=["whole", "no fundamental"])
def test_a_planted_contour_is_found_on_mfccs_frames(rate, harmonics):
    samples = syllables(rate, harmonics=harmonics)
    found = Pitch().track(samples, rate)
    assert len(found.hz) == len(Mfcc().analyse(samples, rate).power)
    t = Pitch().first_centre(rate) + np.arange(len(found.hz)) * Pitch().describe(rate).hop_seconds
    loud, pauses = np.sin(9 * t) > 0, np.sin(9 * t) < -0.8
    assert_allclose(found.hz[loud], contour(t[loud]), rtol=0.03)
    assert found.nccf[loud].mean() > 0.9 and found.nccf[pauses].mean() < 0.3


def test_the_level_does_not_matter():
    assert_allclose(features(syllables() / 1024), features(syllables()), atol=1e-4)


def test_the_search_finds_the_best_path():
    gains = np.random.default_rng(0).normal(size=(30, 40)).astype(np.float32)
    path = np.empty(30, np.int64)
    pitch_tracker._best_path(gains, 0.02, np.zeros((2, 40)), np.empty((30, 40), np.int16), path)
    best, steps = np.zeros(40), 0.02 * np.subtract.outer(np.arange(40), np.arange(40)) ** 2
    for row in gains:
        best = (best - steps).max(axis=1) + row
    assert gains[np.arange(30), path].sum() - 0.02 * (np.diff(path) ** 2).sum() == pytest.approx(best.max())


def test_long_audio_is_searched_in_pieces_that_join_up(monkeypatch):
    samples = syllables(seconds=12)
    whole = Pitch().track(samples, 16000)
    monkeypatch.setattr(pitch_tracker, "_PIECE", 250)
    assert_allclose(Pitch().track(samples, 16000).hz, whole.hz, rtol=0.011)


def test_awkward_audio_gives_finite_frames():
    loud = np.sign(syllables())
    for samples in (loud[:0], loud[:399], loud[:400], loud, 0 * loud, 0 * loud + 1, 1e-20 * loud):
        frames = features(samples)
        assert frames.shape == (max(0, 1 + (len(samples) - 400) // 160), 3) and frames.dtype == np.float32
        assert (abs(frames) < 30).all()


def test_digital_silence_gives_identical_frames():
    frames = features(np.concatenate([syllables(), np.zeros(16000, "f4"), syllables()]))
    assert not frames[201:295].any()


def test_an_empty_range_is_refused():
    with pytest.raises(ValidationError, match="below max_hz"):
        Pitch(min_hz=400)
