from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.errors import AsrError
from asr.neural.mlp import gradient, train_mlp
from asr.neural.network import forward
from asr.neural.tandem import Tandem
from asr.neural.tandem_adapter import TandemFmllr
from asr.phones.sample import Sample
from asr.phones.tree import phone_tree
from asr.runtime.pool import Threads
from asr.system.aligning import features_of
from asr.system.held_out import HeldOut
from asr.system.model_file import load_system, save_system
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech, group_speakers
from asr.training.triphone import Triphone

QUICK = {"examples": 30_000, "units": 31, "dim": 6, "iterations": 1}


@pytest.fixture(scope="module")
def few(demo_data):
    return demo_data.where(lambda speaker: speaker in demo_data.speakers[:6])


@pytest.fixture(scope="module")
def adapted_run(small_config):
    stages = [
        {"sat": {"iterations": 3, "alignments": 0, "transforms": 1}},
        {"tandem": QUICK | {"adapted": True}},
        {"mllt": {"updates": 1, "iterations": 1, "alignments": 0}},
    ]
    overrides = {"train": small_config["train"] + stages, "decode.lm_weight": 20, "decode.max_active": 300}
    return asr.run(small_config, overrides=overrides, jobs=1)


def test_the_gradient_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    layers = [random.normal(0, 0.5, shape) for shape in [(4, 6), (6, 5), (5, 3), (3, 4)]]
    batch = random.normal(size=(9, 3)), random.integers(4, size=9)
    for number, slope in enumerate(gradient(layers, *batch)[0]):
        for entry in np.ndindex(slope.shape):
            layers[number][entry] += 1e-6
            above = gradient(layers, *batch)[1]
            layers[number][entry] -= 2e-6
            below = gradient(layers, *batch)[1]
            layers[number][entry] += 1e-6
            assert slope[entry] == pytest.approx((above - below) / 2e-6, abs=1e-6)


def test_the_mlp_learns_xor_alike_on_one_thread_and_two():
    frames = np.random.default_rng(0).standard_normal((2000, 2), np.float32)
    sample = Sample(frames, np.arange(2000)[:, None], (frames.prod(axis=1) > 0).astype(int))
    one, two = (train_mlp(sample, (31, 3, 2), 100_000, 0.05, 0, Threads(jobs))[0] for jobs in (1, 2))
    assert all(map(np.array_equal, one, two))
    assert ((forward(one[:-1], frames)[-1] @ one[-1]).argmax(axis=1) == sample.labels).mean() > 0.93


@pytest.mark.parametrize(
    "options", [{}, {"classifier": "tree", "components": 100}, {"classifier": "tree", "kernel": "linear"}]
)
def test_decorrelated_scores_are_appended(demo_run, few, options):
    system = Tandem(**QUICK, **options).train(demo_run.system, few)
    old, new = (features_of(s, few)[0].frames for s in (demo_run.system, system))
    np.testing.assert_array_equal(new[:, :-6], old)
    scores = np.concatenate(list(few.map(lambda batch: batch.frames[:, -6:], features_of(system, few))))
    assert np.abs(np.corrcoef(scores.T) - np.eye(6)).max() < 0.5  # exact only with silence thinned


def test_keep_drops_inputs_from_the_features_but_not_from_the_classifier(demo_run, few):
    systems = (Tandem(**QUICK, keep=keep).train(demo_run.system, few) for keep in (None, 5))
    whole, cut = (features_of(system, few)[0].frames for system in systems)
    np.testing.assert_array_equal(cut, np.hstack([whole[:, :5], whole[:, -6:]]))


def test_the_tree_classifiers_layers_give_its_scores(demo_run):
    model, random = demo_run.system.model, np.random.default_rng(0)
    frames, labels = random.standard_normal((300, 4), np.float32), random.integers(model.gmm.n_pdfs, size=300)
    stage = Tandem(classifier="tree", components=50)
    layers, _ = stage.fit_tree(Sample(frames, np.arange(300)[:, None], labels), model)
    fitted = stage.classifier_for(phone_tree(model), standardise=False)
    fitted.fit(frames, np.array(model.tying.phones)[model.tying.pdf_phone][labels])
    scores = forward(layers, frames, "cos")[-1][:, 1:] * np.sqrt(2 / 50)
    np.testing.assert_allclose(scores, fitted.decision_function(frames), atol=1e-4)


def test_no_test_speech_reaches_the_fit(small_config, monkeypatch):
    seen, learn = [], Tandem._learn
    monkeypatch.setattr(Tandem, "_learn", lambda *args: seen.extend(args[2].utterances) or learn(*args))
    stages = [*small_config["train"], {"tandem": QUICK | {"seed": 1}}]
    result = asr.run(small_config, overrides={"train": stages, "decode.max_active": 300}, jobs=1)
    unseen = {u.speaker for decoded in result.sets.values() for u in decoded.utterances}
    assert seen
    assert not unseen & {u.speaker for u in seen}
    assert result.sets["test"].score.wer < 30


def test_speech_held_out_for_tuning_is_not_in_the_sample(demo_run, few):
    system, held = demo_run.system, HeldOut.of(few)
    sampled = set(map(bytes, Tandem()._sample(system, few).frames))
    for speaker in few.speakers:
        batch = Speech(speaker, few.context.store).features(system.frontend)
        for utterance, frames in zip(speaker.utterances, batch.split(), strict=True):
            assert sampled.isdisjoint(map(bytes, frames)) == (utterance in held)
    assert held.ids


def test_after_sat_the_speakers_transform_goes_beneath_the_classifier(adapted_run, tmp_path):
    save_system(adapted_run.system, tmp_path / "model.asr")
    system, decoded = load_system(tmp_path / "model.asr"), adapted_run.sets["test"]
    speaker = group_speakers(decoded.utterances)[0]
    recognition = Recogniser.of(system).recognise(Speech(speaker))
    frontend = recognition.passes[-1][0].system.frontend
    names = [step.stage.name for step in frontend.steps]
    transform = frontend.steps[names.index("tandem_features") - 1].stage.label
    assert transform in frontend.speaker.transforms
    assert {label for state in adapted_run.system.speakers.values() for label in state.transforms} == {
        transform
    }
    assert recognition.transcripts() == [decoded.hypotheses[u.id] for u in speaker.utterances]
    assert decoded.score.wer < 30


@pytest.mark.parametrize(
    ("stages", "remedy"),
    [
        ([{"tandem": {"adapted": True}}], "needs sat before it"),
        (["sat", "tandem"], "adapted: true"),
        (["sat", "lda", {"tandem": {"adapted": True}}], "needs sat before it"),
        (["tandem", "tandem"], "once"),
    ],
)
def test_a_misplaced_tandem_is_refused_before_training(small_config, stages, remedy):
    with pytest.raises(AsrError, match=remedy):
        asr.check(small_config | {"train": ["monophone", *stages]})


def test_the_adapter_without_its_training_is_refused_before_training(small_config):
    with pytest.raises(AsrError, match="under train"):
        asr.check(small_config | {"adapt": ["tandem"]})


def test_the_adapter_refuses_a_system_that_it_cannot_serve(demo_run, adapted_run, few):
    system = adapted_run.system
    with pytest.raises(AsrError, match="after sat under train"):
        TandemFmllr().fit(demo_run.system, few)
    with pytest.raises(AsrError, match="new trees"):
        TandemFmllr().fit(
            Triphone(iterations=1, alignments=0).train(replace(system, first_pass={}), few), few
        )
