from collections import Counter

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.errors import AsrError
from asr.phones.hierarchy import Tree
from asr.phones.notes import phone_error_notes
from asr.phones.tree import fitting_tree, given_tree, phone_distances, phone_tree
from asr.phones.tree_file import read_tree
from asr.scoring.folding import TIMIT_61_TO_39, TIMIT_61_TO_48


def model_of(phones, places=None):
    tying = Tying.untied(["<sil>", "<spn>", *phones], [3] * (len(phones) + 2))
    means = np.repeat([0.0, 0.0, *(places or range(len(phones)))], 3)[:, None]
    return AcousticModel(tying, Gmm.single(means, np.ones_like(means)), np.full(len(means), 0.5))


def apart(tree, a, b):
    return tree.distances[tree.index[a], tree.index[b]]


def written(tmp_path, text):
    (tmp_path / "tree.yaml").write_bytes(text.encode())
    return tmp_path / "tree.yaml"


def test_distances_are_shortest_paths():
    parents = np.append(-1, np.random.default_rng(0).integers(np.arange(1, 40)))
    edges = np.zeros((40, 40))
    edges[np.arange(1, 40), parents[1:]] = 1
    tree = Tree(tuple(map(str, range(40))), parents)
    np.testing.assert_array_equal(tree.distances, shortest_path(edges, directed=False))


def test_arpabet_distances_follow_the_models_order():
    distances = phone_distances(model_of(["M", "S", "N", "IY"]))
    assert distances[2].tolist() == [4, 4, 0, 6, 2, 5]


def test_stress_variants_share_their_vowel():
    tree = phone_tree(model_of(["AH0", "AH1", "AA1", "T"]))
    assert [apart(tree, "AH0", other) for other in ("AH1", "AA1")] == [2, 3]


def test_timit_has_every_label_of_every_folding():
    labels = {*TIMIT_61_TO_39, *TIMIT_61_TO_39.values(), *TIMIT_61_TO_48.values()} - {None}
    assert fitting_tree([*labels, "dx"]) == "timit"


def test_other_phones_are_clustered_by_their_sound():
    phones = list("abcdefghijklmno")
    tree = phone_tree(model_of(phones, [(0, 10, 100)[i % 3] + i / 100 for i in range(15)]))
    assert [apart(tree, "a", other) for other in ("d", "b", "c", "<sil>")] == [2, 4, 6, 4]


@pytest.mark.parametrize(
    "text",
    [
        "one: [no, 2]\ntwo:\n  deep: [é, null]\n",
        "\ufeffone: no 2\r\ntwo: {deep: 'e\u0301, null'}",
        "- one:\n  - no\n  - 2\n- two:\n  - deep: [é null]  # note\n",
    ],
)
def test_ways_of_writing_one_tree(tmp_path, text):
    tree = read_tree(written(tmp_path, text))
    assert tree.names[1:] == ("one", "no", "2", "two", "deep", "é", "null")
    assert tree.parents.tolist() == [-1, 0, 1, 1, 0, 4, 5, 5]


def test_case_counts_where_the_tree_has_both(tmp_path):
    tree = given_tree(["s", "S", "A"], written(tmp_path, "one: [s, a]\ntwo: [S]"))
    assert (apart(tree, "s", "S"), apart(tree, "s", "A")) == (4, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one: [a]", "lacks 'b', 'c'"),
        ("one: [a, b]\ntwo: [c, a]", ":2: 'a' is already on line 1"),
        ("one: [a, @]", ":1: not valid YAML.*quote"),
        ("one: [[a, b], c]", ":1: this group has no name"),
        ("one: &x {two: *x}", "already on line"),
        ("# nothing", "holds no phone tree"),
        ("one: [" + ", ".join(map(str, range(2000))) + "]", "at most 2000"),
    ],
    ids=range(7),
)
def test_a_bad_tree_is_explained(tmp_path, text, message):
    with pytest.raises(AsrError, match=message):
        given_tree(["a", "b", "c"], written(tmp_path, text))


def test_substitutions_are_graded():
    confusions = Counter({("M", "N"): 3, ("M", "S"): 1, ("M", None): 9})
    plot, table = phone_error_notes(model_of(["M", "N", "S"]), confusions)
    assert table.columns["tree distance"].tolist() == [2, 6]
    assert plot.series[0].y.tolist() == [0, 3, 0, 0, 0, 1]
    assert "3.00; 75%" in plot.caption
    assert phone_error_notes(model_of(["M"]), Counter({("M", None): 1})) == ()
