"""Whether one method confuses a pair of phones less often than another does."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.scoring.phone_confusions import Outcome, PhoneOutcomes, pair_of, total
from asr.scoring.significance import Comparison, compare_counts, holm, resampled_units

TESTED = 25
"""Pairs. They are chosen by the errors of both sides together, which does not favour either side."""


class PairChange(NamedTuple):
    pair: Outcome
    tokens: int
    """Of either phone in the references."""
    errors: tuple[float, float]
    """Each side's substitutions of either phone for the other, as a mean over its trainings."""
    change: Comparison
    """In errors per 100 tokens."""
    p_holm: float
    """Corrected for the pairs that were tested. NaN unless each side has several trainings."""


def pair_changes(
    a: Sequence[PhoneOutcomes], b: Sequence[PhoneOutcomes], speakers: Mapping[str, str], paired: bool = False
) -> list[PairChange]:
    """The most confused pairs in both sides' trainings, from the most helped in `b` to the most hurt."""
    confused: Counter[Outcome] = Counter()
    for side, weight in ((a, len(b)), (b, len(a))):
        for outcome, times in total(side).items():
            if pair := pair_of(outcome):
                confused[pair] += weight * times
    pairs = sorted(confused, key=lambda pair: (-confused[pair], pair))[:TESTED]
    if not pairs:
        return []
    unit, labels = resampled_units(sorted({id for training in (*a, *b) for id in training}), speakers)
    errors, tokens = _by_unit([*a, *b], pairs, labels)
    before, after = errors[:, : len(a)], errors[:, len(a) :]
    tests = [
        compare_counts(*counts, unit, paired=paired) for counts in zip(before, after, tokens, strict=True)
    ]
    corrected = holm(test.p_value for test in tests) if tests[0].of_methods else [np.nan] * len(tests)
    changes = [
        PairChange(pair, int(own.sum()), (x.sum() / len(a), y.sum() / len(b)), test, p)
        for pair, own, x, y, test, p in zip(pairs, tokens, before, after, tests, corrected, strict=True)
    ]
    return sorted(changes, key=lambda change: change.errors[1] - change.errors[0])


def _by_unit(
    trainings: Sequence[PhoneOutcomes], pairs: Sequence[Outcome], labels: Mapping[str, str]
) -> tuple[Array, Array]:
    """Errors (pairs, trainings, units) and tokens (pairs, units).

    Trainings may choose other pronunciations of a reference, so a unit has the most tokens that any found.
    """
    units = {label: number for number, label in enumerate(sorted(set(labels.values())))}
    phones = {phone: number for number, phone in enumerate({phone for pair in pairs for phone in pair})}
    counts = np.zeros((len(phones), len(phones) + 1, len(trainings), len(units)), np.int32)
    for number, training in enumerate(trainings):
        for id, outcomes in training.items():
            for (said, heard), times in outcomes.items():
                if said in phones:
                    counts[phones[said], phones.get(heard, -1), number, units[labels[id]]] += times
    i, j = np.array([[phones[phone] for phone in pair] for pair in pairs]).T
    tokens = counts.sum(axis=1)
    return (counts[i, j] + counts[j, i]).astype(float), (tokens[i] + tokens[j]).max(axis=1).astype(float)
