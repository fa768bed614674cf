"""Giving aligned segments their fit, judged against the other speech of their speaker."""

from collections.abc import Sequence
from dataclasses import replace

from asr.acoustic.misfit import Gaps, suspects
from asr.inference.results import Fit, Segment


def with_fits(aligned: Sequence[tuple[Segment, Gaps | None]]) -> list[Segment]:
    """A segment that has no path has no gaps, and gets no fit."""
    flags = iter(suspects([gaps for _, gaps in aligned if gaps]))

    def fit_of(gaps: Gaps, origin: float) -> Fit:
        worst, time = gaps.worst()
        return Fit(
            gaps.log_likelihood, float(gaps.gap.mean()), worst, origin + time, next(flags), gaps.misfit
        )

    return [replace(part, fit=fit_of(gaps, part.start)) if gaps else part for part, gaps in aligned]
