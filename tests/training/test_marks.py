"""A letter with a tone or length mark shares its base letter's states until a tree asks about the mark."""

import numpy as np
import pytest

import asr
from asr.acoustic.clustering import grow_trees
from asr.acoustic.tying import N_POSITIONS, Tying
from asr.config.layers import BUNDLED
from asr.inference.model import Model
from asr.language.lexicon import GARBAGE, SILENCE
from asr.language.marks import bases_and_marks
from asr.system.aligning import align
from asr.system.dataset import Dataset

ACUTE = "\u0301"


def test_only_tone_and_length_marks_are_split_off():
    bases, marks = bases_and_marks(["á", "aː", "č", "ñ", "ọ́", "ώ"])
    assert (bases, marks) == (("a", "ñ", "č", "ω", "ọ"), ("", "ː", ACUTE))


@pytest.mark.parametrize("shift", [0, 3])
def test_a_tree_asks_about_the_mark_only_if_it_changes_the_sound(shift):
    tying, rng = Tying.untied([SILENCE, GARBAGE, "a"], [2, 2, 2], ("", ACUTE)), np.random.default_rng(0)
    contexts = np.array([(4, 0, 0, position) for position in range(tying.n_positions)])
    frames = [rng.normal(shift * (position >= N_POSITIONS), 1, (200, 3)) for position in contexts[:, 3]]
    rows = np.array([[len(x), *x.sum(axis=0), *(x * x).sum(axis=0)] for x in frames])
    plain, marked = grow_trees(tying, contexts, rows, 20).pdfs_in(contexts).reshape(2, N_POSITIONS)
    assert len(set(plain)) == len(set(marked)) == 1
    assert (plain[0] != marked[0]) == bool(shift)


def test_marks_reach_the_search_the_alignment_and_the_model_file(small_config, context, tmp_path):
    (tmp_path / "table.txt").write_text("e -> é / _ #\ne -> e", "utf-8")
    text = {"marks": "shared", "spelling": tmp_path / "table.txt"}
    corpus = {"train": BUNDLED / "data/demo/dev"}
    config = small_config | {"corpus": corpus, "text": text}
    system, utterances = asr.run(config, jobs=1).system, asr.check(config)[1].train.utterances
    tying = system.model.tying
    assert "é" not in tying.phones and tying.marks == ("", ACUTE)
    data = Dataset.of(utterances, context)
    for agrees in data.sharded(
        lambda found: tying.pdfs_in(found.contexts(tying, True)) == found.pdf[found.pdf >= 0],
        align(system, data),
    ):
        assert agrees.all()
    Model(system).save(tmp_path / "model.asr")
    one = next(u for u in utterances if "one" in u.words)
    (done,) = asr.load(tmp_path / "model.asr", jobs=1).align_all([one])
    assert "o n é" in " ".join(phone.text for phone in done.phones) and not done.missing
