"""Confidence intervals and paired tests that treat the speaker as the independent unit."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from asr.errors import AsrError
from asr.scoring.counts import finite, percent
from asr.scoring.wer import Score

Unit = Literal["speaker", "utterance"]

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

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for infinity."""
        return asdict(self) | {name: finite(getattr(self, name)) for name in ("difference", "low", "high")}


def interval(score: Score, *, level: float = 0.95) -> Interval:
    """The WER to expect from more speakers like these: a jackknife t interval on the log scale.

    Speakers' rates are skewed, and with ten of them a percentile bootstrap is far too narrow.
    """
    tail = _tail(level)
    unit, labels = _units(score.scripts, score.speakers)
    errors, words = _totals(score, labels)
    if np.count_nonzero(words) < 2:
        return Interval(0.0, math.inf, unit)
    if not score.errors:
        return Interval(0.0, -100 * math.log(tail) / score.words, unit)  # the Poisson bound
    rate = score.errors / score.words
    leave_one_out = (score.errors - errors) / (score.words - words)
    jackknife = (len(words) - 1) * leave_one_out.var()
    binomial = rate * (1 - rate) / score.words  # a floor, for units that happen to agree
    margin = t_quantile(len(words) - 1, 1 - tail) * math.sqrt(max(jackknife, binomial)) / rate
    with np.errstate(over="ignore"):
        low, high = score.wer * np.exp([-margin, margin])
    return Interval(float(low), float(high), unit)


def t_quantile(freedom: int, p: float) -> float:
    """Of Student's t, for p > 0.5. With t = sqrt(n) tan(a), the density of a is cos(a) ** (n - 1).

    Importing scipy.special for this would take a quarter of a cached run's time.
    """
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 10_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp((2 * p - 1) * mass[-1], mass, angles[1:]))


def compare(a: Score, b: Score, *, level: float = 0.95, seed: int = 0) -> Comparison:
    """A paired permutation test of two systems on one test set, and the interval that inverts it.

    If the systems differ by d a word, each unit's (change - d * words) is as likely to have either sign.
    Flipping a subset's signs raises the total exactly when the subset's change per word is below d,
    so the bounds are quantiles of that ratio over subsets, and the p-value is its tail beyond zero.
    """
    tail = _tail(level)
    if a.references != b.references or a.words != b.words:
        raise AsrError("the two scores have different references; score both systems on the same set")
    unit, labels = _units(a.scripts, b.speakers | a.speakers)
    errors_a, words = _totals(a, labels)
    errors_b, _ = _totals(b, labels)
    change, size = _subset_sums(np.column_stack([errors_b - errors_a, words]), seed).T
    p_value = min(1.0, 2 * float(min(np.mean(change <= 0), np.mean(change >= 0))))
    difference = math.copysign(percent(abs(b.errors - a.errors), a.words), b.errors - a.errors)
    low, high = _lower_bound(change, size, tail), 0.0 - _lower_bound(-change, size, tail)
    return Comparison(difference, low, high, p_value, unit, len(words))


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


def _units(ids: Iterable[str], speakers: Mapping[str, str]) -> tuple[Unit, dict[str, str]]:
    """What is resampled, and each utterance's label under it."""
    labels = {id: speakers.get(id, id) for id in ids}
    if MIN_SPEAKERS <= len(set(labels.values())) < len(labels):
        return "speaker", labels
    return "utterance", {id: id for id in labels}


def _totals(score: Score, labels: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
    """Errors (U,) and reference words (U,) of each unit."""
    _, units = np.unique(np.array(list(labels.values()), object), return_inverse=True)
    scripts = [score.scripts[id] for id in labels]
    errors = [len(script) - script.count("C") for script in scripts]
    words = [len(script) - script.count("I") for script in scripts]
    return np.bincount(units, errors), np.bincount(units, words)


def _subset_sums(rows: np.ndarray, seed: int) -> np.ndarray:
    """Sums (S, 2) over every subset of rows (U, 2), or over the empty subset and random ones."""
    if len(rows) <= _MAX_EXACT_UNITS:
        return (np.arange(1 << len(rows))[:, None] >> np.arange(len(rows)) & 1) @ rows
    # Equal rows are interchangeable, so only the number taken of each kind is drawn.
    kinds, copies = np.unique(rows, axis=0, return_counts=True)
    rng = np.random.default_rng(seed)
    sums = np.zeros((_DRAWS, 2))
    for chunk in np.array_split(sums[1:], 1 + _DRAWS * len(kinds) // _CHUNK_CELLS):
        chunk[:] = rng.binomial(copies, 0.5, (len(chunk), len(kinds))) @ kinds
    return sums


def _lower_bound(change: np.ndarray, words: np.ndarray, tail: float) -> float:
    """The least difference, in points, that the test does not reject."""
    ratios = np.divide(100 * change, words, out=np.where(change > 0, np.inf, -np.inf), where=words > 0)
    return float(np.sort(ratios)[int(tail * len(ratios))])
