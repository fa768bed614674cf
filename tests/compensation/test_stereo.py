import zipfile

import numpy as np
import pytest

from asr.acoustic.stats import Posteriors
from asr.runtime.archive import read_archive
from asr.system.affine import stack_frames
from asr.system.codec import CODEC
from asr.system.frames import Batch
from compensation.codebook import soft_labels, train_codebook
from compensation.piecewise import Regression
from compensation.pof import Pof
from compensation.quiet import quietest
from compensation.sdcn import BINS, Fcdcn, Sdcn, frame_snr
from compensation.splice import Splice
from compensation.stereo import twin_frames
from compensation.subtraction import SpectralSubtraction

PLAIN = {"noise_aware": False, "smoothing": 0}


@pytest.fixture
def utterances(codebook, draw):
    return [draw(codebook, 400)[0] for _ in range(10)]


def test_a_codebook_finds_planted_clusters(codebook, draw):
    frames = draw(codebook, 8000)[0]
    found = train_codebook(frames, 16)
    assert [len(train_codebook(frames, size).weights) for size in (2, 5)] == [2, 5]
    assert soft_labels(found, frames).log_likelihood > soft_labels(codebook, frames).log_likelihood - 80


def test_little_data_gives_a_small_codebook(codebook, draw):
    assert len(train_codebook(draw(codebook, 350)[0], 256).weights) <= 3
    assert len(train_codebook(np.zeros((1, 6), np.float32), 256).weights) == 1


@pytest.mark.parametrize(
    "stage", [Splice(), Splice(hard=True), Sdcn(), Fcdcn(), Pof(), Pof(quantise="clean")]
)
def test_a_constant_shift_is_undone(fit_pairs, utterances, stage):
    _, out = fit_pairs(stage, [x + np.arange(6) for x in utterances], utterances)
    assert np.abs(out - np.concatenate(utterances)).max() < 0.01


def test_splice_leaves_no_mean_residual(fit_pairs, utterances, rng):
    noisy = [np.tanh(x / 20) * 10 + rng.normal(size=x.shape) for x in utterances]
    _, out = fit_pairs(Splice(codewords=8, environments=1, **PLAIN), noisy, utterances)
    residual = np.concatenate(utterances) - out
    assert np.abs(residual.mean(axis=0)).max() < 0.01
    assert residual.var() < 0.1 * (np.concatenate(utterances) - np.concatenate(noisy)).var()


def test_environments_part_shifts_that_one_codebook_confuses(fit_pairs, rng):
    clean = [rng.normal(0, [0.1, 1, 1, 1, 1, 1], (1000, 6)) for _ in range(20)]
    noisy = [x + (i % 2) * np.r_[0, np.ones(5)] for i, x in enumerate(clean)]
    one, two = (
        fit_pairs(Splice(codewords=2, environments=n, **PLAIN), noisy, clean)[1] - np.concatenate(clean)
        for n in (1, 2)
    )
    assert two.std() < 0.05 * one.std()


def test_frame_snr_is_in_decibels(info):
    bands = np.log(np.r_[np.linspace(1, 1.001, 5), np.full(5, 100.0)])[:, None] * np.ones(8)
    assert frame_snr(Batch.of([bands @ info.dct.T]), info)[-1] == pytest.approx(20, abs=0.01)


def test_sdcn_recovers_an_offset_for_each_bin_and_is_fcdcn_with_one_codeword(fit_pairs, info, rng):
    noisy = [rng.normal(0, [4, 1, 1, 1, 1, 1], (2000, 6)).astype(np.float32) for _ in range(3)]
    offsets = rng.normal(size=(BINS, 6))
    clean = [
        y + offsets[np.clip(frame_snr(Batch.of([y]), info), 0, BINS - 1).round().astype(int)] for y in noisy
    ]
    for stage in (Sdcn(environments=1), Fcdcn(environments=1, codewords=1)):
        assert np.abs(fit_pairs(stage, noisy, clean)[1] - np.concatenate(clean)).max() < 1e-3


def test_fcdcn_recovers_offsets_that_depend_on_the_codeword(fit_pairs, codebook, draw, rng):
    offsets = rng.normal(0, 0.4, (8, 6))
    clean, which = zip(*(draw(codebook, 1000) for _ in range(8)), strict=True)
    noisy = [x - offsets[k] for x, k in zip(clean, which, strict=True)]
    plain, coded = (
        fit_pairs(s, noisy, clean)[1] - np.concatenate(clean)
        for s in (Sdcn(environments=1), Fcdcn(environments=1))
    )
    assert coded.std() < 0.4 * plain.std()


def test_pof_with_one_region_recovers_a_planted_filter(fit_pairs, rng):
    noisy, taps = [rng.normal(size=(500, 6)) for _ in range(4)], rng.normal(size=(18, 6))
    clean = [stack_frames(Batch.of([y]), 1) @ taps + 2 for y in noisy]
    params, _ = fit_pairs(Pof(codewords=1, context=1, noise_aware=False, ridge=0), noisy, clean)
    assert np.allclose(params["table"][0], np.vstack([taps - np.eye(18, 6, -6), np.full(6, 2)]), atol=1e-3)


def test_pof_with_its_taps_held_is_splice(rng):
    posteriors = Posteriors(
        np.arange(400) // 2, rng.integers(0, 2, 400) * 2 + np.arange(400) % 2, rng.random(400), 4
    )
    regressors, gaps = np.c_[rng.normal(size=(200, 3)), np.ones(200)], rng.normal(size=(200, 2))
    table, moments = Regression.of(posteriors, regressors, gaps).solve(1e12), posteriors.moments(gaps)
    assert np.allclose(table[:, -1], moments.sums / moments.counts[:, None], atol=1e-5)


def test_twins_of_unequal_length_stay_in_step():
    noisy = Batch.of([np.zeros((3, 1)), np.full((1, 1), 9), np.zeros((1, 1))])
    clean = Batch.of([np.array([[1], [2]]), np.zeros((0, 1)), np.array([[3], [4]])])
    assert twin_frames(noisy, clean).ravel().tolist() == [1, 2, 2, 9, 3]


def test_spectral_subtraction_removes_known_noise(rng):
    clean, noise = rng.random((50, 9)) + 0.5, rng.random(9)
    assert np.array_equal(SpectralSubtraction(floor=0.01).subtract(clean, np.zeros(9)), clean)
    assert np.allclose(SpectralSubtraction(factor=1, floor=0.01).subtract(clean + noise, noise), clean)
    assert np.allclose(SpectralSubtraction(floor=0.1).apply(np.tile(noise, (20, 1))), 0.1 * noise)


def test_the_mask_makes_pauses_alike_in_clean_and_noisy_speech(rng):
    clean = rng.exponential(np.repeat([1e-4, 100, 1e-4], 100)[:, None], (300, 40))
    noisy = clean + rng.exponential(1, clean.shape)

    def pause_gap(stage):
        return abs(10 * np.log10(stage.apply(noisy)[:90].mean() / stage.apply(clean)[:90].mean()))

    assert pause_gap(SpectralSubtraction()) < 1 < 30 < pause_gap(SpectralSubtraction(floor=0.01))
    assert SpectralSubtraction().apply(noisy)[110:190].mean() == pytest.approx(100, rel=0.05)
    assert not SpectralSubtraction().apply(np.zeros((1, 40), np.float32)).any()


def test_splice_smooths_its_corrections_and_is_plain_in_an_older_model(fit_pairs, utterances, info, tmp_path):
    noisy = [np.tanh(x / 20) * 10 for x in utterances]
    (params, plain), (_, smooth) = (
        fit_pairs(Splice(codewords=8, noise_aware=False, smoothing=n), noisy, utterances) for n in (0, 1)
    )
    plain_steps, smooth_steps = (out[:400] - noisy[0] for out in (plain, smooth))
    expected = (plain_steps[:-2] + 2 * plain_steps[1:-1] + plain_steps[2:]) / 4
    assert np.allclose(smooth_steps[1:-1], expected, atol=1e-3)
    with zipfile.ZipFile(older := tmp_path / "older.zip", "w") as file:
        file.writestr("contents.json", '{"value": {"stage": ["frontend", "splice", {"codewords": 8}]}}')
    assert np.array_equal(
        read_archive(older, CODEC).apply_speaker(Batch.of(noisy), info, params).frames, plain
    )


def test_noise_aware_regions_find_a_correction_that_follows_the_snr(fit_pairs, rng):
    levels = np.repeat(rng.integers(0, 2, (40, 10)), 30, axis=1)[:, :, None] * np.eye(6)[0]
    clean = list(
        6 * levels + rng.normal(0, 0.1, levels.shape) + rng.uniform(0, 20, (40, 1, 1)) * np.eye(6)[0]
    )
    noisy = [x + 3 * (1 - level) * np.eye(6)[0] for x, level in zip(clean, levels, strict=True)]
    plain, aware = (
        fit_pairs(Splice(codewords=16, environments=1, noise_aware=on, smoothing=0), noisy, clean)[1]
        for on in (False, True)
    )
    assert (aware - np.concatenate(clean)).std() < 0.5 * (plain - np.concatenate(clean)).std()


def test_digital_silence_is_not_taken_for_the_noise():
    assert quietest(np.r_[np.zeros(30), np.arange(1, 21)]).tolist() == [30, 31]
