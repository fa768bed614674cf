"""Confidence intervals and paired tests over speakers and, where there are several, over trainings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError
from asr.scoring.counts import finite, percent
from asr.scoring.variance import crossed, jackknife, over_trainings, satterthwaite, t_quantile, t_tail
from asr.scoring.wer import Score

Unit = Literal["speaker", "utterance"]
Scores = Score | Sequence[Score]
"""Of one output, or of several trainings of one method on one test set."""

ALPHA, POWER = 0.05, 0.8
MIN_SPEAKERS = 6  # with five, no paired result can reach p = 0.05: the least p is 2 / 2**5

_MAX_EXACT_UNITS = 14
_DRAWS = 10_000
_CHUNK_CELLS = 1 << 20


@dataclass(frozen=True)
class Interval:
    """Bounds on a WER in percent, and what was resampled to get them."""

    low: float
    high: float
    unit: Unit

    def bounds(self) -> dict[str, float | None]:
        """For JSON."""
        return {"low": finite(self.low), "high": finite(self.high)}


@dataclass(frozen=True)
class Comparison:
    """The WER of b less that of a, in points, with its bounds and two-sided p-value.

    `units` speakers or utterances were resampled. Too few of them give infinite bounds.
    """

    difference: float
    low: float
    high: float
    p_value: float
    unit: Unit
    units: int
    trainings: tuple[int, int] = (1, 1)
    standard_error: float = math.inf
    """Of the difference between methods. One training of either says nothing about it."""
    freedom: float = 1.0

    @property
    def of_methods(self) -> bool:
        """False if the bounds and p-value hold for these outputs alone, and retraining might undo them."""
        return min(self.trainings) > 1

    def detectable(self, alpha: float = ALPHA) -> float:
        """About the least true difference between the methods that reaches p <= alpha four times in five."""
        if math.isinf(self.high - self.low):
            return math.inf
        return self.standard_error * (
            t_quantile(self.freedom, 1 - alpha / 2) + t_quantile(self.freedom, POWER)
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for infinity."""
        values = asdict(self) | {"detectable": self.detectable(), "trainings": list(self.trainings)}
        values["compares"] = "methods" if self.of_methods else "outputs"
        return {key: finite(value) if isinstance(value, float) else value for key, value in values.items()}


def mean_and_spread(scores: Sequence[Score]) -> tuple[float, float | None]:
    """The trainings' mean WER, and their standard deviation if there are several."""
    errors, words = [score.errors for score in scores], scores[0].words
    spread = 100 * float(np.std(errors, ddof=1)) / words if len(scores) > 1 and words else None
    return percent(sum(errors), words * len(scores)), spread


def rate_text(scores: Sequence[Score], decimals: int = 2) -> str:
    """Such as `5.12 ± 0.31`."""
    return " ± ".join(f"{value:.{decimals}f}" for value in mean_and_spread(scores) if value is not None)


def repeats_text(scores: Sequence[Score]) -> str:
    """Several trainings' rates in a line."""
    bounds, each = interval(scores), ", ".join(f"{score.wer:.2f}" for score in scores)
    span = f"95% interval {bounds.low:.2f} to {bounds.high:.2f}"
    return f"{rate_text(scores)}% over {len(scores)} trainings ({each}), {span}"


def interval(score: Scores, *, level: float = 0.95) -> Interval:
    """The WER to expect from more speakers like these: a jackknife t interval on the log scale.

    Speakers' rates are skewed, and with ten of them a percentile bootstrap is far too narrow.
    With several trainings it bounds their mean, and allows for their spread too.
    """
    tail, scores = _tail(level), _listed(score)
    unit, labels = resampled_units(scores[0].scripts, scores[0].speakers)
    each, words = _totals(scores, labels)
    errors, total = each.mean(axis=0), words.sum()
    if np.count_nonzero(words) < 2:
        return Interval(0.0, math.inf, unit)
    if not errors.any():
        return Interval(0.0, -100 * math.log(tail) / scores[0].words, unit)  # the Poisson bound
    rate = errors.sum() / total
    binomial = rate * (1 - rate) / total  # a floor, for units that happen to agree
    parts = [(max(jackknife(errors, words), binomial), len(words) - 1)]
    if len(scores) > 1:
        parts.append((over_trainings(each, words), len(scores) - 1))
    variance = sum(part for part, _ in parts)
    margin = t_quantile(satterthwaite(variance, parts), 1 - tail) * math.sqrt(variance) / rate
    with np.errstate(over="ignore"):
        low, high = 100 * rate * np.exp([-margin, margin])
    return Interval(float(low), float(high), unit)


def compare(a: Scores, b: Scores, *, level: float = 0.95, seed: int = 0, paired: bool = False) -> Comparison:
    """Two outputs on one test set or, given several trainings a side, two methods.

    `paired` says that a[i] and b[i] were trained with one seed, and so may share their luck.
    A comparison of methods is never surer than that of their mean outputs over speakers alone.
    """
    a, b = _listed(a), _listed(b)
    _listed([a[0], b[0]])
    if paired and len(a) != len(b):
        raise AsrError(f"{len(a)} trainings cannot be paired with {len(b)}; give as many on each side")
    unit, labels = resampled_units(a[0].scripts, b[0].speakers | a[0].speakers)
    (errors_a, words), (errors_b, _) = _totals(a, labels), _totals(b, labels)
    return compare_counts(errors_a, errors_b, words, unit, level=level, seed=seed, paired=paired)


def compare_counts(
    errors_a: Array,
    errors_b: Array,
    words: Array,
    unit: Unit,
    *,
    level: float = 0.95,
    seed: int = 0,
    paired: bool = False,
) -> Comparison:
    """`compare` for any kind of error: each side's (trainings, U) counts, among (U,) words or phones."""
    tail, m, n = _tail(level), len(errors_a), len(errors_b)
    # Whole numbers, so that ties are exact.
    changes, sizes = m * errors_b.sum(axis=0) - n * errors_a.sum(axis=0), m * n * words
    difference = math.copysign(percent(abs(int(changes.sum())), int(sizes.sum())), changes.sum())
    low, high, p_value = _permutation_test(changes, sizes, tail, seed)
    result = Comparison(difference, low, high, p_value, unit, len(words), (m, n))
    if not result.of_methods or np.count_nonzero(words) < 2:
        return result
    variance, freedom = crossed([errors_b - errors_a] if paired else [-errors_a, errors_b], words)
    error = 100 * math.sqrt(variance)
    margin = error * t_quantile(freedom, 1 - tail)
    return replace(
        result,
        low=min(low, difference - margin),
        high=max(high, difference + margin),
        p_value=max(p_value, 2 * t_tail(freedom, abs(difference) / error) if error else 0.0),
        standard_error=error,
        freedom=freedom,
    )


def _permutation_test(changes: Array, words: Array, tail: float, seed: int) -> tuple[float, float, float]:
    """The bounds that invert a paired permutation test over units, and its p-value.

    If the systems differ by d a word, each unit's (change - d * words) is as likely to have either sign.
    Flipping a subset's signs raises the total exactly when the subset's change per word is below d,
    so the bounds are quantiles of that ratio over subsets, and the p-value is its tail beyond zero.
    """
    change, size = _subset_sums(np.column_stack([changes, words]), seed).T
    p_value = min(1.0, 2 * float(min(np.mean(change <= 0), np.mean(change >= 0))))
    return _lower_bound(change, size, tail), 0.0 - _lower_bound(-change, size, tail), p_value


def _listed(scores: Scores) -> list[Score]:
    listed = list(scores) if isinstance(scores, Iterable) and not isinstance(scores, Score) else [scores]
    if not all(isinstance(one, Score) for one in listed):
        raise AsrError("compare takes scores; give those of a run's set, as in run.scores('test')")
    if not listed:
        raise AsrError("there are no scores; give at least one on each side")
    if not all(map(listed[0].has_references_of, listed[1:])):
        raise AsrError("the scores have different references; score all systems on the same set")
    return listed


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm's step-down adjustment for several tests, in the order given."""
    p = np.fromiter(p_values, float)
    order = np.argsort(p)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(p, 1.0).tolist()


def _tail(level: float) -> float:
    if not 0 < level < 1:
        raise AsrError(f"the confidence level is {level}; give a fraction between 0 and 1, such as 0.95")
    return (1 - level) / 2


def resampled_units(ids: Iterable[str], speakers: Mapping[str, str]) -> tuple[Unit, dict[str, str]]:
    """What is resampled, and each utterance's label under it."""
    labels = {id: speakers.get(id, id) for id in ids}
    if MIN_SPEAKERS <= len(set(labels.values())) < len(labels):
        return "speaker", labels
    return "utterance", {id: id for id in labels}


def _totals(scores: Sequence[Score], labels: Mapping[str, str]) -> tuple[Array, Array]:
    """Each score's errors in each unit (scores, U), and the reference words (U,)."""
    _, units = np.unique(np.array(list(labels.values()), object), return_inverse=True)

    def summed(score: Score, without: str) -> Array:
        return np.bincount(units, [len(s := score.scripts[id]) - s.count(without) for id in labels])

    return np.array([summed(score, "C") for score in scores]), summed(scores[0], "I")


def _subset_sums(rows: Array, seed: int) -> Array:
    """Sums (S, 2) over every subset of rows (U, 2), or over the empty subset and random ones."""
    if len(rows) <= _MAX_EXACT_UNITS:
        return (np.arange(1 << len(rows))[:, None] >> np.arange(len(rows)) & 1) @ rows
    rng, sums = np.random.default_rng(seed), np.zeros((_DRAWS, 2))
    if len(rows) * _DRAWS <= 2 * _CHUNK_CELLS:
        sums[1:] = rng.integers(2, size=(_DRAWS - 1, len(rows)), dtype=bool) @ rows
        return sums
    # Equal rows are interchangeable, so only the number taken of each kind is drawn.
    kinds, copies = np.unique(rows, axis=0, return_counts=True)
    for chunk in np.array_split(sums[1:], 1 + _DRAWS * len(kinds) // _CHUNK_CELLS):
        chunk[:] = rng.binomial(copies, 0.5, (len(chunk), len(kinds))) @ kinds
    return sums


def _lower_bound(change: Array, words: Array, tail: float) -> float:
    """The least difference, in points, that the test does not reject."""
    ratios = np.divide(100 * change, words, out=np.where(change > 0, np.inf, -np.inf), where=words > 0)
    return float(np.sort(ratios)[int(tail * len(ratios))])
