from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import asr
from asr.cli.adapt import adapt
from asr.corpus.read import read_corpus
from asr.inference.personal import one_speaker, personalise
from asr.system.model_file import save_system

CORPUS = Path(__file__).parents[2] / "data/demo/test"


@pytest.fixture
def model(demo_run, tmp_path):
    save_system(demo_run.system, tmp_path / "model.asr")
    return tmp_path / "model.asr"


def test_a_personal_model_transcribes_its_speaker(model, tmp_path, capsys):
    adapt(model, CORPUS, tmp_path / "new/me.asr", speaker="test01")
    assert "11 with transcripts" in capsys.readouterr().out
    own = [u for u in read_corpus(CORPUS) if u.speaker == "test01"]
    personal = asr.load(tmp_path / "new/me.asr", jobs=1)

    def errors(ready):
        found = {t.id: t.text.split() for t in ready.transcribe_all(own)}
        return asr.score({u.id: u.words for u in own}, found).as_dict()["errors"]

    assert personal.system.adapters == ()
    assert personal.system.frontend.speaker.level == "transformed"
    assert errors(personal) <= errors(asr.load(model, jobs=1))


def test_transcripts_may_be_missing(demo_run):
    own = [u for u in read_corpus(CORPUS) if u.speaker == "test01"]
    partly = one_speaker(
        [replace(u, speaker=None, words=u.words if i % 2 else None) for i, u in enumerate(own)]
    )
    assert not np.allclose(
        personalise(demo_run.system, partly).model.gmm.means, demo_run.system.model.gmm.means
    )


def test_mistakes_are_refused_and_write_nothing(model, tmp_path):
    before, out, quiet = model.read_bytes(), tmp_path / "me.asr", tmp_path / "quiet"
    quiet.mkdir()
    soundfile.write(quiet / "nothing.wav", np.zeros(4000), 16000)
    for corpus, target, speaker, message in [
        (CORPUS, model, "test01", "exists already"),
        (CORPUS, tmp_path, "test01", "is a folder"),
        (CORPUS, out, None, "9 speakers"),
        (CORPUS, out, "test1", "no speaker 'test1'"),
        (quiet, out, None, "too little speech"),
    ]:
        with pytest.raises(asr.AsrError, match=message):
            adapt(model, corpus, target, speaker=speaker)
    assert model.read_bytes() == before
    assert not out.exists()


def test_typed_transcripts_adapt_as_clean_ones_do(demo_run):
    own = [u for u in read_corpus(CORPUS) if u.speaker == "test01"]
    typed = [
        replace(u, words=tuple(f"ANNA: “{', '.join(u.words).capitalize()}.” [door slams]".split()))
        for u in own
    ]
    clean, found = (personalise(demo_run.system, one_speaker(one)).model.gmm.means for one in (own, typed))
    assert not np.allclose(clean, demo_run.system.model.gmm.means)
    np.testing.assert_array_equal(found, clean)
