from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

import asr
from asr.inference.live import _Framer, unstreamable
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.source import Signal
from asr.system.streams import Join
from frontends.cepstra import Mfcc
from frontends.normalise import Heq
from frontends.pitch import Pitch
from frontends.plp import Plp
from frontends.pncc import Pncc
from frontends.rasta import Rasta


def fed(stream, samples, size):
    return [stream.feed(samples[start : start + size]) for start in range(0, len(samples), size)]


@pytest.mark.parametrize("size", [37, 1600, 100_000])
def test_a_short_utterance_ends_as_the_first_pass_would(model, spoken, size):
    stream, samples = model.stream(model.rate), spoken[0].samples
    partials = fed(stream, samples, size)
    first_pass = asr.Model(replace(model.system, adapters=()))
    expected = first_pass.transcribe(samples, model.rate, confidence=False)
    assert stream.finish().words == expected.words and partials[-1] and stream.skipped == ("fmllr",)


def test_utterances_follow_one_another_at_another_rate(model, spoken):
    stream, own_rate, found, expected = model.stream(22050), model.stream(model.rate), {}, {}
    for one in spoken[:8]:
        fed(stream, soxr.resample(one.samples, model.rate, 22050), 3000)
        own_rate.feed(one.samples)
        last = stream.finish()
        found[one.id], expected[one.id] = last.text.split(), own_rate.finish().text.split()
    assert asr.score(expected, found).wer < 10
    assert last.words[0].start > sum(len(u.samples) for u in spoken[:7]) / model.rate - 0.01
    assert stream.finish().words == []


def test_a_stream_longer_than_the_window(model, joined):
    stream, (samples, rate) = model.stream(model.rate), soundfile.read(joined.path)
    partials = fed(stream, samples, rate // 2)
    words = stream.finish().text.split()
    offline = asr.Model(replace(model.system, adapters=())).transcribe(joined.path, confidence=False)
    errors = [asr.score({"a": joined.words}, {"a": found}).wer for found in (words, offline.text.split())]
    assert errors[0] < errors[1] + 8
    assert len(words) > 200 and partials[-1].split()[:200] == words[:200]


class Flip(asr.FrameStage):
    name = "flip"

    def apply(self, frames, info, params):
        return frames[::-1]


def test_stages_that_cannot_stream_are_named(model):
    assert unstreamable(Frontend(16000, Step(Mfcc(centre=True))).then(Heq())) == []
    assert unstreamable(Frontend(16000, Step(Mfcc(centre=True, frame_ms=200)))) == ["mfcc"]
    flipped = asr.Model(replace(model.system, frontend=model.system.frontend.then(Flip())))
    with pytest.raises(asr.AsrError, match=r"cannot stream.*flip"):
        flipped.stream(model.rate)


def test_sources_that_cannot_stream_beside_another_are_named():
    others = Pitch(), Pncc(), Plp(hop_ms=5), Mfcc(hop_ms=20)
    assert unstreamable(Frontend.head_of([Mfcc(), *others], 16000)) == ["pncc", "mfcc"]
    assert unstreamable(Frontend(16000, Step(Mfcc())).then(Rasta())) == []


def test_pitch_in_chunks_is_near_pitch_of_the_whole(model, spoken):
    samples = np.concatenate([one.samples for one in spoken[:3]]).astype("f4")
    frontend = Frontend.head_of([Mfcc(), Pitch()], model.rate).then(Join(wide=False, dim=3))
    framer, parts = _Framer(frontend), np.array_split(samples, 40)
    live = np.concatenate([framer.frames(part, part is parts[-1]) for part in parts])
    whole = frontend.features([Signal(model.rate, lambda: samples)]).frames
    np.testing.assert_allclose(live[:, :13], whole[:, :13], atol=1e-2)
    assert all(np.corrcoef(live[:, c], whole[:, c])[0, 1] > 0.85 for c in (13, 14, 15))


def test_a_model_with_pitch_streams_after_loading(small_config, spoken, tmp_path):
    recipe = {"frontend": ["mfcc", "pitch", "cmn", "deltas"], "train": small_config["train"][:1]}
    asr.run(small_config | recipe, tmp_path, jobs=1)
    model, said, live, whole = asr.load(tmp_path / "model.asr"), {}, {}, {}
    for one in spoken[::4]:
        stream = model.stream(model.rate)
        fed(stream, one.samples, 1000)
        said[one.id], live[one.id] = one.words, stream.finish().text.split()
        whole[one.id] = model.transcribe(one.samples, model.rate, confidence=False).text.split()
    assert asr.score(said, live).wer < asr.score(said, whole).wer + 5 < 50
