"""Giving aligned segments their fit, judged against the other speech of their speaker."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asr.acoustic.misfit import Gaps, misfit_limit, suspects
from asr.inference.results import Fit, Segment

MOST_MISSING = 0.25
"""The share of a part's words that may have no pronunciation. Such words fit anything."""


def with_fits(aligned: Sequence[tuple[Segment, Gaps | None]]) -> list[Segment]:
    """A segment that has no path has no gaps, and gets no fit."""
    aligned = [(replace(part, gaps=gaps), gaps) for part, gaps in aligned]
    flags = iter(suspects([gaps for _, gaps in aligned if gaps]))

    def fit_of(gaps: Gaps, origin: float) -> Fit:
        worst, time = gaps.worst()
        return Fit(
            gaps.log_likelihood, float(gaps.gap.mean()), worst, origin + time, next(flags), gaps.misfit
        )

    return [replace(part, fit=fit_of(gaps, part.start)) if gaps else part for part, gaps in aligned]


def as_suspect(part: Segment) -> Segment:
    return replace(part, fit=part.fit._replace(suspect=True)) if part.fit else part


def judged_together(parts: Sequence[Segment], sure: Sequence[bool]) -> list[Segment]:
    """A long recording's parts were given their words by a search, so each must show that it fits them."""
    limit = misfit_limit(np.array([part.fit.misfit for part in parts if part.fit and part.words]))

    def is_doubtful(part: Segment, anchored: bool) -> bool:
        unjudged = len(part.missing) > MOST_MISSING * len(part.words)
        return bool(part.words and part.fit and (not anchored or unjudged or part.fit.misfit > limit))

    return [as_suspect(p) if is_doubtful(p, anchored) else p for p, anchored in zip(parts, sure, strict=True)]
