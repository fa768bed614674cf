"""Training on long recordings that have only plain transcripts."""

import numpy as np
import pytest
import soundfile

import asr
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.experiment.preparation import prepare

DEMO = BUNDLED / "data/demo"


def write_long(folder, samples, words):
    soundfile.write(folder / "long.wav", np.concatenate(samples), 16000)
    (folder / "long.txt").write_text(" ".join(words))
    return {"corpus": {"train": str(folder)}, "lexicon": str(DEMO / "lexicon.txt")}


@pytest.fixture(scope="module")
def speech():
    utterances = read_corpus(DEMO / "train")[:160]
    return utterances, [load_audio(u, 16000) for u in utterances]


def test_a_long_recording_is_cut_into_parts_with_their_own_words(speech, context, tmp_path):
    utterances, samples = speech
    words = [word for u in utterances for word in u.words]
    job = asr.check(write_long(tmp_path, samples, words))
    assert [u.seconds > 300 for u in job.inputs.train.utterances] == [True]
    parts = prepare(job.config, context).inputs.train.utterances
    edges = np.cumsum([0, *map(len, samples)]) / 16000

    def heard(part):
        inside = np.flatnonzero((edges[1:] > part.audio.start) & (edges[:-1] < part.audio.end))
        return " ".join(word for i in inside for word in utterances[i].words).lower()

    assert sum(len(part.words) for part in parts) > 0.8 * len(words)
    assert np.mean([" ".join(part.words).lower() in heard(part) for part in parts]) > 0.95


def test_a_transcript_that_is_not_in_the_audio_is_refused(speech, tmp_path):
    utterances, samples = speech
    config = write_long(tmp_path, samples, [word for u in utterances for word in u.words][::-1])
    with pytest.raises(asr.AsrError, match="no model could be grown from long"):
        asr.run(config | {"train": ["monophone"]}, jobs=1)
