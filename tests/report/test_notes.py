import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from asr.report.axes import linear_axis, log_axis
from asr.report.charts import MOST_POINTS
from asr.report.html import render_notes
from asr.report.tables import MOST_ROWS
from asr.system.notes import Curve, Heatmap, Plot, Series, Table

HOSTILE = '"><script>alert(1)</script>'


def plotted(*series, log_y=False):
    return render_notes("page", [Plot("plot", "x", "y", series, log_y=log_y)])


def dots(page):
    return np.array(re.findall(r'<circle cx="([^%]*)%" cy="([^%]*)%"', page), float)


def picture(page):
    data = base64.b64decode(re.search(r"data:image/png;base64,([^\"]*)", page)[1])
    return np.asarray(Image.open(io.BytesIO(data)).convert("L"), int)


def test_every_text_in_every_note_is_escaped():
    h, one = HOSTILE, np.ones(1)
    notes = [
        Table(h, {h: np.array([h])}, h, file=h),
        Plot(h, h, h, tuple(Series(h, np.array([h]), one, s, (h,)) for s in ("line", "points", "bars")), h),
        Heatmap(h, np.ones((1, 1)), (h,), (h,), h),
        Curve(h, one, 1, 1),
    ]
    page = render_notes(h, notes)
    assert "<script" not in page
    assert page.count("&lt;script&gt;") >= 20


def test_a_long_table_is_cut_and_says_where_the_rest_is():
    page = render_notes(
        "page", [Table("pairs", {"name": np.array([f"r{i}" for i in range(5000)])}, file="p.csv")]
    )
    assert re.findall(r">r(\d+)</td>", page) == [str(i) for i in range(MOST_ROWS)]
    assert "5,000 rows" in page
    assert "p.csv" in page


def test_numbers_keep_their_significant_digits():
    columns = {
        "n": np.array([1234567, 0, 1]),
        "x": np.array([0.12345, np.nan, -np.inf]),
        "tiny": np.full(3, 2e-7),
    }
    cells = re.findall(r'<td class="number">(.*?)</td>', render_notes("page", [Table("t", columns)]))
    assert cells[:3] == ["1,234,567", "0.1235", "2e−07"]
    assert (cells[4], cells[7]) == ("–", "−∞")


@pytest.mark.parametrize("log_y", [False, True])
def test_points_lie_at_the_ticks_that_name_their_values(log_y):
    y = np.array([1.0, 10, 100] if log_y else [0.0, 20, 100])
    page = plotted(Series("s", np.array([2.0, 4, 10]), y, "points"), log_y=log_y)
    across = {float(v): float(at) for at, v in re.findall(r'<svg x="([^%]*)%".*?>([\d.]+)</text>', page)}
    up = {float(v): float(at) for at, v in re.findall(r'<svg y="([^%]*)%".*?>([\d.]+)</text>', page)}
    np.testing.assert_allclose(dots(page), [(across[a], up[b]) for a, b in zip((2, 4, 10), y, strict=True)])
    assert up[100] < up[y[0]]


def test_bars_are_proportional_and_side_by_side():
    kinds = np.array(["a", "b"])
    page = plotted(
        Series("p", kinds, np.array([1, 4]), "bars"), Series("q", kinds, np.array([2, -1]), "bars")
    )
    boxes = re.findall(r'<rect x="(.*?)%" y="(.*?)%" width="(.*?)%" height="(.*?)%"', page)
    x, y, width, height = np.array(boxes, float).T
    np.testing.assert_allclose(height / height[0], [1, 4, 2, 1], atol=0.01)
    np.testing.assert_allclose(x[2:], (x + width)[:2], atol=0.02)
    assert y[3] == pytest.approx(y[0] + height[0])


def test_a_huge_scatter_is_thinned_but_keeps_its_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    y[-1] = 9
    page = plotted(Series("pairs", x, y, "points"))
    assert MOST_POINTS / 2 < len(dots(page)) <= MOST_POINTS
    assert "pairs: 9<" in page
    assert "of 200,000 points" in page


@pytest.mark.parametrize("style", ["line", "points", "bars"])
@pytest.mark.parametrize("log_y", [False, True])
@pytest.mark.parametrize(("y", "marks"), [([], 0), ([3.0], 1), ([2.0] * 3, 3), ([np.nan, np.inf, 1.0], 1)])
def test_degenerate_series_draw_what_they_can(style, log_y, y, marks):
    page = plotted(Series("s", np.arange(len(y)), np.array(y), style), log_y=log_y)
    assert len(re.findall("<circle|<rect", page)) == marks
    assert not re.search(r"\b(nan|inf)\b", page)


def test_axes_have_a_few_distinct_ticks_at_any_scale():
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = rng.normal(size=3) * 10.0 ** rng.integers(-4, 3) + rng.choice([0, 90])
        for axis in (linear_axis(values), log_axis(values.clip(-40, 40) / 10)):
            assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 10
            assert all(axis.low <= tick <= axis.high for tick in axis.ticks)


def test_row_zero_is_at_the_top_of_a_matrix_and_the_bottom_of_a_picture():
    values = np.array([[1.0, 0, 0], [0, 0, 0]])
    matrix = picture(render_notes("page", [Heatmap("m", values, ("a", "b"), ("a", "b"))]))
    spectrogram = picture(render_notes("page", [Heatmap("m", values)]))
    assert matrix.shape == spectrogram.shape == (2, 3)
    assert matrix[0, 0] < matrix[0, 1] == matrix[1, 0]
    assert spectrogram[1, 0] > spectrogram[1, 1] == spectrogram[0, 0]


@pytest.mark.parametrize("values", [np.zeros((0, 3)), np.full((2, 2), np.nan)])
def test_a_heat_map_without_values_says_so(values):
    assert "no values" in render_notes("page", [Heatmap("m", values)])


def test_the_documented_example(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", manual, re.S)[1], {})
    assert "<h3>Spectrum</h3>" in Path("notes.html").read_text(encoding="utf-8")
