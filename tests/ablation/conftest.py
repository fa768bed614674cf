import shutil

import numpy as np
import pytest
import soundfile
import yaml

from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.runtime import store
from asr.system.system import System

CONFIG = {
    "corpus": {"train": "train", "test": "test"},
    "lexicon": "lexicon.txt",
    "repeats": 1,
    "phone_confusions": False,
    "frontend": ["mfcc", "cmn", "deltas"],
    "train": [{"monophone": {"iterations": 3, "alignments": 2, "gaussians": 100}}],
    "decode": {"lm_weight": 16, "word_penalty": 0, "beam": 6},
}


@pytest.fixture(scope="session")
def _tiny(tmp_path_factory):
    """Six training speakers and two test speakers of the demo corpus, with a file for each utterance."""
    root = tmp_path_factory.mktemp("tiny")
    for part, speakers in (("train", 6), ("test", 2)):
        listed = read_corpus(BUNDLED / "data/demo" / part)
        kept = [u for u in listed if int(u.speaker[-2:]) <= speakers and int(u.id[-2:]) <= 3]
        (root / part).mkdir()
        for u in kept:
            soundfile.write(root / part / f"{u.id}.wav", load_audio(u, 8000), 8000)
        (root / part / "wav.scp").write_text("".join(f"{u.id} {u.id}.wav\n" for u in kept))
        (root / part / "text").write_text("".join(f"{u.id} {' '.join(u.words)}\n" for u in kept))
        (root / part / "utt2spk").write_text("".join(f"{u.id} {u.speaker}\n" for u in kept))
    shutil.copy(BUNDLED / "data/demo/lexicon.txt", root)
    (root / "tiny.yaml").write_text(yaml.safe_dump(CONFIG))
    return root


@pytest.fixture
def project(_tiny, tmp_path, monkeypatch):
    """The working folder: a copy of the tiny corpus, with tiny.yaml and an empty cache."""
    shutil.copytree(_tiny, tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("ASR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "project"


@pytest.fixture
def computed(monkeypatch):
    """What was computed since the last call: stages by name, `frames`, `first pass` and `decoding`."""
    names, write = [], store.write_archive

    def spy(path, entry, codec):
        value, detail = entry[1][0], entry[1][-1]
        kind = "decoding" if isinstance(value, dict) else "other"
        if isinstance(value, np.ndarray) and isinstance(entry[1][1], np.ndarray):
            kind = "frames" if value.ndim == 2 else "first pass"
        names.append(detail[-1][0] if isinstance(value, System) else kind)
        write(path, entry, codec)

    def drain(other=False):
        found, names[:] = [name for name in names if other or name != "other"], []
        return found

    monkeypatch.setattr(store, "write_archive", spy)
    return drain
