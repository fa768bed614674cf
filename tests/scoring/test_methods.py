"""Comparisons over both speakers and trainings."""

import numpy as np
import pytest
from scipy import stats

from asr.errors import AsrError
from asr.scoring.significance import compare, interval, mean_and_spread
from asr.scoring.variance import crossed
from asr.scoring.wer import score

WORDS = 100


def scores(errors):
    """One for each row of errors (trainings, speakers)."""
    references = {f"u{s}": ["a"] * WORDS for s in range(len(errors[0]))}
    return [score(references, {f"u{s}": ["a"] * (WORDS - e) for s, e in enumerate(row)}) for row in errors]


def test_the_variance_gives_min_f_of_the_tests_by_training_and_by_speaker():
    rng = np.random.default_rng(0)
    table = 2 + rng.normal(size=(4, 9)) + rng.normal(size=(4, 1)) + 3 * rng.normal(size=9)
    f1, f2 = (stats.ttest_1samp(table.mean(axis=axis), 0).statistic ** 2 for axis in (1, 0))
    variance, freedom = crossed([table], np.ones(9))
    assert table.mean() ** 2 / variance == pytest.approx(f1 * f2 / (f1 + f2))
    assert freedom == pytest.approx((f1 + f2) ** 2 / (f1**2 / 8 + f2**2 / 3))


@pytest.mark.parametrize(("paired", "oracle"), [(True, stats.ttest_rel), (False, stats.ttest_ind)])
def test_when_speakers_agree_it_is_a_t_test_over_trainings(paired, oracle):
    a, b = [20, 23, 21], [24, 29, 22]
    expected = oracle(b, a, **({} if paired else {"equal_var": False}))
    found = compare(*(scores([[e] * 12 for e in side]) for side in (a, b)), paired=paired)
    assert (found.p_value, found.freedom) == pytest.approx((expected.pvalue, expected.df), rel=1e-4)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()), rel=1e-4)


def simulated(rng, effect):
    """Three trainings a side. Each has luck that all ten speakers share."""
    rates = rng.uniform(0.15, 0.4, 10)
    return [
        scores(rng.binomial(WORDS, rates + shift + rng.normal(0, 0.025, (3, 1)))) for shift in (0, effect)
    ]


def test_luck_in_training_fools_a_test_of_outputs_and_not_one_of_methods():
    rng = np.random.default_rng(0)
    pairs = [simulated(rng, 0) for _ in range(200)]
    assert np.mean([compare(a[0], b[0]).p_value <= 0.05 for a, b in pairs]) > 0.2
    results = [compare(a, b) for a, b in pairs]
    assert np.mean([r.p_value <= 0.05 for r in results]) <= 0.06
    assert all((r.low <= 0 <= r.high) == (r.p_value > 0.05) for r in results)


def test_a_detectable_difference_is_found_about_four_times_in_five():
    rng = np.random.default_rng(1)
    effect = np.mean([compare(*simulated(rng, 0)).detectable() for _ in range(50)]) / 100
    assert 0.65 < np.mean([compare(*simulated(rng, effect)).p_value <= 0.05 for _ in range(100)]) < 0.95


def test_one_training_on_either_side_compares_outputs():
    a, b = simulated(np.random.default_rng(0), 0.1)
    found = compare(a[:1], b).as_dict()
    assert (found["compares"], found["detectable"]) == ("outputs", None)
    assert found["difference"] == pytest.approx(mean_and_spread(b)[0] - a[0].wer)
    assert compare(a, a, paired=True).p_value == 1
    with pytest.raises(AsrError, match="cannot be paired"):
        compare(a[:2], b, paired=True)
    with pytest.raises(AsrError, match="different references"):
        compare(a, [*b, *scores([[1, 2]])])


def test_the_spread_of_trainings_widens_the_interval_of_their_mean():
    speakers = np.arange(20, 30)
    steady, unsteady = (interval(scores([speakers - d, speakers, speakers + d])) for d in (0, 8))
    assert steady == interval(scores([speakers])[0])
    assert unsteady.low < steady.low - 5
    assert mean_and_spread(scores([speakers - 8, speakers, speakers + 8])) == pytest.approx((24.5, 8))
