import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import asr
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.experiment.tuning import hold_out
from asr.scoring.transcripts import read_transcripts

QUICK = {
    "train": [{"monophone": {"iterations": 8, "alignments": 3}}],
    "decode": {"lm_weight": 12, "word_penalty": 0},
}


@pytest.fixture(scope="module")
def own_corpus(tmp_path_factory, small_config):
    """A third of the demo as folders of WAV and text, with every kind of unusable utterance in both sets."""
    root, inputs = tmp_path_factory.mktemp("own"), asr.check(small_config)[1]
    for name, utterances in (
        ("train", inputs.train.utterances[::3]),
        ("test", inputs.tests["test"].utterances[::6]),
    ):
        items = [(u.speaker, u.id, load_audio(u, 16000), " ".join(u.words)) for u in utterances]
        speaker, _, sound, words = items[0]
        odd = {"empty": sound[:0], "tiny": sound[:100], "brief": sound[:900], "nan": sound * np.nan}
        items += [(speaker, f"{name}-{kind}", samples, words) for kind, samples in odd.items()]
        items += [
            (speaker, f"{name}-zeros", 0 * sound, ""),
            (speaker, f"{name}-novel", sound / 2, f"{words} Zyzzyva"),
        ]
        for speaker, key, samples, text in items:
            (root / name / speaker).mkdir(parents=True, exist_ok=True)
            soundfile.write(root / name / speaker / f"{key}.wav", samples, 16000, "FLOAT")
            (root / name / speaker / f"{key}.txt").write_text(text)
    return {"train": str(root / "train"), "test": str(root / "test")}


def test_the_command_writes_a_run_that_scores_the_same(cli, tmp_path):
    done = cli("run", "demo", "--out", tmp_path, "--set", "train=[monophone, triphone]")
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "results.json").read_text())["sets"]["test"]
    assert 0 < results["wer"] < 30
    assert f"{results['wer']:.2f}" in done.stdout or f"{results['wer']:.1f}" in done.stdout
    references = {u.id: u.words for u in asr.check("demo")[1].tests["test"].utterances}
    assert asr.score(references, read_transcripts(tmp_path / "hyp/test.txt")).errors == results["errors"]
    assert {"model.asr", "config.yaml", "report.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "arguments", [("run", "nothing.yaml"), ("check", "demo", "--set", "x"), ("stages", "mfc")]
)
def test_a_mistake_exits_2_without_a_traceback(cli, arguments):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert "Traceback" not in done.stderr


def test_stages_shows_options_and_defaults(cli):
    assert "num_ceps: 13" in cli("stages", "mfcc").stdout


def test_light_commands_import_no_heavy_library(tmp_path):
    (tmp_path / "text").write_text("a one two\n")
    for arguments in (["--help"], ["score", "text", "text"]):
        command = [sys.executable, "-X", "importtime", "-m", "asr", *arguments]
        imported = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True).stderr
        assert "typer" in imported
        assert "numba" not in imported
        assert "librosa" not in imported


def test_results_do_not_depend_on_the_number_of_workers(demo_run, small_config):
    again = asr.run(small_config, jobs=3, cache=False)
    assert np.array_equal(again.system.model.gmm.means, demo_run.system.model.gmm.means)
    assert again.sets["test"].hypotheses == demo_run.sets["test"].hypotheses


def test_unusable_utterances_are_listed_and_count_as_deletions(own_corpus):
    lexicon = str(BUNDLED / "data/demo/lexicon.txt")
    result = asr.run({"corpus": own_corpus, "lexicon": {"path": lexicon, "g2p": False}, **QUICK})
    for name in ("train", "test"):
        reasons = {skipped.id.rpartition("-")[2]: skipped.reason for skipped in result.skipped[name]}
        assert set(reasons) == {"empty", "tiny", "brief", "nan", *["zeros"] * (name == "train")}
        assert "too short" in reasons["brief"]
        assert "NaN" in reasons["nan"]
    test = result.sets["test"]
    assert all(test.hypotheses[skipped.id] == () for skipped in result.skipped["test"])
    assert test.score.words == sum(len(u.words) for u in test.utterances)
    assert sum("zyzzyva (1)" in warning.lower() for warning in result.warnings) == 2


def test_the_default_recipe_copes_with_graphemes_and_unusable_utterances(own_corpus):
    result = asr.run({"corpus": own_corpus})
    assert result.system.text.spelling == "letters"
    assert result.sets["test"].score.wer < 70


def test_a_word_list_and_a_grammar_bound_the_hypotheses(small_config, tmp_path):
    (tmp_path / "words.txt").write_text("one\ntwo three\n")
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0;\ngrammar g;\npublic <s> = one | two three;\n")
    for lm in ({"words": str(tmp_path / "words.txt")}, str(tmp_path / "g.jsgf")):
        run = asr.run(small_config | {"lm": lm}, overrides=["decode.reject=false"])
        assert set(run.sets["test"].hypotheses.values()) == {("one",), ("two", "three")}


def test_phone_recognition_is_scored_on_phones(small_config, demo_run):
    result = asr.run(small_config | {"lm": {"phones": True, "order": 2}}, overrides=["decode.lm_weight=5"])
    test = result.sets["test"]
    assert {phone for words in test.hypotheses.values() for phone in words} <= set(
        demo_run.system.lexicon.phones
    )
    assert test.score.words > 2 * demo_run.sets["test"].score.words
    assert test.score.wer < 45


def test_held_out_speakers_are_forgotten_and_kept_from_the_language_model(demo_run, demo_data):
    system, speakers, others = hold_out(replace(demo_run.system, lm=None), demo_data)
    assert speakers
    assert not {speaker.name for speaker in speakers} & {u.speaker for u in others}
    frames = sum(u.seconds for u in others) * 100
    assert system.model.gmm.counts.sum() == pytest.approx(frames, rel=0.02)


def test_a_model_too_large_for_the_memory_is_refused_before_training(small_config, tmp_path, monkeypatch):
    (tmp_path / "words.txt").write_text("zero\none\n")
    monkeypatch.setattr("asr.search.size.BYTES_PER_NGRAM", 1 << 50)
    with pytest.raises(asr.AsrError, match="prune the language model"):
        asr.check(small_config | {"lm": {"words": tmp_path / "words.txt"}})


def test_utterance_ids_never_become_words_of_an_estimated_model(small_config, tmp_path):
    transcripts = BUNDLED / "data/demo/train/text"
    words = asr.check(small_config | {"lm": {"text": transcripts}})[1].language.fixed.words
    assert len(words) == len({word for line in read_transcripts(transcripts).values() for word in line})
    (tmp_path / "copy.txt").write_text(transcripts.read_text())
    with pytest.raises(asr.AsrError, match=r"utterance ids.*asr lm"):
        asr.check(small_config | {"lm": {"text": tmp_path / "copy.txt"}})


def test_a_text_joins_the_transcripts_that_a_model_may_learn_from(demo_run, small_config, tmp_path):
    (books := tmp_path / "books.txt").write_text("open zebra\n")
    _, inputs, warnings = asr.check(small_config | {"lm": {"text": books, "with_train": True}})
    assert not [warning for warning in warnings if "not in the language model" in warning]
    assert inputs.language.fixed is None
    some = inputs.train.utterances[:20]
    found = inputs.language.attach(demo_run.system, some).lm
    assert set(found.index) == {word.lower() for u in some for word in u.words} | {"open", "zebra"}
    assert found.score(some[0].words) > found.score(["zebra"] * len(some[0].words))


def test_check_names_the_copies_and_the_stages(cli):
    done = cli(
        "check", "robust", "--set", "corpus.name=demo", "--set", "train=[monophone]", "--set", "adapt=[]"
    )
    assert "minutes; copies by noise\n" in done.stdout
    assert "frontend: mfcc, vts, cmn, deltas\ntraining: monophone\nadapt: none\n" in done.stdout
