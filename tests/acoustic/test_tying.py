"""Decision trees on statistics with planted context effects."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from asr.acoustic.clustering import grow_trees
from asr.acoustic.tying import ENDS, LEAF, LEFT, POSITION, RIGHT, Tying

PLAIN = Tying.untied(["<sil>", "<spn>", "m", "n", "s", "z", "never"], [2] * 7)
NASALS, ROOT = (2, 3), 8
CONTEXTS = np.array(
    list(itertools.product([0, 1, *range(4, 12)], [0, 2, 3, 4, 5], [0, 2, 3, 4, 5], range(4)))
)


def grown(shifted, leaves, contexts=CONTEXTS):
    """The nasals sound alike, and so do the fricatives. The mean moves in the `shifted` contexts."""
    phone = contexts[:, 0] // 2
    means = np.column_stack([4.0 * np.isin(phone, NASALS) + 0.1 * phone, 4.0 * (phone == 0), 3.0 * shifted])
    return grow_trees(
        PLAIN, contexts, 20 * np.column_stack([np.ones(len(means)), means, means**2 + 1]), leaves
    )


@pytest.mark.parametrize(("slot", "values"), [(LEFT, NASALS), (RIGHT, NASALS), (POSITION, (ENDS, 3))])
def test_a_planted_effect_is_the_first_and_only_split(slot, values):
    shifted = (CONTEXTS[:, 0] == ROOT) & np.isin(CONTEXTS[:, slot + 1], values)
    tying = grown(shifted, 100)
    assert np.flatnonzero(tying.nodes[:, 0] != LEAF).tolist() == [ROOT]
    assert tying.nodes[ROOT, 0] == slot
    pdfs = tying.pdfs_in(CONTEXTS)
    assert len(set(pdfs[shifted])) == 1
    assert not set(pdfs[shifted]) & set(pdfs[~shifted])


def test_the_larger_effect_gets_the_only_spare_leaf():
    nasal = np.isin(CONTEXTS[:, 1], NASALS)
    tying = grown(nasal * ((CONTEXTS[:, 0] == ROOT) + 0.5 * (CONTEXTS[:, 0] == 4)), PLAIN.n_pdfs + 1)
    assert np.flatnonzero(tying.nodes[:, 0] != LEAF).tolist() == [ROOT]


def test_unseen_triphones_get_a_state_of_their_own_phone():
    seen = CONTEXTS[(CONTEXTS[:, 1] != 3) | (CONTEXTS[:, 2] != 4)]
    tying = grown((seen[:, 0] == ROOT) & np.isin(seen[:, 1], NASALS), 100, seen)
    unseen, alike = tying.pdfs_in(np.array([[ROOT, 3, 4, 0], [ROOT, 2, 4, 0]]))
    assert unseen == alike
    every = np.array(list(itertools.product(range(14), range(7), range(7), range(4))))
    assert (tying.pdf_root[tying.pdfs_in(every)] == every[:, 0]).all()


def test_silence_is_never_split():
    assert not grown((CONTEXTS[:, 0] == 0) & np.isin(CONTEXTS[:, 1], NASALS), 100).uses_context


def test_a_tree_with_a_cycle_is_refused():
    tying = grown((CONTEXTS[:, 0] == ROOT) & np.isin(CONTEXTS[:, 1], NASALS), 100)
    nodes = tying.nodes.copy()
    nodes[ROOT, 2] = ROOT
    with pytest.raises(ValueError, match="malformed"):
        replace(tying, nodes=nodes)
