import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import asr
from asr.report import exports
from asr.scoring.significance import holm
from asr.system.dataset import Dataset

LAST_STAGES = """
from asr.system.aligning import align
from asr.system.stage import TrainStage

class Look(TrainStage):
    name = "look"
    number: int = 0

    def train(self, system, data):
        align(system, data)
        return 1 / 0 if self.number < 0 else system
"""


def test_variants_share_all_upstream_work(project, computed, monkeypatch):
    Path("look.py").write_text(LAST_STAGES)
    columns, make = [], Dataset.sharded
    monkeypatch.setattr(Dataset, "sharded", lambda *a, **k: columns.append(1) or make(*a, **k))

    def work(count):
        section = {"grid": {"train.look.number": list(range(count))}}
        train = [{"monophone": {"iterations": 2}}, "look"]
        columns.clear()
        asr.ablate(
            "tiny.yaml", None, {"plugins": ["look.py"], "train": train, "ablate": section}, cache=False
        )
        return Counter(computed()), len(columns)

    (one, columns_of_one), (four, columns_of_four) = work(1), work(4)
    assert four - one == {"look": 3, "decoding": 3}
    assert columns_of_four == columns_of_one  # features, graphs and alignments


def test_table_files_and_plot(project):
    name = '=<b>a_1|&,"x"'
    section = {"variants": {name: {"frontend": ["mfcc"]}}, "grid": {"decode.beam": [3, 8]}}
    result = asr.ablate("tiny.yaml", "out", {"ablate": section, "repeats": 2}, jobs=1)
    rows = {row.variant: row for row in result.rows}
    changed, baseline = rows[f"{name}, beam=8"], rows["baseline, beam=8"]
    alone = asr.run(Path("out", result.variants[changed.variant].folder, "config.yaml"), cache=False)
    assert alone.sets["test"].hypotheses == changed.result.hypotheses
    assert changed.change.difference == pytest.approx(changed.wer - baseline.wer)
    assert changed.wer == pytest.approx(sum(score.wer for score in alone.scores("test")) / 2)
    tested = [row for row in result.rows if row.change]
    assert [row.p_holm for row in tested] == holm(row.change.p_value for row in tested)
    assert len(tested) == 2

    (plot,) = result.notes
    assert [(s.label, s.x.tolist()) for s in plot.series] == [("baseline", [3, 8]), (name, [3, 8])]
    assert plot.series[1].y[1] == changed.wer

    record = list(csv.DictReader(Path("out/ablation.csv").read_text().splitlines()))[-1]
    assert (record["variant"], float(record["change"])) == ("'" + changed.variant, changed.change.difference)
    assert json.loads(Path("out/ablation.json").read_text())["rows"][-1]["variant"] == changed.variant
    assert r"=\<b\>a_1\|\&" in Path("out/ablation.md").read_text()
    assert r"=\textless{}b\textgreater{}a\_1\textbar{}\&" in Path("out/ablation.tex").read_text()
    assert "<b>a_1" not in Path("out/report.html").read_text(encoding="utf-8")


def test_failed_variants_stop_no_other_and_set_the_exit_status(project, cli):
    Path("look.py").write_text(LAST_STAGES)
    Path("x.yaml").write_text(
        "extends: tiny.yaml\nplugins: [look.py]\nablate:\n  variants:\n    typo: {frontend: [mfc]}\n"
        "    crash: {train: [{monophone: {iterations: 1}}, {look: {number: -1}}]}\n"
        "    ../fine: {decode.beam: 4}\n"
    )
    done = cli("ablate", "x.yaml", "--out", "out", "--jobs", 1)
    assert done.returncode == 1
    assert "typo failed: " in done.stdout
    assert "crash failed: ZeroDivisionError" in done.stdout
    assert Path("out/variants/fine/hyp/test.txt").is_file()
    with pytest.raises(asr.AsrError, match=r"variant 'typo': x\.yaml:5"):
        asr.check("x.yaml")


def test_variants_scored_on_other_references_are_not_compared(project):
    result = asr.ablate("tiny.yaml", None, {"ablate": {"variants": {"phones": {"lm.phones": True}}}}, jobs=1)
    assert [row.change for row in result.rows] == [None, None]
    assert result.cells()[2][4] == "n/a"


def test_the_bundled_front_end_ablation_runs(project):
    overrides = {"extends": "tiny.yaml", "train": [{"monophone": {"iterations": 2}}]}
    result = asr.ablate("ablate_frontends", None, overrides, jobs=1)
    assert not result.failed
    assert len({row.result.score.errors for row in result.rows}) > 1


def test_csv_tables_round_trip(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_CHUNK_ROWS", 2)
    words = ["=1+1", 'a "b", c', "-", "é\n", "100%s"]
    exports.write_csv(
        tmp_path / "t.csv", {"@w": np.array(words), "n": np.arange(-2, 3), "x": np.arange(5) / -4}
    )
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'@w", "n", "x"]
    assert [row[0] for row in rows] == ["'=1+1", words[1], "'-", *words[3:]]
    assert [(int(n), float(x)) for _, n, x in rows] == [(i - 2, i / -4) for i in range(5)]
