import csv
from pathlib import Path

import pytest

import asr
from asr.report.terminal import print_run
from asr.system.notes import Curve
from frontends.projections import STAGES

DEMO = Path(__file__).parents[2] / "data" / "demo"
FIXED = {"lm_weight": 16, "word_penalty": 0}


@pytest.fixture(scope="module")
def few_speakers(tmp_path_factory):
    """A config with six of the demo's training speakers and two of its test speakers."""
    folder = tmp_path_factory.mktemp("corpus")
    for name, count in (("train", 6), ("test", 2)):
        (folder / name).mkdir()
        speakers = tuple(f"{name}{number + 1:02}" for number in range(count))
        (folder / name / "wav.scp").write_text("".join(f"{s} {DEMO}/audio/{s}.ogg\n" for s in speakers))
        for file in ("segments", "text", "utt2spk"):
            lines = (DEMO / name / file).read_text().splitlines(keepends=True)
            (folder / name / file).write_text("".join(line for line in lines if line.startswith(speakers)))
    config = folder / "few.yaml"
    config.write_text(f"corpus: {{train: train, test: test}}\nlexicon: {DEMO / 'lexicon.txt'}\n")
    return config


def test_the_ablation_runs_every_method_with_equal_training(few_speakers):
    methods = {key.removeprefix("train.") for key in STAGES}
    narrow = {f"train.{method}.context": [1] for method in methods - {"mllt"}}
    narrow |= {f"train.{method}.dim": [20] for method in methods - {"mllt"}}
    overrides = {"extends": str(few_speakers), "decode": FIXED, "repeats": 1, "ablate": {"grid": narrow}}
    result = asr.ablate("ablate_projections", None, overrides, jobs=1)
    assert {name: variant.error for name, variant in result.variants.items() if variant.error} == {}
    runs = [variant.run for variant in result.variants.values()]
    assert methods <= {stage.name for run in runs for stage in run.config.train}
    assert len({sum(len(n.log_likelihood) for n in run.notes if isinstance(n, Curve)) for run in runs}) == 1
    for run in runs:
        last = [note for note in run.notes if isinstance(note, Curve)][-1].log_likelihood
        assert last[-1] > last[0]


def test_de_lda_in_place_of_the_dct_on_whole_words(few_speakers, tmp_path):
    train = [{"whole_word": {"iterations": 6, "alignments": 2, "states": 6}}, {"de_lda": {"context": 1}}]
    result = asr.run(
        few_speakers, tmp_path, {"frontend": ["fbank", "cmn"], "train": train, "decode": FIXED}, jobs=1
    )
    assert not result.system.model.tying.uses_context
    assert result.system.frontend.steps[-1].params["matrix"].shape == (40, 3 * 23 + 1)
    with (tmp_path / "confusions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert max(float(row["weight"]) for row in rows if row["kind"] == "phone-phone") > 0
    assert {float(row["weight"]) for row in rows if row["kind"] == "silence-phone"} == {0}
    assert "error rate against distance" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_phone_confusions_are_added_over_folds_and_repeats(few_speakers, tmp_path, capsys):
    train = [{"monophone": {"iterations": 4, "alignments": 2}}, {"de_lda": {"context": 1, "iterations": 2}}]
    overrides = {"train": train, "decode": FIXED, "cross_validate": 2, "repeats": 2}
    result = asr.run(few_speakers, tmp_path, overrides, jobs=1)
    with (tmp_path / "phone_confusions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(result.projections) == 4
    for row in rows[:5]:
        a, b = (result.system.model.tying.phones.index(row[side]) for side in ("phone_a", "phone_b"))
        counts = sum(record.pairs.frames[:, a, b] for record in result.projections)
        assert [int(row["lda_a_as_b"]), int(row["de_lda_a_as_b"])] == counts.tolist()
    assert all(row["phone_a"] != row["phone_b"] and "<" not in row["phone_a"] for row in rows)
    print_run(result, tmp_path)
    said = " ".join(capsys.readouterr().out.split())
    assert "minutes of training speech" in said and "over 4 trainings" in said and "over 0.99" in said
