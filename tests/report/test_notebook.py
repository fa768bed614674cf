"""Results at a prompt, in a notebook and in a paper."""

import json
from html import unescape
from pathlib import Path

import numpy as np
import pytest

import asr
from asr.experiment.results import AblationResult, Row, VariantResult
from asr.scoring.significance import Comparison
from asr.system.notes import Heatmap, Plot, Series

NAME = "<b>a_1 & $x"


@pytest.fixture
def result(demo_run, spoken, decoded):
    """Three trainings each of a baseline and a worse variant on two sets, and a variant that failed."""
    rows, variants = [], {}
    for name, extras, p in (("base", (0, 1, 2), None), (NAME, (3, 4, 5), 0.004)):
        variants[name] = VariantResult(name, "", {}, demo_run)
        sets = [decoded(spoken[:8], lambda u, n=n: u.words + ("um",) * n) for n in extras]
        change = p and Comparison(3.0, 1.0, 5.0, p, "speaker", 9, (3, 3), 0.5, 4.0)
        scores = [one.score for one in sets]
        rows += [Row(name, s, sets[0], 1.0, "base", change, p, p and 1.5, scores) for s in ("near", "far")]
    variants["broken"] = VariantResult("broken", "", {}, None, "no luck")
    notes = (
        Plot("Rates", "x", "y", (Series("$a^", np.array(["p", "q"]), np.ones(2), "bars"),), log_y=True),
        Heatmap("Rates", np.array([[1.0, -2.0], [np.nan, 0.0]]), ("a", "b"), ("c", "d")),
    )
    return AblationResult(demo_run.config, variants, rows, notes, [])


def test_reprs_and_views_are_short_and_keep_text_as_text(result, demo_run):
    score = demo_run.sets["test"].score
    for value in (result, demo_run, score, asr.Model(demo_run.system)):
        assert len(repr(value)) < 1500
        assert len(value._repr_html_()) < 3000
        assert "<table>" in value._repr_html_()
    assert len(repr([result.rows, result.variants, demo_run.sets, demo_run.system])) < 2000
    assert f"{score.wer:.2f}" in repr(demo_run)
    assert NAME not in result._repr_html_()
    assert NAME in unescape(result._repr_html_())
    assert {"ablate", "run", "load", "table", "figures"} <= set(dir(asr))
    assert "import_module" not in dir(asr)


def test_pandas_takes_rows_as_they_are(result, demo_run):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(result.rows)
    assert frame.pivot(index="variant", columns="set", values="wer").loc[NAME, "far"] == result.rows[-1].wer
    assert (frame["repeats"] == 3).all()
    score = demo_run.sets["test"].score
    assert pandas.DataFrame(demo_run.rows).set_index("set")["wer"]["test"] == score.wer
    assert pandas.DataFrame(score.rows)["errors"].sum() == score.errors
    json.dumps(result.as_dict(), allow_nan=False)


def test_paper_tables_have_sets_as_columns_with_spreads_and_marks(result):
    step = 100 * 8 / result.rows[0]["words"]
    head, _, base, worse, broken, _, caption = asr.table(result, sdi=True, decimals=1).splitlines()
    assert head == "| variant | near | S | D | I | far | S | D | I |"
    assert base == "| base" + f" | {step:.1f} ± {step:.1f} | 0.0 | 0.0 | {step:.1f}" * 2 + " |"
    assert rf"| {4 * step:.1f} ± {step:.1f}\*\* |" in worse
    assert broken.startswith("| broken | failed |")
    assert "1.5 on near" in caption
    latex = asr.table(result, "latex")
    assert rf"a\_1 \& \$x & {4 * step:.2f} $\pm$ {step:.2f}\rlap{{$^{{**}}$}} & " in latex
    assert latex.isascii()


def test_a_figure_is_shown_and_saved_alone(result, demo_run, tmp_path):
    found = asr.figures(result)
    assert {"Change against the baseline: far", "Rates", "Rates (2)"} <= set(found)
    curves = asr.figures(demo_run)["Training curves"]
    curves.save(tmp_path / "one.html")
    page = (tmp_path / "one.html").read_text(encoding="utf-8")
    assert (page.count("<article"), page.count("<polyline")) == (1, 2)
    assert page in unescape(curves._repr_html_())
    with pytest.raises(asr.AsrError, match=r"only as \.html"):
        found["All variants"].save(tmp_path / "table.pdf")


@pytest.mark.parametrize("title", ["Change against the baseline: far", "Rates", "Rates (2)"])
def test_plots_are_saved_for_papers(result, tmp_path, title):
    pytest.importorskip("matplotlib")
    asr.figures(result)[title].save(tmp_path / "plot.pdf")
    assert Path(tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


def test_what_check_returns_is_short_too(small_config):
    assert "utterances" in (shown := repr(asr.check(small_config))) and len(shown) < 300
