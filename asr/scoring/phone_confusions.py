"""What each phone of a set's references was recognised as."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.scoring.wer import Score

Outcome = tuple[str, str]
"""A reference phone and what it was recognised as, which is NOTHING if it was deleted."""
PhoneOutcomes = Mapping[str, Counter[Outcome]]
"""By utterance, how often each outcome occurred, the correct ones included."""
NOTHING = ""


class TimedPhones(NamedTuple):
    """One utterance's phones in order, pauses included. Each starts where the one before it stops."""

    names: Sequence[str]
    stops: Array


def outcomes_by_time(said: TimedPhones, heard: TimedPhones) -> Counter[Outcome]:
    """A phone is right if the same phone overlaps it at all, so that a moved boundary is no error.

    Otherwise it was taken for the phone that covers most of it. NOTHING names a pause on either side.
    """
    found: Counter[Outcome] = Counter()
    edges = np.append(0, heard.stops)
    for name, start, stop in zip(said.names, np.append(0, said.stops), said.stops, strict=False):
        if name == NOTHING:
            continue
        first, last = np.searchsorted(heard.stops, [start, stop - 1], side="right")
        if not (others := heard.names[first : last + 1]):
            found[name, NOTHING] += 1
            continue
        overlaps = np.diff(np.clip(edges[first : last + 2], start, stop))
        found[name, name if name in others else others[overlaps.argmax()]] += 1
    return found


def outcomes_by_edits(score: Score, folding: Mapping[str, str | None]) -> PhoneOutcomes:
    """For a phone recogniser, whose score has aligned the phones already."""

    def scored(phone: str | None) -> str:
        return (folding.get(phone, phone) if phone else None) or NOTHING

    return {
        id: Counter((scored(said), scored(heard)) for said, heard in score.alignment(id) if said)
        for id in score.scripts
    }


def total(outcomes: Iterable[PhoneOutcomes]) -> Counter[Outcome]:
    """Over all utterances of several trainings."""
    found: Counter[Outcome] = Counter()
    for training in outcomes:
        for utterance in training.values():
            found.update(utterance)
    return found


def pair_of(outcome: Outcome) -> Outcome | None:
    """The two different phones of a substitution, in alphabetical order."""
    said, heard = outcome
    return None if heard in (said, NOTHING) else (min(outcome), max(outcome))
