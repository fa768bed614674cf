import shutil

import pytest

import asr
from asr.config.layers import BUNDLED
from asr.config.schema import load_config
from asr.errors import AsrError

DEMO = BUNDLED / "data/demo"


@pytest.fixture
def retyped(tmp_path):
    """A copy of the demo corpus, with each transcript's words rewritten by a function."""

    def write(typed):
        shutil.copytree(DEMO, tmp_path, dirs_exist_ok=True)
        for part in ("train", "test"):
            rows = map(str.split, (DEMO / part / "text").read_text().splitlines())
            text = "".join(f"{key} {typed(words)}\n" for key, *words in rows)
            (tmp_path / part / "text").write_text(text, "utf-8")
        return {"train": tmp_path / "train", "test": tmp_path / "test"}

    return write


def as_typed(words):
    text = ", ".join(words).capitalize().replace("seven", "7").replace("right", "ri\u00adght")
    return f"ANNA: “{text}.” [door slams]"


def test_typed_text_gives_the_hypotheses_of_clean_text(retyped, small_config, demo_run, tmp_path):
    config = {"corpus": retyped(as_typed), "lexicon": DEMO / "lexicon.txt", "text": {"language": "en"}}
    result = asr.run(small_config | config, tmp_path / "out", jobs=1)
    assert result.sets["test"].hypotheses == demo_run.sets["test"].hypotheses
    assert result.sets["test"].score.wer == demo_run.sets["test"].score.wer
    count = len(result.sets["test"].hypotheses)
    assert result.as_dict()["normalised"]["test"]["speaker labels"] == count
    assert f"test: removed {count} notes" in (tmp_path / "out/report.html").read_text("utf-8")


def test_lm_text_and_word_lists_are_normalised(tmp_path):
    (tmp_path / "lm.txt").write_text("BOB: Stop, 7! [cough]\nLeft-right.\n")
    for source in ("text", "words"):
        config = {"corpus": "demo", "lm": {source: tmp_path / "lm.txt"}, "text": {"language": "en"}}
        assert set(asr.check(config)[1].language.given.words) == {"stop", "seven", "left", "right"}


def test_verbatim_changes_nothing(retyped):
    inputs = asr.check({"corpus": retyped(lambda words: "Yes, no."), "text": {"verbatim": True}})[1]
    assert inputs.train.utterances[0].words == ("Yes,", "no.")


def test_numerals_alone_are_refused_with_the_remedy(retyped):
    with pytest.raises(AsrError, match="language: CODE"):
        asr.check({"corpus": retyped(lambda words: "1 2")})


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ({"notes": "[x"}, "regular expression"),
        ({"language": "French"}, "language code"),
        ({"keep": ":", "drop": [":"]}, "both"),
        ({"verbatim": True, "keep": ":"}, "no rules"),
        ({"replace": {"a b": "c"}}, "no space"),
    ],
)
def test_bad_rules_are_refused(text, problem):
    with pytest.raises(AsrError, match=problem):
        load_config({"corpus": "demo", "text": text})


def test_with_no_lexicon_a_reference_finds_the_training_spelling(retyped):
    corpus = retyped(lambda words: "straße ırmak")
    test = corpus["test"] / "text"
    test.write_text(test.read_text("utf-8").replace("straße ırmak", "STRASSE, Irmak."), "utf-8")
    assert asr.check({"corpus": corpus})[1].tests["test"].utterances[0].words == ("straße", "ırmak")


def test_with_no_lexicon_bracketed_words_are_speech_if_they_occur_elsewhere(retyped):
    inputs = asr.check({"corpus": retyped(lambda words: "go (go) (bip) on")})[1]
    assert inputs.train.utterances[0].words == ("go", "go", "on")
