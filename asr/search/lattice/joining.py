"""Turning the pieces of new words in a lattice into whole words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.language.lexicon import Pronunciation
from asr.runtime.jit import kernel
from asr.search.lattice.lattice import Lattice
from asr.search.pieces import Piece, is_unfinished
from asr.text import nfc

_NARROWING = 0.8


class _Edges(NamedTuple):
    """Node n owns offsets[n]:offsets[n+1]."""

    offsets: Array
    target: Array
    word: Array
    unfinished: Array
    loss: Array
    """How much taking the edge lowers the best score that can still be reached."""
    parts: Array
    """(E, 3) acoustic, language and lexical scores."""


def joined(lattice: Lattice, entries: Sequence[Pronunciation], width: float, limit: int) -> Lattice:
    """With one edge for each run of pieces that makes a word. `entries` go with the lattice's words.

    Spellings multiply, so only the paths within `width` of the best are kept, or within less if they would
    need over `limit` edges.
    """
    edges = lattice.edges
    source, target, word = (edges[name].copy() for name in ("source", "target", "word"))
    unfinished = np.array([*map(is_unfinished, entries), False])[word]
    scores = lattice.scores + lattice.word_penalty * unfinished
    onward = lattice.onward(scores)
    with np.errstate(invalid="ignore"):
        loss = np.nan_to_num(onward[source] - (scores + onward[target]), nan=np.inf)
    parts = np.column_stack([edges[name] for name in ("acoustic", "language", "lexical")])
    offsets = source.searchsorted(np.arange(lattice.n_nodes + 1))
    arrays = _Edges(offsets, target, word, unfinished, loss, parts)
    runs, sums = np.empty((limit, 3), np.int64), np.empty((limit, 3))
    while True:
        count, prefixes = _find_runs(arrays, width, runs, sums)
        if count < limit or width < 1e-6:
            break
        width *= _NARROWING
    first, last, prefix = runs[:count].T

    letters, texts = [e.letters if isinstance(e, Piece) else e.word for e in entries], [""]
    for before, label in prefixes.tolist():
        texts.append(texts[before] + letters[label])
    used, place = np.unique(prefix, return_inverse=True)
    spelt, index = (nfc(texts[p]) for p in used.tolist()), dict[str, int]()
    labels = [index.setdefault(text, len(index)) if text else -1 for text in spelt]
    whole = edges[last]
    whole["source"], whole["start"], whole["word"] = (
        source[first],
        edges["start"][first],
        np.array(labels)[place],
    )
    whole["acoustic"], whole["language"], whole["lexical"] = sums[:count].T
    return replace(lattice, words=tuple(index), edges=whole, spelt=True).pruned(np.inf)


@kernel
def _find_runs(edges: _Edges, width: float, runs: Array, sums: Array) -> tuple[int, Array]:
    """Depth first from each node between words, list the runs of edges to the next such node.

    A row of `runs` gets the first edge, the last edge and the string of labels, and one of `sums` the scores.
    Returns how many there are, and the strings: number n + 1 is an earlier one and a label, and 0 is empty.
    """
    offsets, target, word, unfinished, loss, parts = edges
    spent = np.full(len(offsets) - 1, np.inf)
    spent[0] = 0.0
    numbers, count = {np.int64(-1): np.int64(-1)}, 0
    for origin in range(len(spent)):
        if spent[origin] > width:
            continue
        stack = [(np.int64(origin), np.int64(-1), np.int64(0), spent[origin], 0.0, 0.0, 0.0)]
        while len(stack) and count < len(runs):
            node, first, prefix, lost, acoustic, language, lexical = stack.pop()
            for edge in range(offsets[node], offsets[node + 1]):
                total = lost + loss[edge]
                if total > width or count == len(runs):
                    continue
                begun, string = np.int64(edge if first < 0 else first), np.int64(0)
                if word[edge] >= 0:
                    key = (prefix << 32) + word[edge]
                    if key not in numbers:
                        numbers[key] = np.int64(len(numbers))
                    string = numbers[key]
                scores = acoustic + parts[edge, 0], language + parts[edge, 1], lexical + parts[edge, 2]
                if unfinished[edge]:
                    stack.append((np.int64(target[edge]), begun, string, total) + scores)  # noqa: RUF005
                    continue
                spent[target[edge]] = min(spent[target[edge]], total)
                runs[count, 0], runs[count, 1], runs[count, 2] = begun, edge, string
                sums[count, 0], sums[count, 1], sums[count, 2] = scores
                count += 1
    prefixes = np.empty((len(numbers), 2), np.int64)
    for key, number in numbers.items():
        if number > 0:
            prefixes[number, 0], prefixes[number, 1] = key >> 32, key & 0xFFFFFFFF
    return count, prefixes[1:]
