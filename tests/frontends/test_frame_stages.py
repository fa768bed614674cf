"""Context and normalisation against slow twins and their invariances."""

from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asr.errors import AsrError
from asr.system.frames import Batch
from frontends.cepstra import Mfcc
from frontends.deltas import Deltas
from frontends.normalise import Cmn, Cmvn, Heq
from frontends.stack import Stack

INFO = Mfcc(num_ceps=3).describe(16000)


@pytest.fixture
def batch():
    rng = np.random.default_rng(0)
    return Batch.of([rng.normal(n / 100, 2, (n, 3)) for n in (0, 120, 1, 0, 3, 30, 0)])


def run(stage, batch, params=None):
    before = batch.frames.copy()
    result = stage.apply_speaker(batch, INFO, params or {})
    assert_array_equal(batch.frames, before)
    assert result.frames.shape == (len(before), stage.describe(INFO).dim)
    return result


def neighbours(frames, reach):
    return frames[np.clip(np.arange(len(frames))[:, None] + np.arange(-reach, reach + 1), 0, len(frames) - 1)]


@pytest.mark.parametrize("stage", [Deltas(), Deltas(order=1, window=3), Deltas(order=3, window=1)])
def test_deltas_apply_the_described_filters_within_each_utterance(batch, stage):
    filters = stage.describe(INFO).delta_filters
    for frames, result in zip(batch.split(), run(stage, batch).split(), strict=True):
        expected = np.einsum("bw,twd->tbd", filters, neighbours(frames, stage.reach()))
        assert_allclose(result, expected.reshape(result.shape), atol=1e-5)


def test_deltas_of_a_parabola_are_its_derivatives():
    t = np.arange(20.0)[:, None]
    assert_allclose(Deltas().apply(t**2, INFO, {})[4:-4], np.c_[t**2, 2 * t, 0 * t + 2][4:-4], atol=1e-4)


@pytest.mark.parametrize("earlier", [Deltas(), Stack()])
def test_deltas_of_context_are_refused(earlier):
    with pytest.raises(AsrError, match="before stack"):
        Deltas().describe(earlier.describe(INFO))


def test_stack_puts_the_frame_itself_first(batch):
    assert Stack().describe(INFO).static == 3
    for frames, result in zip(batch.split(), run(Stack(context=2), batch).split(), strict=True):
        assert_array_equal(result, neighbours(frames, 2)[:, [2, 0, 1, 3, 4]].reshape(result.shape))


def test_speaker_normalisation_pools_the_utterances(batch):
    centred = batch.frames - batch.frames.mean(axis=0)
    assert_allclose(run(Cmn(), batch).frames, centred, atol=1e-5)
    assert_allclose(run(Cmvn(), batch).frames, centred / centred.std(axis=0), atol=1e-5)


@pytest.mark.parametrize("kind", [Cmn, Cmvn, Heq])
def test_utterance_normalisation_treats_each_as_a_speaker(batch, kind):
    expected = [kind().apply(frames, INFO, {}) for frames in batch.split() if len(frames)]
    assert_array_equal(run(kind(scope="utterance"), batch).frames, np.concatenate(expected))


@pytest.mark.parametrize(
    ("stage", "change"), [(Cmn(), lambda x: x + 7), (Cmvn(), lambda x: 3 * x - 2), (Heq(), np.exp)]
)
def test_invariance(batch, stage, change):
    changed = batch.with_frames(change(batch.frames))
    assert_allclose(run(stage, changed).frames, run(stage, batch).frames, atol=1e-5)


@pytest.mark.parametrize("stage", [Cmn(), Cmvn(), Heq()])
def test_constant_columns_become_zero(stage):
    assert_allclose(stage.apply(np.full((333, 3), 61.7), INFO, {}), 0, atol=1e-6)


@pytest.mark.parametrize("kind", [Cmn, Cmvn, Heq])
@pytest.mark.parametrize("per", ["speaker", "utterance"])
def test_the_length_of_digital_silence_changes_nothing(batch, kind, per):
    def padded(count):
        silence = np.full((count, 3), -40.0)
        return Batch.of([np.vstack([silence, frames]) if len(frames) else frames for frames in batch.split()])

    brief, long = (run(kind(scope=per), padded(count)) for count in (1, 300))
    for short, frames in zip(brief.split(), long.split(), strict=True):
        assert_array_equal(frames, np.vstack([short[:1].repeat(299, axis=0), short]))
    assert not np.allclose(
        run(kind(scope=per, skip_repeats=False), padded(300)).frames, long.frames, atol=0.1
    )


def test_only_cmn_keeps_the_dct():
    infos = [stage.describe(INFO) for stage in (Cmn(), Cmvn(), Heq())]
    assert all(info.normalised for info in infos)
    assert [info.dct is INFO.dct for info in infos] == [True, False, False]


def test_heq_averages_tied_ranks(batch):
    x = batch.frames.round()
    ranks = (x[:, None] > x).sum(axis=1) + ((x[:, None] == x).sum(axis=1) + 1) / 2
    expected = np.vectorize(NormalDist().inv_cdf)((ranks - 0.5) / len(x))
    assert_allclose(Heq().apply(x, INFO, {}), expected, atol=1e-5)


def test_heq_of_few_frames_is_cmvn(batch):
    assert_array_equal(Heq().apply(batch.frames[:99], INFO, {}), Cmvn().apply(batch.frames[:99], INFO, {}))


def test_heq_restores_the_training_distribution():
    training = np.random.default_rng(1).uniform([0, 5, -9], [1, 7, -3], (3000, 3))
    stage = Heq(target="training")
    params = stage.fit(SimpleNamespace(sample_frames=lambda upstream, limit: training), None)
    assert_allclose(stage.apply(np.exp(training), INFO, params), training, atol=0.02)
    few = stage.apply(np.exp(training[:50]), INFO, params)
    assert_allclose([few.mean(0), few.std(0)], [training.mean(0), training.std(0)], atol=0.01)
