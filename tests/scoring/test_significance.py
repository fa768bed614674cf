import json
import math
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from asr.errors import AsrError
from asr.scoring.significance import compare, holm, interval
from asr.scoring.wer import score


def with_errors(errors, words=40, per_speaker=2):
    """A score with these errors in its utterances, which speakers say in turn."""
    refs = {f"u{k}": ["a"] * n for k, n in enumerate(np.broadcast_to(words, len(errors)))}
    hyps = {id: ref[wrong:] for (id, ref), wrong in zip(refs.items(), errors, strict=True)}
    return score(refs, hyps, speakers={id: f"s{k // per_speaker}" for k, id in enumerate(refs)})


def test_ten_speakers_hold_the_level():
    rng = np.random.default_rng(0)

    def rates(count):
        return expit(-2.4 + rng.normal(0, 0.6, count) + rng.normal(0, 0.4, (3, count)) - [[0], [0], [0.4]])

    wer, _, better_wer = 100 * rates(200_000).mean(1)
    outcomes = []
    for _ in range(800):
        words = rng.integers(25, 55, 20)
        a, b, better = (with_errors(row, words) for row in rng.binomial(words, rates(10).repeat(2, axis=1)))
        bounds, gain = interval(a), compare(a, better)
        covered = bounds.low <= wer <= bounds.high, gain.low <= better_wer - wer <= gain.high
        outcomes.append((compare(a, b).p_value <= 0.05, *covered))
    rejections, *coverage = np.mean(outcomes, axis=0)
    assert 0.02 <= rejections <= 0.065
    assert coverage == pytest.approx([0.95, 0.95], abs=0.025)


@pytest.mark.parametrize(("units", "tolerance"), [(9, 1e-12), (15, 0.02)])
def test_p_value_equals_scipys_exact_test(units, tolerance):
    errors = np.random.default_rng(units).poisson([[6], [8]], (2, units))
    expected = stats.permutation_test(
        (errors[1] - errors[0],), np.sum, permutation_type="samples", n_resamples=np.inf
    )
    a, b = (with_errors(row, per_speaker=1) for row in errors)
    assert compare(a, b).p_value == pytest.approx(expected.pvalue, abs=tolerance)
    assert compare(a, b) == compare(a, b)


def test_interval_excludes_zero_exactly_when_the_test_rejects():
    rng = np.random.default_rng(1)
    results = [compare(*map(with_errors, rng.poisson([[4], [5.5]], (2, 20)))) for _ in range(100)]
    rejected = [result.p_value <= 0.05 for result in results]
    assert rejected == [not result.low <= 0 <= result.high for result in results]
    assert 20 < sum(rejected) < 80


def test_difference_is_b_less_a():
    result = compare(with_errors([6] * 20), with_errors([4] * 20))
    assert (result.difference, result.low, result.high) == (-5, -5, -5)
    assert (result.p_value, result.unit, result.units) == (2 / 2**10, "speaker", 10)


def test_a_system_does_not_differ_from_itself():
    a = with_errors(range(30))
    result = compare(a, a)
    assert (result.difference, result.low, result.high, result.p_value) == (0, 0, 0, 1)


def test_few_speakers_fall_back_to_utterances():
    few = with_errors(range(10))
    assert interval(few).unit == compare(few, few).unit == "utterance"
    assert interval(with_errors(range(12))).unit == "speaker"


@pytest.mark.parametrize("count", [0, 1, 8])
def test_sets_that_say_nothing_give_unbounded_intervals(count):
    refs = {f"u{k}": [] for k in range(count)}
    a, b = score(refs, refs), score(refs, {"u0": ["x"]})
    assert interval(b).high == math.inf
    assert json.loads(json.dumps(compare(a, b).as_dict(), allow_nan=False))["high"] is None


def test_intervals_never_collapse_to_a_point():
    assert interval(with_errors([0] * 20)).high == pytest.approx(100 * 3.689 / 800, rel=1e-3)
    even = interval(with_errors([4] * 20))
    assert even.low < 8.5 < 12 < even.high


def test_memory_is_bounded_for_many_utterances():
    errors = np.random.default_rng(2).binomial(4, [[0.2], [0.19]], (2, 100_000))
    a, b = (with_errors(row, 4, per_speaker=1) for row in errors)
    tracemalloc.start()
    result = compare(a, b)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6
    margin = 1.96 * stats.sem(25 * (errors[1] - errors[0]))
    assert (result.high - result.low) / 2 == pytest.approx(margin, rel=0.05)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]
    assert holm([]) == []


def test_mistakes_are_refused():
    with pytest.raises(AsrError, match="different references"):
        compare(with_errors([1, 2]), with_errors([1, 2, 3]))
    with pytest.raises(AsrError, match="between 0 and 1"):
        interval(with_errors([1, 2]), level=95)


@pytest.mark.parametrize("freedom", [1, 2, 9, 100, 10**6])
def test_the_t_quantile_is_scipys(freedom):
    from scipy.special import stdtrit

    from asr.scoring.variance import t_quantile, t_tail

    for p in (0.6, 0.975, 0.995):
        assert t_quantile(freedom, p) == pytest.approx(stdtrit(freedom, p), rel=1e-4)
        assert t_tail(freedom, stdtrit(freedom, p)) == pytest.approx(1 - p, rel=1e-3)
