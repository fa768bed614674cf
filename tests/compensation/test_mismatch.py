from dataclasses import replace

import numpy as np
import pytest

from compensation.blind import Cdcn, FeatureVts
from compensation.codebook import stored
from compensation.mismatch import Mismatch, NoiseModel
from compensation.model_space import Jud, merged
from compensation.noise_model import estimate


def flat(info, level):
    return level * info.dct.sum(axis=1)


def corrupted(mismatch, clean, channel, noise, rng):
    noise = rng.normal(noise, 0.2, clean.shape)
    return (clean + channel + mismatch.r(noise - clean - channel)).astype(np.float32)


@pytest.mark.parametrize(("phase", "power"), [(0, 1), (1, 0.5)])
def test_powers_or_amplitudes_add(rng, phase, power):
    x, n = rng.normal(0, 3, (2, 5, 4))
    assert np.allclose(
        np.exp(power * (x + Mismatch(np.eye(4), phase).r(n - x))), np.exp(power * x) + np.exp(power * n)
    )


@pytest.mark.parametrize("phase", [0, 1, 2.5])
def test_the_jacobian_is_the_derivative(info, rng, phase):
    mismatch, (x, n) = Mismatch(info.dct, phase), rng.normal(0, 3, (2, 1, 6))
    step = 1e-6 * np.eye(6)
    numeric = (2 * step + mismatch.r(n - x - step) - mismatch.r(n - x + step)).T / 2e-6
    assert np.allclose(mismatch.jacobians(n - x)[0], numeric, atol=1e-6)


def test_faint_noise_leaves_the_channel_and_overwhelming_noise_only_itself(info, codebook, rng):
    clean = replace(
        codebook, means=np.c_[codebook.means, rng.normal(size=(8, 6))], variances=rng.random((8, 12)) + 0.1
    )
    channel, variances = rng.normal(size=6), rng.random(12) + 0.1
    faint, loud = (
        Mismatch(info.dct).expand(clean, NoiseModel(channel, flat(info, level), variances)).noisy
        for level in (-50, 60)
    )
    assert np.allclose(faint.means, clean.means + np.r_[channel, np.zeros(6)])
    assert np.allclose(faint.variances, clean.variances)
    assert np.allclose(loud.means, np.r_[flat(info, 60), np.zeros(6)])
    assert np.allclose(loud.variances, variances)


def test_the_expansion_predicts_sampled_moments(info, codebook, rng):
    mismatch, noise = Mismatch(info.dct), flat(info, 12)
    noisy = mismatch.expand(codebook, NoiseModel(np.zeros(6), noise, np.full(6, 0.04))).noisy
    frames = corrupted(mismatch, rng.normal(codebook.means[3], 0.1**0.5, (20000, 6)), 0, noise, rng)
    assert np.allclose(frames.mean(axis=0), noisy.means[3], atol=0.04)
    assert np.allclose(frames.var(axis=0), noisy.variances[3], rtol=0.06)


def test_planted_noise_and_channel_are_recovered(info, codebook, draw, rng):
    mismatch, channel, noise = Mismatch(info.dct), rng.normal(0, 0.5, 6), flat(info, 10) + rng.normal(size=6)
    frames = corrupted(mismatch, draw(codebook, 2000)[0], channel, noise, rng)
    first, last = (estimate(frames, info, codebook, mismatch, n) for n in (0, 8))
    assert last.posteriors.log_likelihood > first.posteriors.log_likelihood
    assert np.allclose(last.noise_model.channel, channel, atol=0.1)
    assert np.allclose(last.noise_model.noise, noise, atol=0.1)
    assert np.allclose(last.noise_model.noise_variances, 0.04, rtol=0.3)


@pytest.mark.parametrize("stage", [Cdcn, FeatureVts])
def test_blind_stages_bring_frames_near_the_clean_ones(info, codebook, draw, rng, stage):
    clean = draw(codebook, 1000)[0]
    noisy = corrupted(Mismatch(info.dct), clean, rng.normal(0, 0.5, 6), flat(info, 10), rng)
    out = stage(phase=0, iterations=8, remove_channel=True).apply(noisy, info, stored(codebook))
    assert np.mean((out - clean) ** 2) < 0.02 * np.mean((noisy - clean) ** 2)


def test_cdcn_recovers_a_channel_where_noise_is_far_below_the_speech(info, codebook, draw, rng):
    deep = replace(codebook, means=codebook.means + np.r_[0, np.ones(7)][:, None] * flat(info, 20))
    channel = rng.normal(size=6)
    found, _ = Cdcn(iterations=5).distortion(draw(deep, 2000)[0] + channel, info, deep, Mismatch(info.dct))
    assert np.allclose(found, channel, atol=0.05)


@pytest.mark.parametrize("stage", [Cdcn(), FeatureVts()])
@pytest.mark.parametrize("frames", [np.zeros((1, 6)), np.full((50, 6), -200.0)])
def test_one_frame_or_constant_frames_stay_finite(info, codebook, stage, frames):
    assert np.isfinite(stage.apply(frames, info, stored(codebook))).all()


@pytest.mark.parametrize(("member", "level"), [(np.arange(8), 11), (np.arange(8) // 4, -50)])
def test_jud_is_vts_with_a_class_for_each_gaussian_or_with_no_noise(info, codebook, member, level):
    mismatch, noise_model = Mismatch(info.dct), NoiseModel(np.zeros(6), flat(info, level), np.full(6, 0.3))
    found = Jud().compensated(
        codebook, mismatch, noise_model, {"member": member, **stored(merged(codebook, member), "class_")}
    )
    exact = mismatch.expand(codebook, noise_model).noisy
    assert np.allclose(found.means, exact.means)
    assert np.allclose(found.variances, exact.variances)
