"""Aligning a hypothesis with a reference that has alternatives or optional words."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from asr.scoring.markup import Alternatives, OptionalWord

MAX_CELLS = 1 << 27  # reference words times hypothesis words; each takes four bytes


class Costs(NamedTuple):
    substitution: int
    gap: int
    """To insert or delete a word."""
    optional: int
    """To leave out an optional word. It is no error, but sclite's search charges for it."""
    null: int
    """To take an empty alternative: just enough that a word wins a tie."""


COSTS = {"unit": Costs(1000, 1000, 0, 1), "sclite": Costs(4000, 3000, 2000, 1)}


class _Arc(NamedTuple):
    word: str | None
    """None is an empty alternative."""
    optional: bool
    sources: list[int]
    """The arcs that may come just before."""


class Aligned(NamedTuple):
    """The words that were compared. An optional word that one side lacks is put on both, as correct."""

    ref: list[str]
    hyp: list[str]
    script: str


def size(words: Sequence[str]) -> int:
    """The number of words in all alternatives."""
    return sum(sum(size(o) or 1 for o in w.options) if isinstance(w, Alternatives) else 1 for w in words)


def align_network(
    ref: Sequence[str], hyp: Sequence[str], number: Callable[[str], int], costs: Costs, optional: bool
) -> Aligned:
    """The cheapest alignment with any path through `ref`. `number` gives a word's code, or 0 to drop it.

    Without `optional`, an optional word is an ordinary one that is spelt with brackets.
    """

    def bare(word: str) -> tuple[str, bool]:
        return (word[1:-1], True) if optional and isinstance(word, OptionalWord) else (word, False)

    arcs = [_Arc(None, False, [])]

    def extend(words: Sequence[str], ends: list[int]) -> list[int]:
        for word in words:
            if isinstance(word, Alternatives):
                ends = [
                    end for one in word.options for end in (extend(one, ends) if one else add(None, ends))
                ]
            elif number(bare(word)[0]):
                ends = add(word, ends)
        return list(dict.fromkeys(ends))

    def add(word: str | None, sources: list[int]) -> list[int]:
        arcs.append(_Arc(None, False, sources) if word is None else _Arc(*bare(word), sources))
        return [len(arcs) - 1]

    ends = extend(ref, [0])
    heard = [pair for pair in map(bare, hyp) if number(pair[0])]
    codes = np.array([number(word) for word, _ in heard], np.int32)
    inserting = np.cumsum([0, *(costs.optional if free else costs.gap for _, free in heard)], dtype=np.int32)
    table = np.empty((len(arcs), len(heard) + 1), np.int32)  # the cost to the end of an arc and of a word
    table[0] = inserting
    for row, arc in zip(table[1:], arcs[1:], strict=True):
        before = table[arc.sources].min(axis=0)
        row[:] = before + _deleting(arc, costs)
        if arc.word is not None:
            row[1:] = np.minimum(row[1:], before[:-1] + costs.substitution * (codes != number(arc.word)))
        row[:] = np.minimum.accumulate(row - inserting) + inserting

    def best(sources: list[int], j: int) -> int:
        return min(sources, key=lambda source: table[source, j])

    steps: list[tuple[str | None, str | None, str]] = []
    i, j = best(ends, len(heard)), len(heard)
    while i or j:  # ties go to a match or substitution, then to an insertion, then to a deletion
        arc = arcs[i]
        word, free = heard[j - 1] if j else ("", False)
        if j and arc.word is not None:
            source, wrong = best(arc.sources, j - 1), number(arc.word) != codes[j - 1]
            if table[i, j] == table[source, j - 1] + costs.substitution * wrong:
                steps.append((arc.word, word, "S" if wrong else "C"))
                i, j = source, j - 1
                continue
        if j and table[i, j] - table[i, j - 1] == inserting[j] - inserting[j - 1]:
            steps.append((word, word, "C") if free else (None, word, "I"))
            j -= 1
            continue
        if arc.word is not None:
            steps.append((arc.word, arc.word, "C") if arc.optional else (arc.word, None, "D"))
        i = best(arc.sources, j)
    steps.reverse()
    return Aligned(
        [word for word, _, _ in steps if word is not None],
        [word for _, word, _ in steps if word is not None],
        "".join(step for _, _, step in steps),
    )


def _deleting(arc: _Arc, costs: Costs) -> int:
    return costs.null if arc.word is None else costs.optional if arc.optional else costs.gap
