from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.training.pronunciations import Pronunciations
from asr.training.trainer import Schedule, Trainer


@pytest.mark.parametrize("method", ["viterbi", "baum_welch"])
def test_plain_em_never_loses_likelihood_in_any_order(demo_run, demo_data, method):
    curves = []
    for speakers in (demo_data.speakers[:12], demo_data.speakers[11::-1]):
        data = Dataset.of_speakers(speakers, demo_data.context)
        schedule = Schedule(iterations=5, alignments=0, method=method, variance_smoothing=0)
        curves.append(Trainer(demo_run.system, data, schedule).run("em").notes[-1].log_likelihood)
    assert (np.diff(curves[0]) > 0).all()
    np.testing.assert_allclose(curves[0], curves[1], atol=1e-3)


@pytest.mark.parametrize(
    "train",
    [
        [{"whole_word": {"iterations": 10, "alignments": 4}}],
        [{"monophone": {"iterations": 12, "method": "baum_welch"}}],
        [{"monophone": {"iterations": 12, "alignments": 5, "subset_minutes": 5}}],
        [
            {"monophone": {"iterations": 12, "alignments": 5}},
            {"triphone": {"cross_word": False, "states": 200}},
        ],
    ],
    ids=["whole words", "Baum-Welch", "from a subset", "word-internal"],
)
def test_each_kind_of_model_recognises_the_demo(small_config, train):
    assert asr.run(small_config | {"train": train}).sets["test"].score.wer < 45


def test_learnt_pauses_match_the_alignment(demo_run, demo_data):
    system = demo_run.system
    learnt = Pronunciations(smoothing=1e-6).train(system, demo_data).lexicon
    paused = []
    for alignment in demo_data.map(lambda alignment: alignment, align(system, demo_data)):
        words = alignment.words(system.model.tying)
        for i in range(len(words.label) - 1):
            if (
                alignment.vocabulary[words.label[i]].word.lower() == "nine"
                and words.utterance[i + 1] == words.utterance[i]
            ):
                paused.append(words.start[i + 1] > words.stop[i])
    assert len(paused) > 10
    assert learnt.lookup("nine")[0].silence_after == pytest.approx(np.clip(np.mean(paused), 0.03, 0.97))


def test_an_unused_pronunciation_becomes_unlikely(demo_run, demo_data):
    lexicon = demo_run.system.lexicon
    wrong = replace(lexicon.lookup("nine")[0], phones=lexicon.lookup("six")[0].phones)
    system = replace(
        demo_run.system, lexicon=replace(lexicon, pronunciations=(*lexicon.pronunciations, wrong))
    )
    right, unused = Pronunciations().train(system, demo_data).lexicon.lookup("nine")
    assert right.probability == 1
    assert unused.probability < 0.15
