from dataclasses import replace

import numpy as np
import pytest
import soundfile

import asr
from asr.corpus.audio import load_audio
from asr.corpus.overlap import shared_speech
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource, Utterance


@pytest.fixture(scope="module")
def train():
    return asr.check("demo")[1].train.utterances[:40]


def saved(path, samples, rate, words):
    soundfile.write(path, samples, rate)
    return survey([Utterance(path.stem, AudioSource(path), words)])[0]


@pytest.mark.parametrize(("suffix", "rate"), [("mp3", 16000), ("ogg", 44100), ("flac", 8000)])
def test_a_copy_is_found_after_coding_delay_gain_and_retyping(train, tmp_path, suffix, rate):
    samples = np.pad(-0.3 * load_audio(train[7], rate), (rate // 15, rate // 20))
    words = (*(word.upper() for word in train[7].words), "!")
    assert shared_speech(saved(tmp_path / f"copy.{suffix}", samples, rate, words), train) == {
        "copy": train[7].id
    }


def test_the_same_words_with_the_same_rhythm_are_no_copy(train, tmp_path):
    samples = load_audio(train[7], 16000)
    signs = np.repeat(np.random.default_rng(0).choice([-1, 1], len(samples)), 160)[: len(samples)]
    assert shared_speech(saved(tmp_path / "again.wav", samples * signs, 16000, train[7].words), train) == {}


def test_an_identical_file_is_found_whatever_its_text(train):
    assert shared_speech([replace(train[3], id="x", words=("else",))], train) == {"x": train[3].id}
