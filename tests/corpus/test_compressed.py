"""Compressed files, video and wrong headers. PyAV encodes the files, so no program is needed."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from asr.corpus import recording
from asr.corpus.audio import load_audio, to_mono_rate
from asr.corpus.quality import quality_warnings
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError

RATE = 16000


def sweep(seconds, rate=RATE):
    """No two stretches are alike, so a shift of one sample shows."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.3 * np.sin(2 * np.pi * (200 + 800 * time / seconds) * time)).astype(np.float32)


def encode(path, samples, codec, rate=RATE, late=None, **options):
    """With `late`, a video whose sound starts so many seconds after its picture."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        if late is not None:
            video = container.add_stream("mpeg4", rate=1, width=16, height=16)
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            container.mux([*video.encode(picture), *video.encode()])
        for start in range(0, len(samples), 4000):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 4000], "flt", "mono")
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = start + round((late or 0) * rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def load(path, **span):
    return load_audio(Utterance("u", AudioSource(path, **span)), RATE)


def warnings_of(path):
    return " ".join(quality_warnings(survey([Utterance("u", AudioSource(path))])[0], RATE))


@pytest.mark.parametrize(
    ("name", "codec", "late"),
    [
        ("a.m4a", "aac", None),
        ("a.MP4", "aac", 0),
        ("a.mov", "aac", 0),
        ("a.webm", "libopus", None),
        ("a.oga", "flac", None),
    ],
)
def test_compressed_audio_and_video_keep_their_timing(tmp_path, name, codec, late):
    original = sweep(2)
    samples = load(encode(tmp_path / name, original, codec, late=late))
    assert 0 <= len(samples) - len(original) < 1024
    assert np.std(samples[: len(original)] - original) < 0.03
    assert "damaged" not in warnings_of(tmp_path / name)


def test_times_in_a_video_count_from_its_first_picture(tmp_path):
    samples = load(encode(tmp_path / "a.mkv", sweep(1), "flac", late=0.5))
    assert_allclose(samples, np.r_[np.zeros(RATE // 2), sweep(1)], atol=1e-4)


@pytest.mark.parametrize("name", ["joined.mp3", "joined.wav"])
@pytest.mark.parametrize("length_header", [b"Xing", bytes(4)])
def test_joined_mp3_files_are_heard_to_the_end(put, name, length_header):
    first, second = put("1.mp3", sweep(1)), put("2.mp3", np.stack([sweep(3, 44100)] * 2, axis=1), 44100)
    samples = load(put(name, (first.read_bytes() + second.read_bytes()).replace(b"Xing", length_header)))
    assert 4 <= len(samples) / RATE < 4.3
    assert np.std(samples[-RATE // 2 : -RATE // 4]) > 0.1


def test_joined_ogg_files_are_heard_to_the_end(put):
    parts = [put(f"{n}.ogg", sweep(n)).read_bytes() for n in (1, 2)]
    assert len(load(put("a.ogg", b"".join(parts)))) / RATE == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("kind", ["m4a", "gsm"])
def test_segments_of_a_long_file_are_exact_and_share_one_decoding(tmp_path, put, monkeypatch, kind):
    original = sweep(25)
    path = (
        encode(tmp_path / "a.m4a", original, "aac")
        if kind == "m4a"
        else put("a.wav", original, subtype="GSM610")
    )
    decodings, blocks = [], recording.Recording._blocks
    monkeypatch.setattr(recording.Recording, "_blocks", lambda *given: decodings.append(1) or blocks(*given))
    segments = {start: load(path, start=start, end=start + 0.5) for start in (24.25, 0.125, 13.0, 7.0625)}
    whole = load(path)
    assert np.std(whole[: len(original)] - original) < 0.05
    for start, samples in segments.items():
        assert_array_equal(samples, whole[round(start * RATE) :][: RATE // 2])
    assert len(decodings) <= 2  # one finds the length


def test_a_damaged_packet_does_not_shift_what_follows(tmp_path, put):
    clean = encode(tmp_path / "a.m4a", sweep(3), "aac")
    content = bytearray(clean.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 900] = b"\xff" * 900
    damaged = put("b.m4a", bytes(content))
    assert_allclose(load(damaged)[-RATE:], load(clean)[-RATE:], atol=0.02)
    assert "damaged packets" in warnings_of(damaged)


def test_a_truncated_m4a_is_named(tmp_path, put):
    content = encode(tmp_path / "a.m4a", sweep(3), "aac", movflags="faststart").read_bytes()
    assert "of the 3.0" in warnings_of(put("b.m4a", content[: len(content) // 2]))


def test_a_playlist_is_not_followed(put):
    put("a.wav")
    with pytest.raises(AsrError, match=r"list\.mp4: this is not audio"):
        load(put("list.mp4", "ffconcat version 1.0\nfile a.wav\n"))


@pytest.mark.parametrize("form", ["WAV", "AIFF", "AU", "W64", "RF64", "NIST"])
def test_a_truncated_file_gives_what_is_there_and_is_named(put, form):
    whole = put("whole.wav", sweep(2), format=form, subtype="PCM_16")
    assert "damaged" not in warnings_of(whole)
    cut = put("cut.wav", whole.read_bytes()[: -2 * RATE])
    assert_array_equal(load(cut), load(whole)[:RATE])
    assert "cut.wav (it is cut short: " in warnings_of(cut)


@pytest.mark.parametrize("stated", [0, 4000, 0xFFFFFFFF])
def test_a_wav_header_that_was_never_finished_loses_nothing(put, stated):
    whole = put("whole.wav", sweep(1))
    content = bytearray(whole.read_bytes())
    content[4:8], content[40:44] = (min(n, 2**32 - 1).to_bytes(4, "little") for n in (stated + 36, stated))
    path = put("a.wav", bytes(content))
    assert_array_equal(load(path), load(whole))
    assert ("header" in warnings_of(path)) == (stated != 0xFFFFFFFF)  # which is how a pipe says "unknown"


def test_a_chunk_after_the_samples_is_not_audio(put):
    file = io.BytesIO()
    soundfile.write(file, sweep(1), RATE, format="WAV")
    assert (
        len(load(put("a.wav", file.getvalue() + b"LIST" + (900).to_bytes(4, "little") + bytes(900)))) == RATE
    )


@pytest.mark.parametrize("gain", [-1, -0.7])
def test_an_inverted_channel_makes_no_difference(put, gain):
    inverted, upright = (np.stack([sweep(1), g * sweep(1)], axis=1) for g in (gain, -gain))
    assert_allclose(load(put("a.wav", inverted)), load(put("b.wav", upright)), atol=1e-4)
    assert_allclose(to_mono_rate(inverted, RATE, RATE), upright.mean(axis=1), atol=1e-6)


def test_16_bit_values_in_a_wider_array_keep_their_level():
    shorts = (sweep(1) * 32768).astype(np.int16)
    for array in shorts.astype(np.int32), shorts.astype(np.int64) << 16:
        assert_array_equal(to_mono_rate(array, RATE, RATE), to_mono_rate(shorts, RATE, RATE))
    with pytest.raises(AsrError, match="array of numbers"):
        to_mono_rate([[0.1, 0.2], [0.3]], RATE, RATE)


@pytest.mark.parametrize("rate", ["16000", float("nan"), float("inf"), None, True, 16, -1, [16000]])
def test_a_rate_that_is_none_is_refused(rate):
    with pytest.raises(AsrError, match="sample rate"):
        to_mono_rate(sweep(1), rate, RATE)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.aac", "aac"), ("a.caf", "alac")]
)
def test_a_file_named_wav_is_read_as_what_it_is(tmp_path, put, name, codec):
    path = encode(tmp_path / name, sweep(1), codec)
    assert_array_equal(load(put("a.wav", path.read_bytes())), load(path))
    assert len(load(path)) / RATE == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.opus", "libopus"), ("a.oga", "flac"), ("a.flac", "flac")]
)
def test_a_truncated_compressed_file_gives_what_is_there_and_is_named(tmp_path, put, name, codec):
    whole = encode(tmp_path / name, sweep(6), codec)
    assert whole.name not in warnings_of(whole).partition("narrow")[0]
    cut = put(f"cut{whole.suffix}", whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    assert 2 < len(load(cut)) / RATE < 5
    assert "cut short" in warnings_of(cut) or "that its header states" in warnings_of(cut)


def test_joined_flac_files_are_heard_to_the_end(put):
    parts = [put(f"{n}.flac", sweep(n)).read_bytes() for n in (1, 2)]
    assert len(load(put("a.flac", b"".join(parts)))) / RATE == pytest.approx(3, abs=0.3)
