"""Cheapest edit scripts between sequences of word numbers.

A script has one letter a step: C correct, S substitution, D deletion, I insertion.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein

Codes = Sequence[int]

SCLITE_MAX_WORDS = 20_000  # in one utterance; its table takes a byte for each pair of words

_SUBSTITUTION, _GAP = 4, 3
_BATCH_CELLS = 1 << 21
_C, _S, _D, _I = np.frombuffer(b"CSDI", np.uint8)
_LETTERS = {"replace": "S", "delete": "D", "insert": "I"}


def unit_script(ref: Codes, hyp: Codes) -> str:
    """The Levenshtein alignment, in which every error costs 1. Ties are broken as in jiwer."""
    if ref == hyp:
        return "C" * len(ref)
    script, done = "", 0
    for tag, position, *_ in Levenshtein.editops(ref, hyp).as_list():
        script += "C" * (position - done) + _LETTERS[tag]
        done = position + (tag != "insert")
    return script + "C" * (len(ref) - done)


def sclite_scripts(refs: Sequence[Codes], hyps: Sequence[Codes]) -> list[str]:
    """Each pair's alignment under NIST sclite's costs: 4 to substitute, and 3 to insert or delete (a gap).

    Ties go to a match or substitution, then to an insertion, then to a deletion.
    """
    scripts = [""] * len(refs)
    for batch in _batches(refs, hyps):
        ref, ref_lengths = _padded([refs[k] for k in batch])
        hyp, hyp_lengths = _padded([hyps[k] for k in batch])
        traced = _trace(_best_steps(ref, hyp), ref_lengths, hyp_lengths)
        for k, script in zip(batch, traced, strict=True):
            scripts[k] = script
    return scripts


def _batches(refs: Sequence[Codes], hyps: Sequence[Codes]) -> Iterator[list[int]]:
    """Indices of pairs of like length, as many at a time as fit in one table."""
    sizes = [max(len(ref), len(hyp)) + 1 for ref, hyp in zip(refs, hyps, strict=True)]
    batch: list[int] = []
    for k in sorted(range(len(sizes)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[k] ** 2 > _BATCH_CELLS:
            yield batch
            batch = []
        batch.append(k)
    if batch:
        yield batch


def _padded(sequences: Sequence[Codes]) -> tuple[np.ndarray, np.ndarray]:
    """The sequences as columns (longest, B), and their lengths (B,)."""
    lengths = np.fromiter(map(len, sequences), np.intp)
    rows = np.zeros((len(lengths), lengths.max()), np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(sequences), np.int32)
    return np.ascontiguousarray(rows.T), lengths


def _best_steps(ref: np.ndarray, hyp: np.ndarray) -> np.ndarray:
    """The last step of the best path to each cell (N + 1, M + 1, B), for ref (N, B) and hyp (M, B).

    Cell (i, j) holds its cost less (i + j) gaps. Gaps are then free, and a row is a running minimum.
    """
    steps = np.full((len(ref) + 1, len(hyp) + 1, ref.shape[1]), _D)
    steps[0, 1:] = _I
    steps[0, 0] = 0
    cost = np.zeros(steps.shape[1:], np.int32)
    for words, row in zip(ref, steps[1:, 1:], strict=True):
        wrong = hyp != words
        diagonal = cost[:-1] + wrong * np.int32(_SUBSTITUTION) - 2 * _GAP
        cost[1:] = np.minimum.accumulate(np.minimum(diagonal, cost[1:]))
        row[cost[1:] == cost[:-1]] = _I
        np.copyto(row, _C + wrong * (_S - _C), where=cost[1:] == diagonal)
    return steps


def _trace(steps: np.ndarray, i: np.ndarray, j: np.ndarray) -> list[str]:
    """Follow each pair's steps back from its cell (i, j) to the origin, whose step is 0."""
    pairs = np.arange(len(i))
    letters = np.zeros((len(i), (i + j).max()), np.uint8)
    for column in letters.T[::-1]:
        column[:] = step = steps[i, j, pairs]
        i = i - ((step != 0) & (step != _I))
        j = j - ((step != 0) & (step != _D))
    return [row.tobytes().lstrip(b"\0").decode() for row in letters]
