"""gammatone, pncc and rasta, against scipy's filters, the papers' equations and what each is for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from scipy.fft import dct

from frontends.cepstra import Fbank, Mfcc
from frontends.gammatone import Gammatone
from frontends.pncc import Pncc
from frontends.rasta import Rasta


def scipys_filter(centre, rate):
    return signal.gammatone(centre, "fir", numtaps=rate // 5, fs=rate)[0]


@pytest.mark.parametrize("rate", [8000, 16000])
def test_gammatone_filters_are_scipys(rate):
    bank, bins = Gammatone().bank(rate), np.fft.rfftfreq(Gammatone().framing(rate).fft, 1 / rate)
    for weights, centre in list(zip(bank.weights.T, bank.centres, strict=True))[:-2]:  # the top ones alias
        response = signal.freqz(scipys_filter(centre, rate), worN=bins, fs=rate)[1]
        assert_allclose(weights, abs(response) ** 2, atol=0.01)
    assert_allclose(np.diff(np.log10(1 + 0.00437 * bank.centres), 2), 0, atol=1e-9)  # even in ERB rate


def test_gammatone_powers_are_those_of_filtering_in_time():
    stage, noise = Gammatone(preemphasis=0), np.random.default_rng(0).normal(0, 0.1, 64000)
    samples = signal.lfilter([1], [1, -0.8], noise).astype("f4")
    ours = stage.powers(stage.analyse(samples, 16000), 16000, 1).mean(axis=0)
    direct = [signal.fftconvolve(samples, scipys_filter(f, 16000)).var() for f in stage.bank(16000).centres]
    decibels = 10 * np.log10(ours / direct)
    assert np.ptp(decibels[2:]) < 0.3 and np.ptp(decibels) < 1  # the lowest filters are one FFT bin wide


def test_gammatones_dct_is_described_only_for_logs(voiced, extract):
    stage = Gammatone()
    powers = stage.powers(stage.analyse(voiced(), 16000), 16000, 1)
    assert_allclose(extract(stage, voiced()), np.log(powers) @ stage.describe(16000).dct.T, atol=1e-3)
    assert Gammatone(compression=0.1).describe(16000).dct is None and Pncc().describe(16000).dct is None


def moving_mean(rows, reach):
    return np.array([rows[max(i - reach, 0) : i + reach + 1].mean(axis=0) for i in range(len(rows))])


def asymmetric_filter(rows):
    out = [0.9 * rows[0]]
    for row in rows[1:]:
        out.append(np.where(row >= out[-1], 0.999 * out[-1] + 0.001 * row, 0.5 * out[-1] + 0.5 * row))
    return np.array(out)


def papers_pncc(p):
    q = moving_mean(p, 2)
    envelope = asymmetric_filter(q)
    q0 = (q - envelope).clip(0)
    floor, masked, peak = asymmetric_filter(q0), q0.copy(), q0[0]
    for m in range(1, len(p)):
        masked[m] = np.where(q0[m] >= 0.85 * peak, q0[m], 0.2 * peak)
        peak = np.maximum(0.85 * peak, q0[m])
    r = np.where(q >= 2 * envelope, np.maximum(masked, floor), floor)
    t = p * moving_mean((r / q).T, 4).T
    mean = signal.lfilter([0.001], [1, -0.999], t.mean(axis=1), zi=[0.999 * t.mean()])[0]
    return dct((t / mean[:, None]) ** (1 / 15), norm="ortho")[:, :13]


def test_pncc_follows_the_papers_equations(voiced, extract):
    stage, samples = Pncc(lifter=0), np.tile(voiced(), 3)
    powers = stage.band_powers(stage.analyse(samples, 16000), 16000, 1).astype(float)
    assert_allclose(extract(stage, samples) / 15, papers_pncc(powers), atol=1e-4)


def test_pncc_ignores_the_level(voiced, extract):
    assert_allclose(extract(Pncc(), voiced() / 8), extract(Pncc(), voiced()), atol=1e-2)


def test_pncc_suppresses_steady_noise(voiced):
    clean = np.concatenate([np.zeros(16000, "f4"), voiced()])
    noisy = clean + np.random.default_rng(1).normal(0, 0.003, len(clean)).astype("f4")

    def contrast(stage):
        powers = stage.powers(stage.analyse(noisy, 16000), 16000, 1)
        return 10 * np.log10(powers[100:].mean() / powers[30:90].mean())

    assert contrast(Pncc()) > contrast(Gammatone(low_hz=200)) + 8  # decibels


def rasta(frames, **options):
    return Rasta(**options).apply(frames, Mfcc().describe(16000), {})


@pytest.mark.parametrize("hz", [0.25, 1, 4, 12, 28.9, 40])
def test_rasta_has_the_papers_response(hz):
    z, t = np.exp(2j * np.pi * hz / 100), np.arange(2000)
    response = 0.1 * z**2 * (2 + z**-1 - z**-3 - 2 * z**-4) / (1 - 0.98 / z)
    assert_allclose(rasta((z**t).real[:, None])[1000:-2, 0], (response * z**t).real[1000:-2], atol=1e-5)


def test_rasta_removes_a_channel_from_the_first_frame_on():
    frames = np.random.default_rng(0).normal(size=(50, 13)).astype("f4")
    assert_allclose(rasta(frames + np.arange(13, dtype="f4")), rasta(frames), atol=1e-5)
    assert not rasta(frames[:1]).any()


def test_rasta_on_cepstra_is_rasta_on_log_powers(voiced, extract):
    filtered = rasta(extract(Fbank(), voiced())) @ Mfcc().describe(16000).dct.T
    assert_allclose(rasta(extract(Mfcc(), voiced())), filtered, atol=1e-3)
