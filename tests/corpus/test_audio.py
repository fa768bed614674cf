from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asr.corpus.audio import load_audio, to_mono_rate
from asr.corpus.survey import model_rate, narrow_band, survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError

STEP = 2**-15
SHORTEN = b"NIST_1A\n   1024\nsample_rate -i 16000\nchannel_count -i 1\nsample_n_bytes -i 2\n"
SHORTEN = (SHORTEN + b"sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n").ljust(1024) + b"ajkg" * 99


def utterance(path=None, key="u", **source):
    return Utterance(key, AudioSource(path, **source))


@pytest.mark.parametrize(
    ("name", "options", "loss"),
    [
        ("a.wav", {"subtype": "PCM_24"}, STEP),
        ("a.wav", {"subtype": "FLOAT"}, STEP),
        ("a.wav", {"format": "WAVEX"}, STEP),
        ("a.FLAC", {}, STEP),
        ("a.WAV", {"format": "NIST"}, STEP),
        ("a.ogg", {}, 0.02),
        ("a.opus", {"format": "OGG", "subtype": "OPUS"}, 0.05),
        ("a.mp3", {}, 0.02),
    ],
)
def test_formats_and_their_segments_give_the_same_samples(put, tone, name, options, loss):
    original = tone(seconds=4)
    path = put(name, original, **options)
    whole = load_audio(utterance(path), 16000)
    assert whole.dtype == np.float32
    assert np.std(whole - original) < loss
    for start in 0.51, 3.01:
        segment = load_audio(utterance(path, start=start, end=start + 0.25), 16000)
        assert np.std(segment - original[round(start * 16000) :][:4000]) < loss


def test_stereo_is_mixed_down_or_picked(put, tone):
    path = put("a.wav", np.stack([tone(), 0 * tone()], axis=1))
    for channel, gain in (None, 0.5), (0, 1), (1, 0):
        assert_allclose(load_audio(utterance(path, channel=channel), 16000), gain * tone(), atol=STEP)
    with pytest.raises(AsrError, match="no channel 2: it has 2"):
        load_audio(utterance(path, channel=2), 16000)


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_resampling_keeps_time(put, tone, rate):
    samples = load_audio(utterance(put("a.wav", rate=rate)), 16000)
    assert_allclose(samples[200:-200], tone()[200:-200], atol=1e-3)


def test_zeros_and_clipping_stay_in_range(put, tone):
    samples = load_audio(utterance(put("a.wav", np.r_[np.zeros(4000), np.sign(tone())], rate=8000)), 16000)
    assert np.abs(samples).max() == 1
    assert np.abs(samples[:4000]).max() < STEP


def test_floats_at_integer_scale_are_not_distorted(put, tone):
    samples = load_audio(utterance(put("a.wav", tone() * 32768, subtype="FLOAT")), 16000)
    assert_allclose(samples, 2 * tone(), atol=1e-5)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_samples_are_refused_by_name(put, value):
    with pytest.raises(AsrError, match=r"bad\.wav.*NaN"):
        load_audio(utterance(put("bad.wav", np.array([0, value, 0.1]), subtype="FLOAT")), 16000)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.sph", SHORTEN, "shorten.*sph2pipe"),
        ("a.wav", b"", "empty"),
        ("a.wav", b"hello" * 99, "not audio"),
        ("a.raw", b"hello" * 99, "not audio"),
    ],
    ids=["shorten", "empty", "junk", "raw"],
)
def test_unreadable_files_name_the_cause(put, name, content, cause):
    with pytest.raises(AsrError, match=f"{name}.*{cause}"):
        load_audio(utterance(put(name, content)), 16000)


def test_a_flac_that_is_cut_before_its_samples_is_refused(put):
    path = put("a.flac")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(AsrError, match=r"a\.flac.*damaged"):
        load_audio(utterance(path), 16000)


def test_effects_apply_in_order_after_resampling(put):
    @dataclass(frozen=True)
    class Affine:
        gain: float
        shift: float
        key = ""
        stretch = 1.0

        def __call__(self, samples, rate):
            assert len(samples) == rate == 8000
            return samples.astype(float) * self.gain + self.shift

    changed = replace(utterance(put("a.wav")), effects=(Affine(0, 0.25), Affine(2, 0)))
    assert_array_equal(load_audio(changed, 8000), np.full(8000, 0.5, np.float32), strict=True)


def test_commands_are_checked_shared_by_segments_and_never_stale(put, tone, tmp_path):
    command = f"echo >> '{tmp_path}/runs'; cat '{put('a.wav')}'"
    halves = [replace(utterance(command=command, start=t, end=t + 0.5), recording="r") for t in (0, 0.5)]
    for gain in 1, 0.5:
        put("a.wav", gain * tone())
        samples = np.concatenate([load_audio(half, 16000) for half in survey(halves)[0]])
        assert_allclose(samples, gain * tone(), atol=STEP)
    assert len((tmp_path / "runs").read_text()) == 4
    with pytest.raises(AsrError, match="status 3"):
        load_audio(utterance(command=f"{command}; exit 3"), 16000)


def test_arrays_are_scaled_and_mixed(tone):
    shorts = (tone() * 32768).astype(np.int16)
    stereo = np.stack([tone(), tone()])
    for array in shorts, shorts.astype(np.int32) << 16, shorts.tolist(), stereo, stereo.T.astype(float):
        assert_allclose(to_mono_rate(array, 16000, 16000), tone(), atol=STEP)
    assert to_mono_rate(np.array([0, 128, 192], np.uint8), 8000, 8000).tolist() == [-1, 0, 0.5]
    assert len(to_mono_rate(tone(), 16000, 8000)) == 8000
    for array in np.zeros((2, 2, 2)), np.zeros((300, 80)), np.array([np.nan]), np.array(["a.wav"]):
        with pytest.raises(AsrError):
            to_mono_rate(array, 16000, 16000)


def test_survey_keeps_the_usable_and_explains_the_rest(put, tmp_path):
    good = put("a.wav")
    kept, skipped = survey(
        [
            utterance(good, "whole"),
            utterance(put("short.wav", np.zeros(8)), "short"),
            utterance(good, "over", start=0.5, end=1.02),
            utterance(good, "far", start=0.5, end=9),
            utterance(good, "after", start=2),
            utterance(good, "right", channel=1),
            utterance(tmp_path / "no.wav", "missing"),
            utterance(put("none.wav", np.zeros(0)), "none"),
            utterance(put("b.sph", SHORTEN), "shorten"),
            utterance(key="failed", command="exit 1"),
        ]
    )
    assert [(u.id, u.seconds, u.rate) for u in kept] == [
        ("whole", 1, 16000),
        ("short", 0.0005, 16000),
        ("over", 0.5, 16000),
    ]
    assert kept[2].audio.end == 1
    causes = ["1 s long", "no samples", "no channel", "no such file", "no samples", "sph2pipe", "status 1"]
    assert [s.id for s in skipped] == ["far", "after", "right", "missing", "none", "shorten", "failed"]
    assert all(cause in s.reason for cause, s in zip(causes, skipped, strict=True))


def test_content_follows_the_audio_and_not_its_name(put, tone):
    a, copy, other = put("a.wav"), put("b.wav"), put("c.wav", tone(hertz=441))
    sources = [
        utterance(copy),
        utterance(a),
        utterance(other),
        utterance(a, end=0.5),
        utterance(a, channel=0),
    ]
    contents = [u.content for u in survey(sources)[0]]
    assert contents[0] == contents[1]
    assert len(set(contents)) == 4


def test_model_rate_follows_most_of_the_speech():
    def speech(*pairs):
        return [replace(utterance(), rate=rate, seconds=seconds) for rate, seconds in pairs]

    assert model_rate(speech((8000, 5), (16000, 1), (16000, 1))) == 8000
    mixed = speech((8000, 3), (44100, 2), (48000, 2))
    assert model_rate(mixed) == 16000
    assert narrow_band(mixed, 16000) == mixed[:1]
