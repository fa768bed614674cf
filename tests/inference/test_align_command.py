"""`asr align` with no model, and `asr.align`."""

import pytest
import soundfile
from typer.testing import CliRunner

import asr
from asr.cli.main import app
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus

DEMO = BUNDLED / "data/demo"


def command(*arguments):
    return CliRunner().invoke(app, ["align", *map(str, arguments), "--jobs", "1"], catch_exceptions=False)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    command(DEMO / "dev", "--out", out, "--lexicon", DEMO / "lexicon.txt")
    return out


def test_with_no_model_every_word_is_aligned(trained):
    words = sum(len(u.words) for u in read_corpus(DEMO / "dev"))
    assert len((trained / "words.ctm").read_text().splitlines()) == words


def test_the_model_that_is_left_gives_the_same_times_and_stays(trained):
    before = (trained / "phones.ctm").read_text()
    done = asr.align(DEMO / "dev", trained, trained / "model.asr", jobs=1)
    assert done.summary.aligned == done.transcripts
    assert (trained / "phones.ctm").read_text() == before
    assert (trained / "model.asr").exists()


def test_with_no_lexicon_the_phones_are_letters(tmp_path):
    done = asr.align(DEMO / "dev", tmp_path, recipe={"train": [{"monophone": {"iterations": 4}}]}, jobs=1)
    letters = {letter for u in read_corpus(DEMO / "dev") for letter in "".join(u.words).lower()}
    assert set(done.model.system.lexicon.phones) == letters


def test_one_sentence_is_aligned_with_a_warning(tmp_path, caplog):
    sentence = read_corpus(DEMO / "dev")[0]
    soundfile.write(tmp_path / "one.wav", load_audio(sentence, 8000), 8000)
    (tmp_path / "one.txt").write_text(" ".join(sentence.words))
    assert asr.align(tmp_path / "one.wav", tmp_path / "out", jobs=1).summary.aligned == 1
    assert "too little to learn the phones from" in caplog.text


def test_a_model_of_the_users_is_not_replaced(tmp_path):
    (tmp_path / "model.asr").write_text("mine")
    with pytest.raises(asr.AsrError, match="did not write this file"):
        asr.align(DEMO / "dev", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m.asr"], "name the corpus after it"),
        (["m.asr", "a", "b"], "give one corpus"),
        (["a", "--adapt"], "no model to adapt"),
        (["m.asr", "a", "--recipe", "default"], "not both"),
    ],
)
def test_arguments_that_cannot_go_together(arguments, message, tmp_path):
    with pytest.raises(asr.AsrError, match=message):
        command(*arguments, "--out", tmp_path)


def test_times_lie_between_frames_and_words_end_with_their_phones(trained):
    for done in asr.load(trained / "model.asr", jobs=1).align_all(read_corpus(DEMO / "test")[:3]):
        edges = [done.phones[0].start, *(phone.end for phone in done.phones)]
        assert edges[:-1] == [phone.start for phone in done.phones] == sorted(set(edges))[:-1]
        assert (edges[0], edges[-1]) == (done.segments[0].start, done.segments[0].end)
        assert {time for word in done.words for time in word[1:3]} <= set(edges)
        assert len({round(time % 0.01, 4) for time in edges}) > 5


def test_adapting_raises_the_likelihood_of_the_corpus(demo_run, tmp_path):
    def likelihood(model):
        return sum(t.segments[0].fit.log_likelihood for t in model.align_all(read_corpus(DEMO / "test")))

    given = asr.Model(demo_run.system, jobs=1)
    given.save(tmp_path / "given.asr")
    command(tmp_path / "given.asr", DEMO / "test", "--adapt", "--out", tmp_path / "out")
    assert likelihood(asr.load(tmp_path / "out/model.asr", jobs=1)) > likelihood(given) + 10
    with pytest.raises(asr.AsrError, match="would replace"):
        command(tmp_path / "out/model.asr", DEMO / "test", "--adapt", "--out", tmp_path / "out")
