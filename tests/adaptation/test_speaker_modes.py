"""Enrolment, clustering, and who may read the transcripts."""

from dataclasses import replace

import pytest

import asr
from asr.experiment.evaluation import evaluate
from asr.experiment.speaker_groups import regrouped
from asr.system.dataset import Dataset


@pytest.fixture(scope="module")
def decode(small_config, context):
    """The result for two test speakers. With `wrong`, every transcript is replaced by one word."""
    _, inputs, _ = asr.check(small_config)
    test = inputs.tests["test"]

    def run(adapt, wrong=False, **speakers):
        config = asr.load_config(small_config | {"adapt": adapt, "speakers": speakers})
        utterances = [u for u in test.utterances if u.speaker in ("test01", "test02")]
        if wrong:  # new content too, so that no cached hypothesis is served
            word = utterances[0].words[0]
            utterances = [replace(u, words=(word,) * 3, content=f"{u.content}'") for u in utterances]
        chosen = replace(inputs, dev=None, tests={"test": replace(test, utterances=utterances)})
        return evaluate(config, chosen, context).sets["test"]

    return run


EAGER = [{"map": {"prior_frames": 0.01}}]


@pytest.mark.parametrize(
    ("adapt", "speakers"),
    [
        (["vtln", "fmllr", *EAGER], {}),
        ([{"map": {"prior_frames": 0.01, "scope": "utterance"}}], {}),
        (EAGER, {"enrol_seconds": "all"}),
        (EAGER, {"test": "clusters"}),
    ],
)
def test_unsupervised_modes_never_read_the_reference(decode, adapt, speakers):
    assert decode(adapt, wrong=True, **speakers).hypotheses == decode(adapt, **speakers).hypotheses


def test_supervised_enrolment_does_read_it(decode):
    options = {"enrol_seconds": "all", "supervised": True}
    assert decode(EAGER, wrong=True, **options).hypotheses != decode(EAGER, **options).hypotheses


def test_every_enrolment_is_scored_on_the_same_later_utterances(decode):
    none, brief, long = (decode(["fmllr"], enrol_seconds=s, supervised=s == "all") for s in (0, 2, "all"))
    everything = decode([]).utterances
    assert none.utterances == brief.utterances == long.utterances == everything[6:11] + everything[17:]
    assert none.hypotheses == dict(long.earlier["unadapted"].hypotheses)


def test_supervision_needs_enrolment_and_enrolment_needs_speakers(decode):
    with pytest.raises(asr.AsrError, match="enrol_seconds"):
        decode(["fmllr"], supervised=True)
    with pytest.raises(asr.AsrError, match="several utterances"):
        decode(["fmllr"], enrol_seconds=5, test="utterances")


def test_clusters_stand_in_for_missing_labels_only(demo_run, demo_data):
    config, rate = demo_run.config, demo_run.system.frontend.rate
    kept = regrouped(demo_data, "labels", config, rate).utterances
    assert {u.id: u.speaker for u in kept} == {u.id: u.speaker for u in demo_data.utterances}
    some = [u if u.speaker == "train01" else replace(u, speaker=None) for u in demo_data.utterances[:100]]
    found = regrouped(Dataset.of(some, demo_data.context), "labels", config, rate)
    truth = {u.id: u.speaker for u in demo_data.utterances}
    voices = [[truth[u.id] for u in speaker.utterances] for speaker in found.speakers]
    assert ["train01"] * 12 in voices
    assert len(voices) < len(some) / 3
    assert sum(max(map(own.count, own)) for own in voices) > 0.7 * len(some)


def test_the_ablation_runs(tmp_path):
    quick = {
        "train": [{"monophone": {"iterations": 12, "alignments": 5}}],
        "decode": {"lm_weight": 16, "word_penalty": 0},
        "repeats": 1,
        "ablate.grid": {"speakers.enrol_seconds": [2, "all"]},
    }
    asr.ablate("ablate_adaptation", tmp_path, quick, only=["eigenvoice"], jobs=1)
    assert "eigenvoice, enrol_seconds=all" in (tmp_path / "report.html").read_text(encoding="utf-8")
