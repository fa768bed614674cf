import pickle

import numpy as np
import pytest
import soundfile

from asr.config.validation import build_stages
from asr.corpus.audio import load_audio
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from compensation.augment.filters import Channel, Filtered, Reverb, Room
from compensation.augment.noise import Noise
from compensation.augment.sounds import Synthetic
from compensation.augment.speed import Speed

RATE = 16000


def tone(hz, seconds=1.0):
    return 0.1 * np.sin(2 * np.pi * hz * np.arange(int(seconds * RATE)) / RATE).astype(np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.fixture
def speech(tmp_path):
    for i in range(4):
        soundfile.write(tmp_path / f"{i}.wav", tone(1000 + 100 * i), RATE, "FLOAT")
    phones = ((0.0, 1.0, "A"),)
    listed = [
        Utterance(f"u{i}", AudioSource(tmp_path / f"{i}.wav"), ("a",), f"s{i // 2}", phones=phones)
        for i in range(4)
    ]
    return survey(listed)[0]


def added(copy):
    return load_audio(copy, RATE) - load_audio(copy.source, RATE)


@pytest.mark.parametrize("source", ["white", "pink", "modulated", "varied", "babble"])
def test_noise_has_the_snr_asked_for(speech, source):
    for copy in Noise(source=source, snr_db=[10, 5]).copies(speech[:1], speech, "test"):
        signal, noise = (
            np.abs(np.fft.fft(x)[300:3400]) ** 2 for x in (load_audio(speech[0], RATE), added(copy))
        )
        snr = float(copy.condition.removeprefix(f"{source}_").removesuffix("dB"))
        assert 10 * np.log10(signal.sum() / noise.sum()) == pytest.approx(snr, abs=0.01)


def test_tests_get_the_grid_and_training_three_conditions_a_speaker(speech):
    stage = Noise(source=["white", "pink"])
    tests, train = stage.copies(speech, speech, "test"), stage.copies(speech, speech, "train")
    assert len({u.id for u in tests}) == 4 * 10
    assert len(train) == 4 * 3
    assert len({(u.speaker, u.condition) for u in train}) == 2 * 3


@pytest.mark.parametrize("stage", [Noise(), Speed(), Channel(response="random"), Reverb()])
def test_copies_are_reproducible_in_another_process(speech, stage):
    first, again = (stage.copies(speech, speech, "train")[0] for _ in range(2))
    again = pickle.loads(pickle.dumps(again))
    assert first.effects[0].key == again.effects[0].key
    assert np.array_equal(load_audio(first, RATE), load_audio(again, RATE))
    assert first.effects[0](np.zeros(0, np.float32), RATE).size == 0


def test_training_never_hears_the_half_of_a_recording_that_tests_do(speech, tmp_path):
    (tmp_path / "noises").mkdir()
    soundfile.write(tmp_path / "noises/hum.flac", np.r_[tone(500), tone(2500)], RATE)
    stage = Noise(source=tmp_path / "noises", snr_db=0)
    heard = {role: pitch(added(stage.copies(speech, speech, role)[0])) for role in ("train", "dev", "test")}
    assert 400 < heard["train"] < 620
    assert (heard["dev"], heard["test"]) == (500, 2500)


def test_built_in_noise_differs_between_training_and_tests(speech):
    train, test = (Noise(source="babble").copies(speech, speech, role)[0] for role in ("dev", "test"))
    assert not set(train.effects[0].sound.speech) & set(test.effects[0].sound.speech)
    train, test = (
        Noise(source="white", snr_db=0).copies(speech, speech, role)[0] for role in ("train", "test")
    )
    assert train.effects[0].sound != test.effects[0].sound


def test_pink_noise_has_equal_power_in_each_octave():
    power = np.abs(np.fft.rfft(Synthetic("pink", 0).loop(RATE))) ** 2
    assert power[2000:4000].sum() / power[16000:32000].sum() == pytest.approx(1, abs=0.1)


def test_loud_noise_is_turned_down_and_not_clipped(speech):
    mixed = load_audio(Noise(source="white", snr_db=-25).copies(speech, speech, "test")[0], RATE)
    assert (np.abs(mixed) >= 0.9999).sum() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "pnik"}, "no file or folder, nor one of white, pink"),
        ({"source": "empty"}, "holds no audio"),
        ({"source": "text.wav"}, "not audio"),
        ({"source": ["pink", "pink.wav"]}, "two noises are called 'pink'"),
        ({"snr_db": [5, 5]}, "all differ"),
        ({"snr_db": []}, "give one value"),
    ],
)
def test_unusable_noise_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.wav").write_text("hello")
    soundfile.write(tmp_path / "pink.wav", tone(500), RATE)
    with pytest.raises(ValueError, match=message):
        build_stages("augment", [{"noise": options}])


def test_a_silent_half_is_refused(speech, tmp_path):
    soundfile.write(tmp_path / "gap.wav", np.r_[tone(500), np.zeros(RATE)], RATE)
    with pytest.raises(AsrError, match="second half is silent"):
        Noise(source=tmp_path / "gap.wav").copies(speech, speech, "test")


def test_speed_moves_pitch_length_and_labels(speech):
    copy = Speed(factors=1.25).copies(speech[:1], speech, "train")[0]
    samples = load_audio(copy, RATE)
    assert (len(samples) / RATE, copy.seconds, copy.phones[0][1]) == pytest.approx((0.8, 0.8, 0.8))
    assert pitch(samples) == pytest.approx(1250, abs=2)


def test_a_copy_of_a_copy_remembers_the_original(speech):
    copy = Noise(source="pink", snr_db=5).copies(Speed().copies(speech, speech, "train"), speech, "train")[0]
    assert (copy.source, copy.condition) == (speech[0], "speed_0.9+pink_5dB")


def test_the_telephone_keeps_its_band_with_no_delay():
    line = Filtered("telephone", 0)
    assert np.abs(line(tone(1000), RATE) - tone(1000))[500:-500].max() < 1e-3
    assert max(line(tone(hz), RATE)[500:-500].std() for hz in (100, 7000)) < 0.06 * tone(100).std()


def test_a_room_decays_at_its_rate():
    response = Room(0.5, 0.0, 0)(np.eye(1, RATE, dtype=np.float32)[0], RATE)
    assert response[0] ** 2 == pytest.approx(0.5, abs=1e-3)
    assert 10 * np.log10(response[1:2001].var() / response[4001:6001].var()) == pytest.approx(30, abs=1)
