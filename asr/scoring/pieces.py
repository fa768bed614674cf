"""Cutting a very long pair of transcripts where both agree, so that aligning them takes linear time."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from itertools import groupby, pairwise
from operator import add
from typing import TypeVar, cast

from rapidfuzz.distance import Levenshtein

from asr.scoring.edits import Codes

Side = TypeVar("Side", bound=Sequence[Hashable])
Point = tuple[int, int]

LONG = 10_000  # words; a shorter pair is aligned whole
PIECE = 1000  # the fewest reference words in a piece
_RUN = 6  # words that must agree around a cut


def pieces(ref: Codes, hyp: Codes) -> list[tuple[Codes, Codes]]:
    """Consecutive parts of the pair, cut within runs of words that each side has just once.

    A pair that has passages in another order is left whole, since its best alignment may ignore them.
    """
    if min(len(ref), len(hyp)) <= LONG:
        return [(ref, hyp)]
    anchors = _anchors(ref, hyp)
    chain = _in_order(anchors)
    if any(
        not kept and len(list(run)) > PIECE // 4 for kept, run in groupby(anchors, set(chain).__contains__)
    ):
        return [(ref, hyp)]
    cuts = [(0, 0)]
    for i, j in chain:
        length, other = i - cuts[-1][0], j - cuts[-1][1]
        if PIECE <= length <= len(ref) - PIECE - cuts[-1][0] and abs(length - other) <= length / 2:
            cuts.append((i, j))
    cuts.append((len(ref), len(hyp)))
    return rejoined([(ref[i:end_i], hyp[j:end_j]) for (i, j), (end_i, end_j) in pairwise(cuts)])


def rejoined(parts: list[tuple[Side, Side]]) -> list[tuple[Side, Side]]:
    """The parts, with neighbours joined wherever they have fewer errors as one."""
    kept: list[tuple[tuple[Side, Side], int]] = []
    for part in parts if len(parts) > 1 else ():
        errors = distance(*part)
        while kept:
            (ref, hyp), before = kept[-1]
            both = cast("tuple[Side, Side]", (add(ref, part[0]), add(hyp, part[1])))
            if (together := distance(*both)) >= before + errors:
                break
            kept.pop()
            part, errors = both, together
        kept.append((part, errors))
    return [part for part, _ in kept] or parts


def distance(ref: Sequence[Hashable], hyp: Sequence[Hashable]) -> int:
    """Exact. The hint makes the search start with a narrow band around the diagonal."""
    return Levenshtein.distance(ref, hyp, score_hint=len(ref) // 8 if len(ref) > PIECE else None)


def _anchors(ref: Codes, hyp: Codes) -> list[Point]:
    """The middle of each run that occurs once on each side, in the reference's order."""
    in_ref, in_hyp = _single_runs(ref), _single_runs(hyp)
    return [(i, j) for run, i in in_ref.items() if i and (j := in_hyp.get(run))]


def _single_runs(words: Codes) -> dict[tuple[int, ...], int]:
    """Each run's middle, or 0 if it is repeated."""
    middles: dict[tuple[int, ...], int] = {}
    for middle, run in enumerate(zip(*(words[k:] for k in range(_RUN)), strict=False), _RUN // 2):
        middles[run] = 0 if run in middles else middle
    return middles


def _in_order(points: list[Point]) -> list[Point]:
    """The longest subsequence whose second coordinate rises, by patience sorting."""
    tops: list[int] = []
    ranks = []
    for _, j in points:
        ranks.append(rank := bisect_left(tops, j))
        tops[rank : rank + 1] = [j]
    chain: list[Point] = []
    for point, rank in zip(reversed(points), reversed(ranks), strict=True):
        if rank == len(tops) - 1 - len(chain):
            chain.append(point)
    return chain[::-1]
