"""Several feature sources side by side."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import asr
from asr.config.layers import BUNDLED
from asr.config.leave_one_out import without_each
from asr.config.schema import load_config
from asr.report.streams import describe_streams
from asr.system.arrangement import frame_stages
from asr.system.frames import FrameInfo
from asr.system.frontend import Frontend
from asr.system.model_file import load_system, save_system
from asr.system.registry import _table, stage_class
from asr.system.speaker_state import SpeakerState
from asr.system.speech import Speech
from asr.system.stage import FeatureSource
from asr.system.streams import Clock, Packed, on_clock
from frontends.cepstra import Fbank, Mfcc
from frontends.deltas import Deltas
from frontends.normalise import Cmn
from frontends.plp import Plp

CALLS = Counter()
DEMO = BUNDLED / "data/demo"


class Seconds(FeatureSource):
    """Each frame's own time, 40 times a second."""

    name = "seconds"
    spectral = False

    def describe(self, rate):
        return FrameInfo("other", 1, 1, rate, rate // 40)

    def first_centre(self, rate):
        return 0.0

    def extract(self, signal, params, filters, warp):
        CALLS[self.name] += 1
        return np.arange(len(signal.samples) * 40 // signal.rate + 1, dtype=np.float32)[:, None] / 40


class Bands(FeatureSource):
    """A filterbank at half the frame rate, standing in for an encoder."""

    name = "bands"
    spectral, wide = False, True
    count: int = 30

    def describe(self, rate):
        return FrameInfo("other", self.count, self.count, rate, rate // 50)

    def extract(self, signal, params, filters, warp):
        CALLS[signal.utterance.id] += 1
        stage = Fbank(num_bands=self.count, hop_ms=20)
        return stage.extract(signal, stage.prepare(signal.rate), (), 1.0)


@pytest.fixture(scope="module", autouse=True)
def _registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(_table(), "frontend.bands", Bands)
        yield


def chain(*stages):
    frontend = Frontend.head_of(stages, 16000)
    for stage in frame_stages(stages, 16000):
        frontend = frontend.then(stage)
    return frontend


def recipe(count=30):
    quick = {"iterations": 2, "alignments": 0}
    return {
        "corpus": {"train": DEMO / "dev", "test": DEMO / "test"},
        "lexicon": DEMO / "lexicon.txt",
        "frontend": ["mfcc", {"bands": {"count": count}}, "cmn", "deltas"],
        "train": [
            {"monophone": {"iterations": 6, "alignments": 4}},
            {"vtln": {"rounds": 1, "max_frames": 100}},
            {"lda": {"dim": 20, "context": 1, "wide_dim": 12, **quick}},
            {"sat": quick},
        ],
        "adapt": ["vtln", "fmllr"],
        "decode": {"lm_weight": 10, "word_penalty": 0},
    }


@pytest.fixture(scope="module")
def wide_run():
    CALLS.clear()
    return asr.run(recipe(), jobs=1), set(CALLS.values())


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return [rng.normal(0, 0.1, size).astype(np.float32) for size in (16000, 100, 5555)]


def test_streams_share_the_clock_of_the_cepstra_in_either_order(noise):
    alone = Speech(noise).features(chain(Mfcc()))
    for stages in ((Mfcc(), Seconds()), (Seconds(), Mfcc())):
        both = Speech(noise).features(chain(*stages))
        assert_array_equal(both.bounds, alone.bounds)
        assert_array_equal(both.frames[:, :13], alone.frames)
        assert_allclose(both.split()[0][:, 13], 0.0125 + 0.01 * np.arange(98), atol=1e-6)


def test_frames_at_the_same_rate_are_shifted_and_never_blended():
    frames = np.arange(5, dtype=np.float32)[:, None]
    assert on_clock(frames, Clock(0, 0.01), Clock(0.0125, 0.01), 5)[:, 0].tolist() == [1, 2, 3, 4, 4]


def test_a_narrow_stream_is_normalised_and_takes_deltas(noise):
    frames = Speech(noise[:1]).features(chain(Mfcc(), Seconds(), Cmn(), Deltas())).frames
    assert frames.shape[1] == 42 and abs(frames[:, 13].mean()) < 1e-6
    assert_allclose(frames[5:-5, 27], 0.01, atol=1e-5)


def test_compensation_sees_the_cepstra_alone():
    stages = frame_stages([Mfcc(), Seconds(), stage_class("frontend", "vts")(), Cmn(), Deltas()], 16000)
    assert [stage.name for stage in stages] == ["vts", "join", "cmn", "deltas"]


def test_a_warp_reaches_every_spectrum_and_reruns_nothing_else(noise):
    CALLS.clear()
    speech, state = Speech(noise), SpeakerState(0.9)
    speech.features(chain(Mfcc(), Plp(), Seconds()))
    warped = speech.features(chain(Mfcc(), Plp(), Seconds()).for_speaker(state)).frames
    assert_array_equal(warped[:, 13:26], speech.features(chain(Plp()).for_speaker(state)).frames)
    assert CALLS["seconds"] == len(noise)


def test_packing_is_within_half_a_step_of_each_column():
    rng = np.random.default_rng(0)
    frames = (rng.normal(size=(200, 3)) * [1, 1000, 0] + 7).astype(np.float32)
    assert (abs(Packed.of(frames).frames() - frames) <= np.ptp(frames, axis=0) / 509).all()
    assert Packed.of(frames[:0]).frames().shape == (0, 3)


def test_a_wide_stream_enters_at_the_projection_and_runs_once_an_utterance(wide_run):
    run, calls = wide_run
    frontend = run.system.frontend
    assert [step.stage.name for step in frontend.steps] == ["cmn", "join", "affine", "speaker_transform"]
    assert [info.dim for info in frontend.infos] == [13, 13, 25, 20, 20]
    assert calls == {1}
    assert run.sets["test"].score.wer < 50


def test_another_wide_stream_gives_another_model(wide_run):
    frontend = asr.run(recipe(24), jobs=1).system.frontend
    assert frontend.streams[0].stage.count == 24 and frontend.steps[1].params["matrix 0"].shape == (12, 25)


def test_training_and_a_saved_model_see_the_same_frames(wide_run, demo_data, tmp_path):
    save_system(wide_run[0].system, tmp_path / "model.asr")
    frontend = load_system(tmp_path / "model.asr").frontend.for_speaker(SpeakerState(0.95))
    speaker = demo_data.speakers[0]
    own = Speech(speaker).features(frontend)
    assert_array_equal(demo_data.features(frontend)[0].frames[: len(own.frames)], own.frames)
    assert_allclose(Speech(speaker).select([1]).features(frontend).frames, own.split()[1], atol=1e-4)


def test_check_says_what_acts_on_each_stream():
    config = load_config(recipe() | {"frontend": ["mfcc", "pitch", "bands", "vts", "cmn", "deltas"]})
    assert describe_streams(config, 16000) == [
        "stream mfcc: 13 columns every 10 ms; takes vtln, vts, cmn, deltas; enters at monophone;"
        " can run on live audio",
        "stream pitch: 3 columns every 10 ms; takes cmn, deltas; enters at monophone; can run on live audio",
        "stream bands: 30 columns every 20 ms; takes cmn; enters at lda; cannot run on live audio",
    ]


def test_a_wide_stream_is_left_out_alone_and_with_its_projection():
    variants = without_each(load_config(recipe()), {}, True)
    assert "without mfcc" not in variants
    for name in ("without bands", "without lda"):
        assert [stage.name for stage in variants[name]["frontend"]] == ["mfcc", "cmn", "deltas"]


@pytest.mark.parametrize(
    ("frontend", "train", "message"),
    [
        (["bands", "cmn"], ["monophone", "lda"], "list mfcc beside it"),
        (["mfcc", "bands", "deltas"], ["monophone"], "add one such as 'lda'"),
        (["mfcc", "mfcc"], ["monophone"], "twice"),
    ],
)
def test_streams_that_cannot_work_are_refused(frontend, train, message):
    with pytest.raises(asr.AsrError, match=message):
        asr.check({"corpus": "demo", "frontend": frontend, "train": train})
