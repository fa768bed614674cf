"""What every audio stage promises."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from asr.errors import AsrError
from frontends.cepstra import Fbank, Mfcc
from frontends.gammatone import Gammatone
from frontends.librosa_features import Librosa
from frontends.plp import Plp
from frontends.pncc import Pncc

STAGES = [Mfcc(), Mfcc(use_energy=True, centre=True), Fbank(decibels=True), Plp(), Plp(use_energy=True)]
STAGES += [Gammatone(), Gammatone(compression=0.1), Pncc(), Pncc(noise_floor=0)]
STAGES += [Librosa(feature=feature) for feature in ("mfcc", "log_mel", "pcen", "pcen_cepstra")]


@pytest.mark.parametrize("stage", STAGES)
def test_awkward_audio_gives_finite_frames_as_described(voiced, extract, stage):
    clipped = np.sign(voiced())
    for samples in (clipped[:0], clipped[:399], clipped, np.zeros(2000, "f4"), np.ones(2000, "f4")):
        frames = extract(stage, samples)
        assert frames.dtype == np.float32 and frames.shape[1] == stage.describe(16000).dim
        assert np.isfinite(frames).all() and (len(frames) > 0) == (len(samples) >= 400)


@pytest.mark.parametrize("stage", STAGES)
def test_warping_changes_frames_and_spares_the_spectrum(voiced, stage):
    spectrum = stage.analyse(voiced(), 16000)
    plain, warped, again = (stage.finish(spectrum, 16000, {}, warp) for warp in (1, 0.9, 1))
    assert_array_equal(plain, again)
    assert not np.allclose(plain, warped, atol=0.01)


@pytest.mark.parametrize("stage", [Mfcc(), Mfcc(use_energy=True), Plp()])
def test_digital_silence_lies_within_the_spread_of_dither(extract, stage):
    dither = extract(stage, np.random.default_rng(0).normal(0, 1 / 32768, 16000).astype("f4"))
    silence = extract(stage, np.zeros(400, "f4"))[0]
    assert (abs(silence - dither.mean(axis=0)) < 3 * dither.std(axis=0)).all()


@pytest.mark.parametrize("ratio", [0.85, 1.15])
def test_the_warp_undoes_a_scaled_frequency_axis(extract, ratio):
    def tones(scale):
        return 0.1 * np.sin(2 * np.pi * scale * np.outer(np.arange(800) / 16000, [700, 1500, 3000])).sum(1)

    warps = np.arange(0.8, 1.25, 0.01)
    target = np.exp(extract(Fbank(preemphasis=0), tones(1)))
    errors = [abs(np.exp(extract(Fbank(preemphasis=0), tones(ratio), warp=w)) - target).sum() for w in warps]
    assert warps[np.argmin(errors)] == pytest.approx(1 / ratio, abs=0.011)


@pytest.mark.parametrize("decibels", [False, True])
def test_the_described_dct_maps_log_powers_to_cepstra(voiced, extract, decibels):
    stage = Mfcc(decibels=decibels, num_ceps=10)
    log_powers = extract(Fbank(), voiced()) - decibels * np.log(32768.0**2)
    info = stage.describe(16000)
    assert info.c0 and (info.kind, info.static, info.hop) == ("cepstra", 10, 160)
    assert_allclose(extract(stage, voiced()), log_powers @ info.dct.T, atol=1e-3)


def test_energy_is_not_described_as_c0():
    info = Mfcc(use_energy=True).describe(16000)
    assert not info.c0 and info.dct is None


def test_the_described_hop_is_the_real_one(extract):
    hop = Mfcc().describe(22050).hop
    assert hop == 220 and len(extract(Mfcc(), np.zeros(551 + 1000 * hop, "f4"), 22050)) == 1001


def test_long_audio_takes_little_more_memory_than_its_spectrum(voiced):
    samples = np.tile(voiced(), 200)
    Mfcc().analyse(voiced(), 16000)
    tracemalloc.start()
    power = Mfcc(centre=True).analyse(samples, 16000).power
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * power.nbytes


@pytest.mark.parametrize(
    ("stage", "remedy"),
    [
        (Mfcc(high_hz=7000), "at most 4000"),
        (Plp(low_hz=5000), "low_hz below"),
        (Fbank(num_bands=200), "Lower num_bands"),
        (Mfcc(hop_ms=0.01), "milliseconds"),
        (Librosa(num_ceps=41), "at most num_bands"),
    ],
)
def test_options_that_do_not_fit_are_refused(stage, remedy):
    with pytest.raises(AsrError, match=remedy):
        stage.describe(8000)


@pytest.mark.parametrize("options", [{"num_ceps": 24}, {"order": 24}])
def test_more_coefficients_than_bands_are_refused(options):
    with pytest.raises(ValidationError, match="at most num_bands"):
        Plp(**options)


def test_every_stage_loads_under_its_name_without_heavy_libraries():
    code = """
import pkgutil, sys, frontends
for key, target in frontends.STAGES.items():
    stage = pkgutil.resolve_name(target)()
    assert key == f"{stage.slot}.{stage.name}", key
assert not {"librosa", "scipy.signal", "scipy.fft"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
