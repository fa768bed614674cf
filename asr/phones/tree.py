"""The tree for a set of phones: the user's, a bundled one, or one clustered from the acoustic model."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.errors import AsrError, at
from asr.language.lexicon import GARBAGE, SILENCE
from asr.phones.hierarchy import Tree
from asr.phones.tree_file import read_tree

BUNDLED = ("arpabet", "timit")
PHONES_PER_GROUP = 5


@cache
def _bundled(name: str) -> Tree:
    return read_tree(Path(__file__).with_name(f"{name}.yaml"))


def _places(tree: Tree, phones: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    """The vertex of each phone that has one, and the speech phones that have none.

    Letter case and stress digits are ignored, unless the tree itself tells such phones apart.
    """
    lowered: dict[str, list[int]] = {}
    for vertex, name in enumerate(tree.names):
        lowered.setdefault(name.lower(), []).append(vertex)
    loose = {name: vertices[0] for name, vertices in lowered.items() if len(vertices) == 1}
    places: dict[str, int] = {}
    for phone in phones:
        for name in (phone, phone[:-1]) if phone.endswith(("0", "1", "2")) else (phone,):
            if found := tree.index.get(name) or loose.get(name.lower()):
                places.setdefault(phone, found)
    return places, [phone for phone in phones if phone not in places and phone not in (SILENCE, GARBAGE)]


def _cut_to(tree: Tree, phones: Sequence[str], places: dict[str, int]) -> Tree:
    """Prune the tree to the given phones, whose vertices are in `places`.

    Phones that share a vertex, such as AH0 and AH1, become its children. Silence and garbage, if the tree
    lacks them, become children of the root.
    """
    sharing = np.bincount(list(places.values()), minlength=len(tree))
    names = list(tree.names)
    for phone, vertex in places.items():
        names[vertex] = phone if sharing[vertex] == 1 else f"{tree.names[vertex]} (any)"
    renamed = Tree(tuple(names), tree.parents)
    paths = [(phone,) for phone in phones if phone not in places] + [
        renamed.path(vertex) + (phone,) * int(sharing[vertex] > 1)
        for phone, vertex in sorted(places.items(), key=lambda pair: pair[1])
    ]
    return Tree.of_paths(paths)


def given_tree(phones: Sequence[str], source: str | Path) -> Tree:
    """The part of a bundled tree or a tree file that holds these phones, under their own names."""
    tree = read_tree(source) if isinstance(source, Path) else _bundled(source)
    places, missing = _places(tree, phones)
    if missing:
        listed = ", ".join(f"'{phone}'" for phone in missing)
        remedy = "add each to a group" if isinstance(source, Path) else "give a tree file of your own"
        raise AsrError(at(source, None, f"the phone tree lacks {listed}; {remedy}"))
    return _cut_to(tree, phones, places)


def fitting_tree(phones: Sequence[str]) -> str | None:
    """The first bundled tree that has all the phones."""
    return next((name for name in BUNDLED if not _places(_bundled(name), phones)[1]), None)


def _phone_means(model: AcousticModel) -> Array:
    """(phones, 3 D) the means of each phone's first, middle and last state, in standard deviations."""
    tying, gmm = model.tying, model.gmm
    root, weights = tying.pdf_root[gmm.pdf], gmm.counts + 1e-6
    sums = np.zeros((tying.roots[-1], gmm.dim))
    np.add.at(sums, root, weights[:, None] * gmm.means)
    means = sums / np.bincount(root, weights)[:, None] / np.sqrt(np.average(gmm.variances, 0, weights))
    return means[tying.landmarks].reshape(len(tying.phones), -1)


def clustered_tree(model: AcousticModel) -> Tree:
    """Ward's clustering of the phones, cut into two classes and then into small groups."""
    from scipy.cluster.hierarchy import fcluster, leaves_list, linkage

    special, phones = model.tying.phones[: GARBAGE_ID + 1], model.tying.phones[GARBAGE_ID + 1 :]
    if len(phones) < 4:
        return Tree.flat(model.tying.phones)
    merges, groups = linkage(_phone_means(model)[len(special) :], "ward"), len(phones) // PHONES_PER_GROUP
    levels = {"class": 2} | ({"group": groups} if groups > 2 else {})
    cuts = {level: fcluster(merges, count, "maxclust") for level, count in levels.items()}
    paths = [(*(f"{level} {cut[p]}" for level, cut in cuts.items()), phones[p]) for p in leaves_list(merges)]
    return Tree.of_paths([(phone,) for phone in special] + paths)


def phone_tree(model: AcousticModel, source: str | Path | None = None) -> Tree:
    """A tree with a vertex for each of the model's phones.

    `source` is a file, a bundled name or "clustered". Left out, a bundled tree is used if one fits.
    """
    source = source or fitting_tree(model.tying.phones) or "clustered"
    return clustered_tree(model) if source == "clustered" else given_tree(model.tying.phones, source)


def phone_distances(model: AcousticModel) -> Array:
    """(phones, phones) edges between the model's phones: 2 within a group, more for grosser errors."""
    tree = phone_tree(model)
    vertices = tree.vertices(model.tying.phones)
    return tree.distances[np.ix_(vertices, vertices)]
