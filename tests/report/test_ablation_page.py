import re
from dataclasses import replace

import numpy as np
import pytest

from asr.corpus.utterance import Skipped
from asr.report.variants import BUDGET
from asr.system.notes import Heatmap, Table
from compensation.subtraction import SpectralSubtraction


def test_changes_lie_on_the_axis_and_only_corrected_significance_is_coloured(ablation):
    page = ablation(
        base=(2, None, {}),
        good=(1, (-6, -4, -2, 0.01), {}),
        bad=(3, (2, 4, 6, 0.01), {}),
        unsure=(3, (2, 2, 4, 0.2), {}),
        open=(3, (-np.inf, 2, np.inf, 1.0), {}),
    )
    ruler = re.search(r'<svg class="span ruler">.*?</svg>', page)[0]
    at = {float(value): x for x, value in re.findall(r'x="([^%]*)%" y="15">(.*?)<', ruler)}
    drawn = re.findall(r'class="interval" x1="(.*?)%" x2="(.*?)%".*?cx="(.*?)%"', page)
    slope = (float(at[4]) - float(at[0])) / 4
    expected = float(at[0]) + slope * np.array([[-6, -2, -4], [2, 6, 4], [2, 4, 2], [-np.inf, np.inf, 2]])
    np.testing.assert_allclose(np.array(drawn, float), expected.clip(0, 100), atol=0.05)
    assert re.findall(r'<svg class="span ([a-z ]*)"><title>', page) == [
        "",
        "better",
        "worse",
        "",
        " unbounded",
    ]
    assert "good is lowest: 4.00 points below base, significant (p = 0.010)" in page
    assert "1 better, 1 worse, 2 within chance" in page
    assert "Utterances under good" in page


def test_the_spectra_are_of_a_variant_that_compensates_though_another_is_lowest(
    ablation, demo_run, noisy_set
):
    frontend = replace(demo_run.system.frontend, filters=(SpectralSubtraction(),))
    noisy = {"sets": {"test": noisy_set}}
    page = ablation(
        base=(0, None, noisy),
        subtracted=(0, (-1, 0, 1, 1.0), noisy | {"system": replace(demo_run.system, frontend=frontend)}),
    )
    assert "Utterances under base" in page
    assert "One utterance in cafe_10dB, under subtracted" in page
    assert re.findall(r'alt="Spectrogram, (\w+)"', page) == ["clean", "noisy", "compensated"]


def test_a_lead_that_could_be_chance_is_called_so(ablation):
    assert "which could be chance (p = 0.300)" in ablation(base=(2, None, {}), new=(1, (-3, -1, 1, 0.3), {}))


def test_a_variant_scored_on_other_references_cannot_be_the_lowest(ablation):
    assert "base is lowest, and is the baseline" in ablation(base=(2, None, {}), other=(0, None, {}))


@pytest.mark.parametrize("specs", [{}, {"orphan": (1, None, {})}])
def test_failures_are_shown_even_when_nothing_can_be_compared(ablation, specs):
    page = ablation(**specs)
    assert "broken: &lt;b&gt;no&lt;/b&gt; luck" in page
    assert "Against the baseline" not in page


def test_what_variants_share_is_shown_once(ablation):
    shared = {"notes": (Table("Pairs", {"n": np.arange(3)}),), "skipped": {"train": [Skipped("u1", "short")]}}
    own = shared | {"notes": (*shared["notes"], Table("Pairs", {"n": np.arange(4)}))}
    page = ablation(base=(1, None, shared), same=(1, None, shared), more=(1, None, own))
    assert page.count("<h3>Pairs</h3>") == 2
    assert "Skipped utterances: 1<" in page


def test_many_heavy_variants_keep_the_page_small(ablation):
    rng = np.random.default_rng(0)
    heavy = [tuple(Heatmap("Noise", rng.random((500, 500))) for _ in range(4)) for _ in range(6)]
    page = ablation(**{f"v{i}": (1, None, {"notes": notes}) for i, notes in enumerate(heavy)})
    assert len(page) < 1.2 * BUDGET
    assert all("<h3>Noise</h3>" in group for group in page.split("<summary>")[1:])
    assert "left out to keep this page small" in page


def test_variants_by_snr(ablation, noisy_set):
    page = ablation(base=(0, None, {"sets": {"test": noisy_set}}))
    table = re.search("by variant and SNR: test</h3>(.*?)</table>", page, re.S)[1]
    assert re.findall(r"<td[^>]*>(.*?)</td>", table) == ["base", "5.0", "25.0", "55.0", "28.3"]
