from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import asr
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.system.model_file import save_system

DEMO = BUNDLED / "data/demo"
QUICK = {"iterations": 3, "alignments": 1}


@pytest.fixture(scope="session")
def rich_run(small_config):
    """A recipe with a projection, speaker-adaptive training and an adapter."""
    return asr.run(small_config | {"train": [*small_config["train"], {"lda": QUICK}, {"sat": QUICK}]}, jobs=1)


@pytest.fixture(scope="session")
def model_file(rich_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.asr"
    save_system(rich_run.system, path)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return asr.load(model_file)


@pytest.fixture(scope="session")
def demo_test():
    return DEMO / "test"


@pytest.fixture(scope="session")
def spoken(rich_run, model):
    """The demo's test utterances, with their samples."""
    utterances = rich_run.sets["test"].utterances
    return [SimpleNamespace(id=u.id, words=u.words, samples=load_audio(u, model.rate)) for u in utterances]


@pytest.fixture(scope="session")
def joined(spoken, model, tmp_path_factory):
    """Four speakers in one file, with the span of the utterance that each word lies in."""
    parts, path = spoken[:48], tmp_path_factory.mktemp("joined") / "joined.wav"
    soundfile.write(path, np.concatenate([u.samples for u in parts]), model.rate)
    edges = np.cumsum([0, *(len(u.samples) for u in parts)]) / model.rate
    spans = [(edges[i], edges[i + 1]) for i, u in enumerate(parts) for _ in u.words]
    return SimpleNamespace(path=path, parts=parts, words=[w for u in parts for w in u.words], spans=spans)


@pytest.fixture(scope="session")
def whole_words(small_config):
    recipe = {"train": [{"whole_word": {"iterations": 5, "alignments": 2}}]}
    return asr.Model(asr.run(small_config | recipe, jobs=1).system)
