"""Which frames and which model each pass gets, whatever the recipe and whatever is remembered."""

from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.adaptation.fmllr import Fmllr
from asr.system import recogniser as recogniser_module
from asr.system import speech as speech_module
from asr.system.options import Step
from asr.system.recogniser import Recogniser
from asr.system.speaker_state import SpeakerState
from asr.system.speech import Speech, group_speakers

QUICK = {"iterations": 2, "alignments": 0}


@pytest.fixture(scope="module")
def speaker(demo_run):
    return group_speakers(demo_run.sets["test"].utterances)[0]


def trained(small_config, *stages, **more):
    stages = [{name: QUICK} for name in stages]
    return asr.run(small_config | {"train": [*small_config["train"], *stages], **more}, jobs=1)


def models_used(system, speech, monkeypatch):
    """For each search in turn, the name of the model that it was given."""
    names, search = [], recogniser_module.search
    known = {"final": system.model.gmm, **system.first_pass}

    def spy(graph, model, *rest):
        names.append(next(name for name, gmm in known.items() if np.array_equal(gmm.means, model.gmm.means)))
        return search(graph, model, *rest)

    monkeypatch.setattr(recogniser_module, "search", spy)
    Recogniser.of(system).recognise(speech)
    return names


@pytest.mark.parametrize(
    ("stages", "models"),
    [
        (["sat"], ["plain", "final"]),
        (["vtln"], ["plain", "final"]),
        (["vtln", "sat"], ["plain", "plain", "final"]),
        (["sat", "triphone"], ["plain", "final"]),
        (["vtln", "sat", "topology"], ["plain", "plain", "final"]),
        (["vtln", "triphone", "lda"], ["plain", "final"]),
        (["sat", "lda"], ["final", "final"]),
    ],
    ids=lambda names: "-".join(names),
)
def test_each_pass_uses_the_model_of_its_features(small_config, speaker, monkeypatch, stages, models):
    run = trained(small_config, *stages)
    assert models_used(run.system, Speech(speaker), monkeypatch) == models
    assert run.sets["test"].score.wer < 30


def test_an_adapter_may_spare_the_search_after_it(small_config, speaker, monkeypatch):
    run = trained(small_config, "vtln", "sat", adapt=[{"vtln": {"search": False}}])
    assert models_used(run.system, Speech(speaker), monkeypatch) == ["plain", "final"]


def test_too_little_speech_for_a_transform_keeps_the_first_pass_model(small_config, speaker, monkeypatch):
    run = trained(small_config, "sat", adapt=[{"fmllr": {"min_frames": 1e9}}])
    assert models_used(run.system, Speech(speaker), monkeypatch) == ["plain", "plain"]


@pytest.mark.parametrize("warp", [None, 0.9])
def test_a_selection_is_normalised_with_the_whole_speaker(demo_run, speaker, warp):
    frontend = demo_run.system.frontend.for_speaker(SpeakerState(warp))
    alone = Speech(speaker).select([1, 2]).select([1]).features(frontend).frames
    np.testing.assert_array_equal(alone, Speech(speaker).features(frontend).split()[2])


@pytest.mark.parametrize("iterations", [8, 9])
def test_no_result_depends_on_what_is_remembered(demo_run, demo_data, speaker, monkeypatch, iterations):
    stage = Fmllr(scope="utterance", iterations=iterations)
    system = replace(demo_run.system, adapters=(Step(stage, stage.fit(demo_run.system, demo_data)),))

    def frames(remembered):
        monkeypatch.setattr(speech_module, "REMEMBERED", remembered)
        last = Recogniser.of(system).recognise(Speech(speaker).select([0, 1, 2])).passes[-1]
        return np.concatenate([part.speech.features(part.system.frontend).frames for part in last])

    np.testing.assert_array_equal(frames(1), frames(100))
