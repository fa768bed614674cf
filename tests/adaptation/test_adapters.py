"""Every adapter on the demo corpus's synthetic speech."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

import asr
from asr.adaptation import STAGES
from asr.adaptation.regression_tree import SILENCE, grow_tree
from asr.adaptation.vtln import Vtln
from asr.search.compile import transcript_graph
from asr.system.adaptation_data import AdaptationData, speech_shares
from asr.system.aligning import force
from asr.system.model_file import load_system, save_system
from asr.system.options import Step
from asr.system.recogniser import Recogniser
from asr.system.registry import stage_class
from asr.system.speech import Speech, group_speakers
from asr.training.first_pass import with_first_pass
from asr.training.sat import Sat
from asr.training.vtln import Vtln as TrainVtln

VARIANTS = [(key.removeprefix("adapt."), {}) for key in STAGES] + [
    ("eigenvoice", {"space": "ml", "tie": "gaussian", "weights": "ml", "dims": 3}),
    ("eigen_mllr", {"space": "lda", "confidence": True}),
]


@pytest.fixture(scope="module")
def speaker(demo_run):
    return group_speakers(demo_run.sets["test"].utterances)[0]


@pytest.fixture(scope="module", params=VARIANTS, ids=str)
def step(request, demo_run, demo_data):
    stage = stage_class("adapt", request.param[0])(**request.param[1])
    return Step(stage, stage.fit(demo_run.system, demo_data))


def aligned(system, speech, transcripts):
    graph = transcript_graph(transcripts, system.lexicon, system.model.tying)
    return AdaptationData(speech, force(graph, system.model_in_use, speech.features(system.frontend)))


def likelihood(system, data):
    """For each frame of speech, with the Jacobian of any speaker transform."""
    posteriors, matrices = data.posteriors(system), system.frontend.speaker.transforms.values()
    jacobian = sum(np.linalg.slogdet(matrix[:, :-1])[1] for matrix in matrices)
    return posteriors.log_likelihood / posteriors.weight.sum() + jacobian


def test_adapting_raises_the_likelihood_and_survives_the_model_file(step, demo_run, speaker, tmp_path):
    save_system(replace(demo_run.system, adapters=(step,)), tmp_path / "model.asr")
    system = load_system(tmp_path / "model.asr")
    data = aligned(system, Speech(speaker), [u.words for u in speaker.utterances])
    adapted = system.adapters[0].stage.adapt(system, data, system.adapters[0].params)
    if step.stage.name == "vtln":
        assert 0.76 <= adapted.frontend.speaker.warp <= 1.24
    else:
        assert likelihood(adapted, data) > likelihood(system, data) + 0.05


@pytest.mark.parametrize("samples", [0, 16000])
def test_silence_or_nothing_leaves_the_system_alone(step, demo_run, samples):
    system = demo_run.system
    data = aligned(system, Speech([np.zeros(samples, np.float32)]), [()])
    adapted = step.stage.adapt(system, data, step.params)
    assert adapted.frontend.key == system.frontend.key
    np.testing.assert_array_equal(adapted.model.gmm.means, system.model.gmm.means)


def test_one_second_does_no_harm_to_the_rest(step, demo_run, speaker):
    system = demo_run.system
    data = aligned(system, Speech(speaker), [u.words for u in speaker.utterances])
    second = replace(data, weights=np.arange(len(data.alignment.pdf)) < 100)
    assert likelihood(step.stage.adapt(system, second, step.params), data) > likelihood(system, data) - 1


def test_self_adaptation_sees_one_utterance_at_a_time(step, demo_run, speaker):
    alone = Step(step.stage.model_copy(update={"scope": "utterance"}), step.params)
    recognition = Recogniser.of(replace(demo_run.system, adapters=(alone,))).recognise(
        Speech(speaker).select([0, 1])
    )
    assert [len(part.speech) for part in recognition.passes[-1]] == [1, 1]
    assert all(recognition.transcripts())


def test_the_regression_tree_keeps_silence_apart(demo_run):
    leaf = grow_tree(demo_run.system.model, 6)["leaf"]
    assert len(set(leaf)) == 7
    assert ((leaf == SILENCE) == (speech_shares(demo_run.system.model) == 0)).all()


@pytest.fixture(scope="module")
def warped(demo_run, demo_data):
    return TrainVtln().train(demo_run.system, demo_data)


def test_resampling_moves_the_warp_by_its_ratio(warped, demo_data, speaker):
    rate, stage = warped.frontend.rate, Vtln(lowest=0.7, highest=1.3)

    def warp(ratio):
        speech = Speech([soxr.resample(s.samples, rate, rate * ratio) for s in Speech(speaker).signals(rate)])
        data = aligned(warped, speech, [u.words for u in speaker.utterances])
        return stage.adapt(warped, data, stage.fit(warped, demo_data)).frontend.speaker.warp

    assert warp(0.92) / warp(1) == pytest.approx(0.92, abs=0.025)


def test_vtln_is_left_out_when_no_speaker_can_be_tried(demo_run, demo_data, caplog):
    assert TrainVtln(min_frames=10**6).train(demo_run.system, demo_data) is demo_run.system
    assert "vtln is left out" in caplog.text


def test_sat_keeps_the_warps_and_fits_better_than_its_first_pass(warped, demo_data):
    system = with_first_pass(Sat(iterations=4, alignments=0).train(warped, demo_data), demo_data)
    assert all(
        state.warp == warped.speakers[key].warp and len(state.transforms) == 1
        for key, state in system.speakers.items()
    )
    own = demo_data.speakers[0]
    data = aligned(system, Speech(own), [u.words for u in own.utterances])
    adapted = replace(system, frontend=system.frontend.for_speaker(system.speakers[own.key]))
    assert likelihood(adapted, data) > likelihood(system.settled(), data) > likelihood(system, data)


def test_a_warp_after_another_adapter_is_refused(small_config):
    with pytest.raises(asr.AsrError, match=r"\[vtln, fmllr\]"):
        asr.check(small_config | {"adapt": ["fmllr", "vtln"]})
