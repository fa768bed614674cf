"""Words that the lexicon lacks, from a config to a stored model and its alignments."""

import pytest
from typer.testing import CliRunner

import asr
from asr.cli.main import app
from asr.config.layers import BUNDLED
from asr.language.g2p import learning
from asr.language.lexicon_file import read_lexicon

DEMO = BUNDLED / "data/demo"
REMOVED = {"sixty", "light"}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"
    lines = (DEMO / "lexicon.txt").read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if line.split()[0] not in REMOVED))
    return {
        "corpus": "demo",
        "lexicon": str(path),
        "frontend": ["mfcc", "cmn", "deltas"],
        "train": ["monophone"],
        "adapt": [],
        "decode": {"lm_weight": 16, "word_penalty": 0},
    }


@pytest.fixture(scope="module")
def out(config, tmp_path_factory):
    asr.run(config, folder := tmp_path_factory.mktemp("run"), jobs=1)
    return folder


def words_in(path):
    return {p.word for p in read_lexicon(path).pronunciations}


def test_a_run_guesses_lists_and_recognises_them(out, monkeypatch):
    assert words_in(out / "guessed_lexicon.txt") == REMOVED
    assert (
        set((out / "hyp/test.txt").read_text().split()) | set((out / "hyp/dev.txt").read_text().split())
        >= REMOVED
    )
    monkeypatch.setattr(learning, "learn_g2p", None)  # the model file has its guesses
    system = asr.load(out / "model.asr").system
    assert system.lexicon_for(system.lm.words).lookup("sixty")[0].guessed


def test_nothing_is_learnt_if_no_word_is_missing(monkeypatch):
    monkeypatch.setattr(learning, "learn_g2p", None)
    assert asr.check("demo").inputs.guesses == ()


def test_corrections_replace_the_guesses(config, tmp_path):
    (extra := tmp_path / "extra.txt").write_text("light\t1.0000\tL AY T\nzero Z IY R OW\n")
    inputs = asr.check(config, {"lexicon.extra": str(extra)}).inputs
    assert {p.word for p in inputs.guesses} == {"sixty"}
    assert [p.phones for p in inputs.training_lexicon.lookup("zero")] == [("Z", "IY", "R", "OW")]
    extra.write_text("light L AI T\n")
    with pytest.raises(asr.AsrError, match="no phones AI, which are used for light"):
        asr.check(config, {"lexicon.extra": str(extra)})


def test_turned_off_they_are_garbage(config):
    job = asr.check(config, {"lexicon.g2p": False})
    assert job.inputs.guesses == ()
    assert any("2 words are not in the lexicon, so a garbage model absorbs" in w for w in job.warnings)


def test_a_word_list_is_guessed_as_far_as_its_letters_are_known(out, caplog):
    system = asr.load(out / "model.asr").using(words=["nest", "你好"]).system
    assert system.lexicon.lookup("nest")[0].phones == ("N", "EH", "S", "T")
    assert "will not be recognised: 你" in caplog.text


def test_align_lists_guesses_and_keeps_the_file_when_it_is_passed_back(out, tmp_path):
    command = ["align", str(out / "model.asr"), str(DEMO / "test"), "--jobs", "1", "--out", str(tmp_path)]
    guesses, missing = tmp_path / "guessed_lexicon.txt", tmp_path / "missing_words.txt"
    assert "guessed_lexicon.txt" in CliRunner().invoke(app, command).stdout
    guessed = words_in(guesses)
    assert guessed <= REMOVED and missing.read_text() == ""
    assert "guessed_lexicon.txt" not in CliRunner().invoke(app, [*command, "--lexicon", str(guesses)]).stdout
    assert words_in(guesses) == guessed
    CliRunner().invoke(app, [*command, "--no-g2p"])
    assert set(missing.read_text().split()[::2]) == guessed
