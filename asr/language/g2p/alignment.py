"""Cutting a lexicon's entries into graphones by many-to-many EM alignment (Jiampojamarn et al. 2007).

A graphone is a few letters with the phones that they stand for, as in ph:F, x:K+S or a silent e. Each entry
is a lattice whose node (i, j) has read i letters and j phones, and whose arcs are graphones. EM finds the
graphone probabilities that make the lattices likeliest, and each entry is then cut along its best path.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from asr.arrays import Array, offsets_of
from asr.runtime.jit import kernel

MAX_LENGTH = 60
"""Of an entry, in letters and in phones. Longer ones would underflow, and are not learnt from."""
_MAX_PHONES = 5
_ITERATIONS = 10
_LENGTH_PENALTY = 0.5


class Graphone(NamedTuple):
    letters: tuple[str, ...]
    phones: tuple[str, ...]


Entry = Graphone
"""A whole word and its pronunciation."""


class Alignment(NamedTuple):
    paths: list[list[Graphone]]
    """Of the entries that could be aligned."""
    singles: list[Graphone]
    """Each letter's likeliest graphone of its own, which a q that is always cut as qu would else lack."""


class _Lattices(NamedTuple):
    """Entry e owns the arcs offsets[e]:offsets[e+1], sorted by source. Its last node is ends[e]."""

    offsets: Array
    ends: Array
    source: Array
    target: Array
    graphone: Array


class _Chunks(NamedTuple):
    """One side of the entries. Entry e owns the positions offsets[e]:offsets[e+1], its end included."""

    offsets: Array
    number: Array
    """(longest + 1, positions) the number of the chunk of each length that starts at each position."""


def align(entries: Sequence[Entry]) -> Alignment:
    """A letter stands for up to two phones, or for more in a script of syllables; two letters for one."""
    entries = [e for e in entries if e.letters and max(map(len, e)) <= MAX_LENGTH]
    ratios = [-(-len(e.phones) // len(e.letters)) for e in entries] or [0]
    most = int(np.clip(np.quantile(ratios, 0.9, method="higher"), 2, _MAX_PHONES))
    entries = [e for e in entries if len(e.phones) <= most * len(e.letters)]
    if not entries:
        return Alignment([], [])
    shapes = np.array([(2, 1), *((1, phones) for phones in range(most + 1))])
    letters, spelt = _chunks([e.letters for e in entries], 2)
    phones, said = _chunks([e.phones for e in entries], most)
    room = len(shapes) * sum(len(e.letters) * (len(e.phones) + 1) for e in entries)
    lattices = _Lattices(
        np.zeros(len(entries) + 1, np.int64),
        np.zeros(len(entries), np.int64),
        *(np.empty(room, dtype) for dtype in (np.int16, np.int16, np.int32)),
    )
    keys = _build(letters, phones, shapes, len(said), lattices)
    graphones = [Graphone(spelt[key // len(said)], said[key % len(said)]) for key in keys.tolist()]
    # Plain EM prefers long graphones, since a path then has fewer factors. A power makes them pay for that.
    power = np.array([1 + _LENGTH_PENALTY * (max(map(len, g)) - 1) for g in graphones])
    weights = 0.1**power
    for _ in range(_ITERATIONS):
        counts = _expected_counts(lattices, weights) + 1e-30
        weights = (counts / counts.sum()) ** power
    best = _best_paths(lattices, np.log(weights), letters.offsets).tolist()
    paths = [[graphones[g] for g in best[a:b] if g >= 0] for a, b in pairwise(letters.offsets.tolist())]
    singles = {g.letters: g for g in map(graphones.__getitem__, counts.argsort()) if len(g.letters) == 1}
    return Alignment(paths, list(singles.values()))


def _chunks(rows: Sequence[tuple[str, ...]], longest: int) -> tuple[_Chunks, list[tuple[str, ...]]]:
    """Every run of up to `longest` symbols, numbered. Runs that pass the end of a row are never used."""
    symbols = ["", *sorted(set(chain.from_iterable(rows)))]
    code = {symbol: i for i, symbol in enumerate(symbols)}
    codes = np.array([code[symbol] for row in rows for symbol in (*row, "")])
    chunks: list[tuple[str, ...]] = [()]
    number = np.zeros((longest + 1, len(codes)), np.int64)
    for length in range(1, longest + 1):
        extended = number[length - 1] * len(symbols) + np.roll(codes, 1 - length)
        keys, inverse = np.unique(extended, return_inverse=True)
        number[length] = len(chunks) + inverse
        chunks += [(*chunks[key // len(symbols)], symbols[key % len(symbols)]) for key in keys.tolist()]
    return _Chunks(offsets_of([len(row) + 1 for row in rows]), number), chunks


@kernel
def _build(letters: _Chunks, phones: _Chunks, shapes: Array, stride: int, lattices: _Lattices) -> Array:
    """Fill in the arcs of whole paths. Give each graphone as letter chunk * stride + phone chunk."""
    most, numbers, arc = shapes[-1, 1], {np.int64(-1): np.int64(-1)}, 0
    for e in range(len(lattices.ends)):
        first_letter, first_phone = letters.offsets[e], phones.offsets[e]
        n, m = letters.offsets[e + 1] - first_letter - 1, phones.offsets[e + 1] - first_phone - 1
        for i in range(n):
            for j in range(min(m, most * i) + 1):
                for shape in range(len(shapes)):
                    a, b = shapes[shape, 0], shapes[shape, 1]
                    if i + a <= n and 0 <= m - j - b <= most * (n - i - a):
                        key = letters.number[a, first_letter + i] * stride + phones.number[b, first_phone + j]
                        if key not in numbers:
                            numbers[key] = np.int64(len(numbers) - 1)
                        lattices.source[arc] = i * (m + 1) + j
                        lattices.target[arc] = (i + a) * (m + 1) + j + b
                        lattices.graphone[arc] = numbers[key]
                        arc += 1
        lattices.offsets[e + 1], lattices.ends[e] = arc, n * (m + 1) + m
    keys = np.empty(len(numbers), np.int64)
    for key, number in numbers.items():
        keys[number + 1] = key
    return keys[1:]


@kernel
def _expected_counts(lattices: _Lattices, weights: Array) -> Array:
    """How often each graphone is used, by forward-backward over every entry."""
    offsets, ends, source, target, graphone = lattices
    counts = np.zeros(len(weights))
    forward, backward = np.zeros((MAX_LENGTH + 1) ** 2), np.zeros((MAX_LENGTH + 1) ** 2)
    for e in range(len(ends)):
        for node in range(ends[e] + 1):
            forward[node] = backward[node] = 0.0
        forward[0] = 1.0
        for arc in range(offsets[e], offsets[e + 1]):
            forward[target[arc]] += forward[source[arc]] * weights[graphone[arc]]
        if forward[ends[e]] < 1e-300:
            continue
        backward[ends[e]] = 1 / forward[ends[e]]
        for arc in range(offsets[e + 1] - 1, offsets[e] - 1, -1):
            onward = weights[graphone[arc]] * backward[target[arc]]
            backward[source[arc]] += onward
            counts[graphone[arc]] += forward[source[arc]] * onward
    return counts


@kernel
def _best_paths(lattices: _Lattices, logps: Array, places: Array) -> Array:
    """Entry e's best graphones stand at the end of places[e]:places[e+1], after a padding of -1."""
    offsets, ends, source, target, graphone = lattices
    paths = np.full(places[-1], -1)
    score, came = np.zeros((MAX_LENGTH + 1) ** 2), np.full((MAX_LENGTH + 1) ** 2, -1)
    for e in range(len(ends)):
        for node in range(1, ends[e] + 1):
            score[node] = -np.inf
        for arc in range(offsets[e], offsets[e + 1]):
            total = score[source[arc]] + logps[graphone[arc]]
            if total > score[target[arc]]:
                score[target[arc]], came[target[arc]] = total, arc
        node, place = ends[e], places[e + 1]
        while node > 0:
            place -= 1
            paths[place], node = graphone[came[node]], source[came[node]]
    return paths
