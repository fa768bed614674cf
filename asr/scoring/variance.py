"""The variance of an error rate over speakers and over trainings, and Student's t distribution."""

import math
from collections.abc import Sequence

import numpy as np

from asr.arrays import Array


def crossed(groups: Sequence[Array], words: Array) -> tuple[float, float]:
    """The variance of a sum of mean rates, and its degrees of freedom. Each group is (trainings, U) errors.

    Trainings and speakers are crossed random effects, and this is the variance in Clark's min F' (1973).
    Both of its parts hold the noise of one training on one speaker. Counting that twice errs on the safe
    side, and steadies an estimate that rests on few trainings.
    """
    parts = [(over_trainings(group, words), len(group) - 1) for group in groups]
    errors = np.sum([group.mean(axis=0) for group in groups], axis=0)
    parts.append((jackknife(errors, words), len(words) - 1))
    variance = sum(part for part, _ in parts)
    return variance, satterthwaite(variance, parts)


def jackknife(errors: Array, words: Array) -> float:
    """The variance of a rate over units, from their errors (U,) and words (U,)."""
    return float((len(words) - 1) * ((errors.sum() - errors) / (words.sum() - words)).var())


def over_trainings(errors: Array, words: Array) -> float:
    """The variance of a mean rate over trainings, from errors (trainings, U)."""
    return float(errors.sum(axis=1).var(ddof=1) / words.sum() ** 2 / len(errors))


def satterthwaite(variance: float, parts: Sequence[tuple[float, int]]) -> float:
    """Satterthwaite's, for a variance with these estimated parts, each given with its own freedom."""
    doubt = sum(part**2 / freedom for part, freedom in parts)
    return variance**2 / doubt if doubt else 1e6


def t_quantile(freedom: float, p: float) -> float:
    """Of Student's t, for p > 0.5."""
    angles, tails = _t_table(freedom)
    return math.sqrt(freedom) * math.tan(np.interp(1 - p, tails[::-1], angles[::-1]))


def t_tail(freedom: float, t: float) -> float:
    """The probability that Student's t passes `t`, for t >= 0."""
    return float(np.interp(math.atan(t / math.sqrt(freedom)), *_t_table(freedom)))


def _t_table(freedom: float) -> tuple[Array, Array]:
    """Angles, and the probability beyond each. With t = sqrt(n) tan(a), a has density cos(a) ** (n - 1).

    Importing scipy.special for this would take a quarter of a cached run's time.
    """
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 10_001)
    beyond = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2)[::-1] ** (freedom - 1))[::-1]
    return angles, np.append(beyond / (2 * beyond[0]), 0.0)
