"""The audio stages against kaldi-native-fbank, Kaldi, librosa and slow twins."""

import os
import shutil
import subprocess

import kaldi_native_fbank as knf
import kaldiio
import librosa
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose

from frontends.cepstra import Fbank, Mfcc
from frontends.librosa_features import Librosa
from frontends.plp import Plp

LIKE_LIBROSA = {
    "window": "hann",
    "preemphasis": 0,
    "remove_dc": False,
    "centre": True,
    "low_hz": 0,
    "mel_scale": "slaney",
    "noise_floor": 0,
    "decibels": True,
    "num_bands": 40,
}
SIZES = {"sr": 16000, "n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 40}


def native(computer, options, samples, rate):
    options.frame_opts.dither, options.frame_opts.samp_freq = 0, rate
    stream = computer(options)
    stream.accept_waveform(rate, (samples * 32768).tolist())
    stream.input_finished()
    return np.array([stream.get_frame(t) for t in range(stream.num_frames_ready)])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
@pytest.mark.parametrize(("window", "energy"), [("povey", False), ("hamming", True)])
def test_mfcc_equals_kaldi_native_fbank(voiced, extract, rate, window, energy):
    options = knf.MfccOptions()
    options.use_energy, options.frame_opts.window_type = energy, window
    samples = np.tile(voiced(rate), 3)  # more than one block
    ours = extract(Mfcc(window=window, use_energy=energy), samples, rate)
    assert_allclose(ours, native(knf.OnlineMfcc, options, samples, rate), atol=5e-3)


def test_fbank_equals_kaldi_native_fbank(voiced, extract):
    options = knf.FbankOptions()
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = 30, 200, 6000
    ours = extract(Fbank(num_bands=30, low_hz=200, high_hz=6000), voiced())
    assert_allclose(ours, native(knf.OnlineFbank, options, voiced(), 16000), atol=1e-3)


@pytest.mark.parametrize("warp", [1.0, 0.85, 1.2])
@pytest.mark.parametrize("stage", [Mfcc(), Plp()], ids=lambda stage: stage.name)
def test_warped_cepstra_equal_kaldis(voiced, extract, tmp_path, stage, warp):
    program = shutil.which(f"compute-{stage.name}-feats", path=os.environ.get("KALDI_BIN"))
    if program is None:
        pytest.skip("Kaldi is not on PATH or in KALDI_BIN")
    soundfile.write(tmp_path / "a.wav", (voiced() * 32768).astype(np.int16), 16000)
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    options = ["--dither=0", "--use-energy=false", f"--vtln-warp={warp}"]
    subprocess.run([program, *options, "scp:wav.scp", "ark:a.ark"], cwd=tmp_path, check=True)
    expected = dict(kaldiio.load_ark(str(tmp_path / "a.ark")))["a"]
    assert_allclose(extract(stage, voiced(), warp=warp), expected, atol=2e-3)


@pytest.mark.parametrize(("order", "count"), [(12, 13), (8, 16), (14, 5)])
def test_plp_is_the_cepstrum_of_the_all_pole_fit(voiced, extract, order, count):
    squared = Fbank().bank(16000).centres ** 2
    weights = (squared / (squared + 1.6e5)) ** 2 * (squared + 1.44e6) / (squared + 9.61e6)
    expected = []
    for log_mel in extract(Fbank(), voiced()):
        loudness = np.pad(np.cbrt(np.exp(log_mel) * weights), 1, "edge")
        r = np.fft.ifft(np.r_[loudness, loudness[-2:0:-1]]).real[: order + 1]
        a = np.linalg.solve(r[abs(np.arange(order)[:, None] - np.arange(order))], r[1:])
        model = (r[0] - a @ r[1:]) / abs(np.fft.rfft(np.r_[1, -a], 4096)) ** 2
        expected.append(np.fft.irfft(np.log(model))[:count])
    assert_allclose(extract(Plp(order=order, num_ceps=count, lifter=0), voiced()), expected, atol=1e-4)


@pytest.mark.parametrize("size", [9600, 9599, 9441])
@pytest.mark.parametrize("stage", [Mfcc(lifter=0, **LIKE_LIBROSA), Librosa()], ids=["mfcc", "librosa"])
def test_mfcc_equals_librosas(voiced, extract, stage, size):
    samples = voiced()[:size]
    assert_allclose(extract(stage, samples), librosa.feature.mfcc(y=samples, n_mfcc=13, **SIZES).T, atol=2e-3)


@pytest.mark.parametrize(
    "stage", [Fbank(**LIKE_LIBROSA), Librosa(feature="log_mel")], ids=["fbank", "librosa"]
)
def test_log_mel_equals_librosas(voiced, extract, stage):
    expected = librosa.power_to_db(librosa.feature.melspectrogram(y=voiced(), **SIZES))
    assert_allclose(extract(stage, voiced()), expected.T, atol=1e-3)


def test_pcen_equals_librosas(voiced, extract):
    magnitudes = np.sqrt(librosa.feature.melspectrogram(y=voiced(), **SIZES))
    expected = librosa.pcen(magnitudes * 2**31, sr=16000, hop_length=160)
    assert_allclose(extract(Librosa(feature="pcen"), voiced()), expected.T, atol=1e-4)
