"""Models that earlier releases stored must give the words that they gave then."""

from pathlib import Path

import pytest

import asr
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus

TESTS = Path(__file__).parents[1]
STORED = TESTS / "guards/stored"
DEMO_TEST = TESTS.parent / "data/demo/test"
CHANGED_WORDS = 1
"""Another processor's rounding may turn one close decision."""


def rows(text):
    return [line.split() for line in text.splitlines()]


def by_id(text):
    return {name: words for name, *words in rows(text)}


def stored(name):
    return (STORED / name).read_text()


def changed_words(expected, heard):
    assert heard.keys() == expected.keys()
    return asr.score(expected, heard).errors


def transcribed(model, utterances):
    return {t.id: t.text.split() for t in model.transcribe_all(utterances)}


@pytest.fixture(scope="module")
def speech():
    """Three speakers, labelled so that the adapters have enough speech to act."""
    return [u for u in read_corpus(DEMO_TEST) if u.speaker <= "test03"]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_version_gives_its_words(speech, version):
    model = asr.load(TESTS / f"inference/version{version}.asr", jobs=1)
    lines = rows((TESTS / f"inference/version{version}.txt").read_text())
    expected = {u.id: words for u, words in zip(speech[:12], lines, strict=True)}
    heard = {u.id: model.transcribe(load_audio(u, 16000), 16000).text.split() for u in speech[:12]}
    assert changed_words(expected, heard) <= CHANGED_WORDS


@pytest.mark.parametrize("name", ["default", "personal", "graphemes", "phones"])
def test_a_stored_model_gives_its_words_before_and_after_saving_again(speech, tmp_path, name):
    model = asr.load(STORED / f"{name}.asr", jobs=1)
    heard = transcribed(model, speech)
    assert changed_words(by_id(stored(f"{name}.txt")), heard) <= CHANGED_WORDS
    model.save(tmp_path / "again.asr")
    assert transcribed(asr.load(tmp_path / "again.asr", jobs=1), speech) == heard


def test_a_stored_graphemic_model_spells_new_words(cli):
    done = cli("transcribe", STORED / "graphemes.asr", DEMO_TEST, "--words", STORED / "words.txt", "--loop")
    assert done.returncode == 0, done.stderr
    expected, everything = by_id(stored("graphemes_words.txt")), by_id(done.stdout)
    heard = {name: everything[name] for name in expected}
    assert changed_words(expected, heard) <= CHANGED_WORDS
    assert {"sevin", "stopp"} <= {word for words in heard.values() for word in words}


def test_a_stored_model_gives_its_word_times(speech):
    aligned = asr.load(STORED / "default.asr", jobs=1).align_all([u for u in speech if u.speaker == "test01"])
    words = [(t.id, word) for t in sorted(aligned, key=lambda t: t.id) for word in t.words]
    expected = rows(stored("default_times.txt"))
    assert [[name, word.text] for name, word in words] == [row[:2] for row in expected]
    times = [time for _, word in words for time in (word.start, word.end)]
    expected_times = [float(time) for row in expected for time in row[2:]]
    assert times == pytest.approx(expected_times, abs=0.011)
    assert sum(abs(a - b) > 0.001 for a, b in zip(times, expected_times, strict=True)) <= 2


def test_adapting_a_stored_model_gives_the_stored_personal_model(cli, speech, tmp_path):
    done = cli(
        "adapt", STORED / "default.asr", DEMO_TEST, "--speaker", "test01", "--out", tmp_path / "me.asr"
    )
    assert done.returncode == 0, done.stderr
    heard = transcribed(asr.load(tmp_path / "me.asr", jobs=1), speech)
    assert changed_words(by_id(stored("personal.txt")), heard) <= CHANGED_WORDS
