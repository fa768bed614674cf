import logging

import numpy as np
import pytest
import soundfile
import soxr

import asr
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.corpus.quality import measure, quality_warnings
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey


def wide_band(seconds=3):
    """Noise whose loudness rises and falls, as that of speech does."""
    rng, time = np.random.default_rng(0), np.arange(16000 * seconds) / 16000
    return (0.05 * rng.laplace(size=len(time)) * np.sin(7 * time) ** 2).astype(np.float32)


def clipped(samples, share=0.1):
    return np.clip(samples / np.quantile(np.abs(samples), 1 - share), -1, 1)


def through(samples, rate):
    return soxr.resample(soxr.resample(samples, 16000, rate), rate, 16000)


@pytest.mark.parametrize("gain", [1, 0.05])
def test_clipping_is_measured_at_any_level_and_in_either_channel(gain):
    assert measure(gain * wide_band()[:, None], 16000).clipped < 0.005
    both = np.stack([wide_band(), gain * clipped(wide_band())], axis=1)
    assert measure(both, 16000).clipped == pytest.approx(0.11, abs=0.02)


@pytest.mark.parametrize("rate", [6000, 8000, 16000])
def test_audio_that_passed_through_a_telephones_rate_is_narrow(rate):
    assert measure(through(wide_band(), rate)[:, None], 16000).narrow == (rate <= 8000)


def test_only_the_faulty_files_are_named(put, tmp_path):
    put("fine.wav", wide_band()), put("loud.wav", clipped(wide_band(40)))
    put("phone.wav", through(wide_band(), 8000)), put("silent.wav", np.zeros(16000))
    utterances = survey(read_corpus(tmp_path))[0]
    loud, phone = quality_warnings(utterances, 16000)
    assert "clipping in 1 of 4 utterances, which costs accuracy: loud (1" in loud
    assert "(nothing above 4000 Hz) in 1 of 4" in phone and ": phone;" in phone
    assert quality_warnings(utterances, 8000) == [loud]


def test_runs_and_models_name_clipping(demo_run, small_config, tmp_path, caplog):
    model, spoken = asr.Model(demo_run.system), read_corpus(BUNDLED / "data/demo/test")[0]
    assert not any("clipping" in warning for warning in demo_run.warnings)
    samples, text = clipped(load_audio(spoken, model.rate)), " ".join(spoken.words)
    soundfile.write(tmp_path / "loud.wav", samples, model.rate)
    (tmp_path / "loud.txt").write_text(text)
    warnings = asr.check(small_config | {"corpus": {"name": "demo", "test": str(tmp_path)}}).warnings
    assert any(warning.startswith("test: clipping in 1 of 1") for warning in warnings)
    with caplog.at_level(logging.WARNING):
        model.transcribe(samples, model.rate, confidence=False)
        model.align(tmp_path / "loud.wav", text)
    assert sum("clipping" in message for message in caplog.messages) == 2
