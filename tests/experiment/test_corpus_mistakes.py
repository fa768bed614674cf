"""Corpora with mistakes: each is found, named and kept from doing harm."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import asr
from asr.config.layers import BUNDLED
from asr.config.schema import load_config
from asr.corpus.audio import load_audio
from asr.experiment.evaluation import evaluate, training_data
from asr.experiment.screening import screen
from asr.report.description import describe
from asr.report.terminal import print_run
from asr.system.dataset import Dataset
from asr.training.flat_start import Monophone

LEXICON = BUNDLED / "data/demo/lexicon.txt"
QUICK = {"train": ["monophone"], "decode": {"lm_weight": 12, "word_penalty": 0}}


@pytest.fixture(scope="module")
def demo():
    return asr.check({"corpus": "demo", "train": ["monophone"]})


def training_on(inputs, utterances):
    return replace(inputs, train=replace(inputs.train, utterances=utterances), dev=None, tests={})


def shifted(utterances, count):
    return [replace(u, words=utterances[i + 1].words) if i < count else u for i, u in enumerate(utterances)]


def write(folder, utterances, texts=None, suffix="wav"):
    """`texts` replaces transcripts by place; None writes no file."""
    for place, u in enumerate(utterances):
        (folder / u.speaker).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / u.speaker / f"{u.id}.{suffix}", load_audio(u, 16000), 16000)
        if (text := (texts or {}).get(place, " ".join(u.words))) is not None:
            (folder / u.speaker / f"{u.id}.txt").write_text(text)
    return str(folder)


def test_a_clean_corpus_loses_nothing_and_trains_once(demo, context, monkeypatch):
    inputs, calls, train = training_on(demo.inputs, demo.inputs.train.utterances[1::2]), [], Monophone.train
    monkeypatch.setattr(Monophone, "train", lambda *arguments: calls.append(1) or train(*arguments))
    result = evaluate(load_config(demo.config, {"decode": QUICK["decode"]}), inputs, context)
    assert (result.skipped["train"], result.warnings, len(calls)) == ([], [], 1)


def test_dropped_rows_leave_no_trace_in_the_models_or_the_tuning(demo, context):
    rows = shifted(demo.inputs.train.utterances[::2], 15)
    faulty = evaluate(demo.config, training_on(demo.inputs, rows), context)
    dropped = {s.id for s in faulty.skipped["train"]}
    assert len(dropped) >= 12 and dropped <= {u.id for u in rows[:15]}
    unscreened = demo.config.model_copy(update={"drop_misfits": False})
    right = evaluate(unscreened, training_on(demo.inputs, [u for u in rows if u.id not in dropped]), context)
    assert np.array_equal(faulty.system.model.gmm.means, right.system.model.gmm.means)
    assert np.array_equal(faulty.system.lm.logp, right.system.lm.logp)
    assert faulty.system.decode == right.system.decode


def test_half_of_the_rows_shifted_are_found_unless_that_is_turned_off(demo, context):
    half = len(demo.inputs.train.utterances) // 2
    rows = shifted(demo.inputs.train.utterances, half)
    inputs = training_on(demo.inputs, rows)
    data = training_data(inputs, context)
    kept = {u.id for u in screen(demo.config, inputs, data).data.utterances}
    assert sum(u.id in kept for u in rows[:half]) <= 0.05 * half
    assert sum(u.id in kept for u in rows[half:]) >= 0.95 * half
    assert screen(demo.config.model_copy(update={"drop_misfits": False}), inputs, data).data is data


def test_copies_go_with_their_original(context):
    config, inputs, _ = asr.check({"corpus": "demo", **QUICK}, {"corpus.train.augment": [{"speed": {}}]})
    inputs = training_on(inputs, shifted(inputs.train.utterances[::4], 1))
    data, wrong = training_data(inputs, context), inputs.train.utterances[0].id
    gone = {u.id for u in data.utterances} - {u.id for u in screen(config, inputs, data).data.utterances}
    assert len(gone) > 1
    assert gone == {u.id for u in data.utterances if (u.source or u).id == wrong}


def test_a_run_lists_all_that_it_leaves_out(demo, tmp_path, capsys):
    train, test = demo.inputs.train.utterances[::2], demo.inputs.tests["test"].utterances[:8]
    texts = {0: "", 1: " ... ", 2: None, 3: " ".join(train[40].words)}
    novel = dict.fromkeys(range(2, 5), "zyzzyva aardvark")
    corpus = {
        "train": write(tmp_path / "a", train, texts),
        "test": write(tmp_path / "b", test, {0: "", 1: None} | novel),
    }
    out = tmp_path / "out"
    result = asr.run({"corpus": corpus, "lexicon": str(LEXICON), **QUICK}, out, jobs=1)
    reasons = {s.id: s.reason for s in result.skipped["train"]}
    assert set(reasons) == {u.id for u in train[:4]}
    for u, reason in zip(train, ["empty", "empty", "no transcript", "does not fit"], strict=False):
        assert reason in reasons[u.id]
    assert [s.id for s in result.skipped["test"]] == [test[1].id]
    assert result.sets["test"].score.sentences == 7
    for start in ("train: 2 utterances have an empty", "test: 1 utterances have an empty", "train: 1 of"):
        assert any(warning.startswith(start) for warning in result.warnings)
    [row] = csv.DictReader((out / "misfits.csv").read_text().splitlines())
    assert (row["id"], row["text"]) == (train[3].id, texts[3])
    assert 0.19 < float(row["misfit"]) < 1
    print_run(result, out)
    score = result.sets["test"].score
    for shown in (capsys.readouterr().out, (out / "report.html").read_text()):
        assert train[3].id in shown and "do not fit" in shown
        assert f"CER {score.cer:.2f}%" in shown
        assert f"{6 / score.words:.1%} of the words are unknown" in shown


def test_check_describes_the_data(demo, tmp_path):
    train = demo.inputs.train.utterances[:4]
    (tmp_path / "lexicon.txt").write_text("no N OW\nknow N OW\none W AH N\nboing B OY NG\nnew N UW\n")
    (tmp_path / "words.txt").write_text("no\none\nboing\n")
    texts = {0: "no one", 1: "no no", 2: "one", 3: ""}
    corpus = {
        "train": write(tmp_path / "a", train, texts),
        "test": write(tmp_path / "b", train[:3], {0: "No one", 1: "know boing", 2: ""}, "ogg"),
    }
    config = {"corpus": corpus, "lexicon": str(tmp_path / "lexicon.txt")}
    _, inputs, warnings = asr.check(config | {"lm": {"words": str(tmp_path / "words.txt")}})
    assert [line.strip() for line in describe(inputs) if line.startswith(" ")] == [
        "5 words; empty transcripts: 1",
        "4 words; empty transcripts: 1",
        "out-of-vocabulary (OOV) rate: 25.0% (1 of 4 words), so the WER has a floor of 25.0%",
        "overlap with training: 1 utterances",
        "N 5, OW 3, AH 2, W 2, B 0, NG 0, OY 0, UW 0",
    ]
    assert any(f"the audio of {train[0].id} is also in the training set" in w for w in warnings)
    [untrained] = [warning for warning in warnings if "no training speech" in warning]
    assert "B (in boing), NG (in boing), OY (in boing);" in untrained


def test_the_first_model_is_not_trained_again_for_a_few_misfits(small_config, context):
    config, inputs, _ = asr.check(small_config)
    one, *others = inputs.train.utterances
    data = Dataset.of([replace(one, words=others[40].words), *others], context)
    screening = screen(config, inputs, data)
    assert one.id in {skipped.id for skipped in screening.skipped}
    assert screening.begin_on is data
