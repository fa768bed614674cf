import json

import numpy as np
import pytest
import soundfile

import asr
from asr.errors import AsrError
from asr.phones.sample import draw_sample
from asr.system.affine import stack_frames

TONES = {"h#": 0, "iy": 300, "ix": 900, "s": 5000, "q": 2500}


@pytest.fixture(scope="module")
def timit(tmp_path_factory):
    """TIMIT's layout, with a tone for each phone."""
    root, random = tmp_path_factory.mktemp("timit"), np.random.default_rng(0)
    for part, speaker in [("train", "fa0"), ("train", "fb0"), ("test", "mc0")]:
        (folder := root / part / "dr1" / speaker).mkdir(parents=True)
        phones = random.permutation([*TONES] * 2)
        hertz = np.repeat([TONES[phone] for phone in phones], 3200)
        samples = 0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / 16000) + random.normal(0, 0.01, len(hertz))
        soundfile.write(folder / "si1.wav", samples, 16000)
        (folder / "si1.wrd").write_text(f"0 {len(samples)} see\n")
        (folder / "si1.phn").write_text(
            "".join(f"{i * 3200} {i * 3200 + 3200} {p}\n" for i, p in enumerate(phones))
        )
    return {"corpus": {"train": root / "train", "test": root / "test"}, "train": ["monophone"]}


def test_the_synthetic_experiment_has_the_published_order(tmp_path):
    result = asr.classify("classify_synthetic", tmp_path, ["classify.seeds=2"])
    tree, flat, greedy = result.sets["test"].values()
    assert len(result.tree) == 121
    assert ((tree.distances < flat.distances) & (flat.distances < greedy.distances)).all()
    assert ((tree.errors < flat.errors) & (flat.errors < greedy.errors)).all()
    assert greedy.errors.min() >= 100 * 40 / 121
    assert result.summary().columns["published"][0] == "0.05 / 5.0%"
    saved = json.loads((tmp_path / "classification.json").read_text())["sets"]["test"]["tree"]
    assert (saved["examples"], saved["tree_distance"]) == (121 * 50, tree.distances.mean())


def test_the_command_needs_no_corpus_for_synthetic_data(cli, tmp_path):
    (tmp_path / "toy.yaml").write_text("classify: {synthetic: {depth: 2}}")
    done = cli("classify", "toy.yaml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "greedy" in done.stdout
    assert "published" not in done.stdout
    assert "Errors by tree distance" in (tmp_path / "runs/toy/classification.html").read_text("utf-8")


def test_aligned_frames_are_called_model_labelled(small_config, demo_run, tmp_path):
    overrides = {"train": small_config["train"], "classify.train_per_phone": 300}
    result = asr.classify("classify_phones", tmp_path, overrides, jobs=1)
    assert list(result.sets) == ["dev", "test"]
    assert result.classifiers["tree"].n_features_in_ == 195
    assert result.sets["test"]["tree"].errors[0] < 60
    assert "model-labelled" in (tmp_path / "classification.html").read_text("utf-8")


def test_a_corpus_gives_its_own_labels(timit):
    result = asr.classify(timit, overrides={"classify": {"fold": "timit39", "context": 0}}, jobs=1)
    outcome = result.sets["test"]["flat"]
    counts = dict(zip(result.tree.names, outcome.confusions[0].sum(axis=1).tolist(), strict=True))
    expected = dict.fromkeys(["sil", "iy", "ih", "s"], 40)
    assert {name: n for name, n in counts.items() if n} == pytest.approx(expected, abs=2)
    assert outcome.errors[0] < 15
    assert "model-labelled" not in result.labels


def test_a_phone_missing_from_the_users_tree_is_named(timit, tmp_path):
    (tmp_path / "tree.yaml").write_text("vowels: [iy, ix]\nothers: [s, h#]")
    with pytest.raises(AsrError, match="lacks 'q'"):
        asr.classify(timit, overrides={"classify.tree": tmp_path / "tree.yaml"})


@pytest.mark.parametrize(
    ("config", "setting", "message"),
    [
        ("classify_synthetic", "classify.kernal=rbf", "did you mean 'kernel'"),
        ("classify_synthetic", "clasify.kernel=rbf", "did you mean 'classify'"),
        ("classify_synthetic", "classify.synthetic.depth=9", "over the limit"),
        ("classify_synthetic", "classify.context=3", "does not apply"),
        ("classify_phones", "classify.labels=corpus", "has no phone labels"),
    ],
)
def test_mistakes_are_explained(config, setting, message):
    with pytest.raises(AsrError, match=message):
        asr.classify(config, overrides=[setting])


def test_a_sample_holds_each_labels_share_of_the_stacked_frames(demo_run, demo_data):
    features = demo_data.features(demo_run.system.frontend)
    labels = demo_data.sharded(lambda batch: np.arange(len(batch.frames)) % 3 - 1, features)
    sample = draw_sample(demo_data, features, labels, np.array([1.0, 0.1]), context=1)
    stacked = np.concatenate(list(demo_data.map(lambda batch: stack_frames(batch, 1)[1::3], features)))
    np.testing.assert_array_equal(sample.inputs(sample.labels == 0), stacked)
    assert np.count_nonzero(sample.labels) == pytest.approx(len(stacked) / 10, rel=0.01)
