"""Phone recognition errors, graded by their distance in the phone tree."""

from collections import Counter

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.phones.tree import fitting_tree, given_tree, phone_tree
from asr.system.notes import Note, Plot, Series, Table

NEAR = 2
"""Edges between two phones of one group."""


def phone_error_notes(
    model: AcousticModel, confusions: Counter[tuple[str | None, str | None]], set_name: str = ""
) -> tuple[Note, ...]:
    """A plot and a table of phone substitutions by tree distance.

    `confusions` counts (reference, hypothesis) pairs. Insertions and deletions, in which one side is None,
    are left out.
    """
    swaps = {(ref, hyp): times for (ref, hyp), times in confusions.items() if ref and hyp and ref != hyp}
    phones = sorted({phone for pair in swaps for phone in pair} | set(model.tying.phones))
    bundled = fitting_tree(phones)  # a folding may score phones that the model does not have
    tree = given_tree(phones, bundled) if bundled else phone_tree(model)
    pairs = sorted((pair for pair in swaps if set(pair) <= tree.index.keys()), key=lambda p: (-swaps[p], p))
    if not pairs:
        return ()
    refs, hyps = zip(*pairs, strict=True)
    times = np.array([swaps[pair] for pair in pairs])
    distances = tree.distances[tree.vertices(refs), tree.vertices(hyps)]
    caption = (
        f"Mean tree distance {np.average(distances, weights=times):.2f};"
        f" {np.average(distances <= NEAR, weights=times):.0%} of substitutions stay within a group."
    )
    if unplaced := sum(swaps.values()) - times.sum():
        caption += f" {unplaced} substitutions of folded phones that the tree lacks are left out."
    counts, where = np.bincount(distances, times), f" in {set_name}" if set_name else ""
    columns = {"reference": refs, "hypothesis": hyps, "count": times, "tree distance": distances}
    return (
        Plot(
            f"Phone substitutions by tree distance{where}",
            "edges in the phone tree",
            "substitutions",
            (Series("substitutions", np.arange(1, len(counts)), counts[1:], "bars"),),
            caption,
        ),
        Table(
            f"Phone substitutions{where}",
            {name: np.asarray(column) for name, column in columns.items()},
            caption,
            file=f"phone_substitutions{'_' * bool(set_name)}{set_name}.csv",
        ),
    )
