"""HMM topology and state tying: which pdf a phone's state has in each context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.arrays import Array, offsets_of, owners
from asr.runtime.jit import inner_kernel
from asr.text import nfc

SILENCE_ID, GARBAGE_ID = 0, 1
LEAF, LEFT, RIGHT, POSITION = -1, 0, 1, 2
BEGINS, ENDS = 1, 2
"""Bits of a phone's position in its word."""
POSITION_NAMES = ("inside", "initial", "final", "alone")
N_POSITIONS = len(POSITION_NAMES)
"""The POSITION slot holds a position, plus N_POSITIONS times the number of a tone or length mark."""


@dataclass(frozen=True, eq=False)
class Tying:
    """Left-to-right phone HMMs, with a decision tree for each state. Phone 0 is silence, 1 is garbage."""

    phones: tuple[str, ...]
    roots: Array
    """(phones+1,) the trees of phone p's states are rooted at the nodes roots[p]:roots[p+1]."""
    nodes: Array
    """(N, 3) int32 rows (slot, question, child). "No" leads to child and "yes" to child + 1.
    A LEAF's child is its pdf."""
    questions: Array
    """(Q, max(phones, n_positions)) bool: the sets of phones or positions that get "yes"."""
    cross_word: bool = True
    """If false, a neighbour in another word counts as silence."""
    marks: tuple[str, ...] = ("",)
    """Tone and length marks, of which the first is none. Any phone may bear one, and keeps its own trees."""

    def __post_init__(self) -> None:
        slot, question, child = self.nodes.T
        inner, pdfs = np.flatnonzero(slot != LEAF), np.sort(child[slot == LEAF])
        if not (
            (self.roots.dtype, self.nodes.dtype, self.questions.dtype) == (np.int64, np.int32, np.bool_)
            and self.roots.shape == (len(self.phones) + 1,)
            and len(self.phones) >= 2
            and self.roots[0] == 0
            and np.diff(self.roots).min() >= 2
            and self.roots[-1] + 2 * len(inner) == len(self.nodes)
            and self.marks[:1] == ("",)
            and all(isinstance(mark, str) for mark in self.marks)
            and self.questions.shape[1:] == (max(len(self.phones), self.n_positions),)
            and np.array_equal(pdfs, np.arange(len(pdfs)))
            and np.array_equal(np.sort(child[inner]), np.arange(self.roots[-1], len(self.nodes), 2))
            and (child[inner] > inner).all()
            and ((slot[inner] >= LEFT) & (slot[inner] <= POSITION)).all()
            and ((question[inner] >= 0) & (question[inner] < len(self.questions))).all()
        ):
            raise ValueError("the state-tying trees are malformed")

    @classmethod
    def untied(cls, phones: Sequence[str], states: Sequence[int], marks: tuple[str, ...] = ("",)) -> "Tying":
        """Context-independent HMMs with these numbers of states, at least 2 each."""
        roots = offsets_of(states)
        nodes = np.full((roots[-1], 3), LEAF, np.int32)
        nodes[:, 2] = np.arange(len(nodes))
        questions = np.zeros((0, max(len(phones), N_POSITIONS * len(marks))), bool)
        return cls(tuple(phones), roots, nodes, questions, marks=marks)

    @property
    def n_positions(self) -> int:
        return N_POSITIONS * len(self.marks)

    @property
    def position_names(self) -> list[str]:
        """Of each value of the POSITION slot, as in `end` or, with an acute accent, `end+◌́`."""
        return [name + f"+◌{mark}" * bool(mark) for mark in self.marks for name in POSITION_NAMES]

    @cached_property
    def inventory(self) -> dict[str, tuple[int, int]]:
        """Every phone that a pronunciation may use, with its places in `phones` and `marks`."""
        marked = {
            nfc(phone + mark): (p, m)
            for m, mark in enumerate(self.marks[1:], 1)
            for p, phone in enumerate(self.phones[GARBAGE_ID + 1 :], GARBAGE_ID + 1)
        }
        return marked | {phone: (p, 0) for p, phone in enumerate(self.phones)}

    def name(self, phone: int, mark: int) -> str:
        return nfc(self.phones[phone] + self.marks[mark]) if mark else self.phones[phone]

    @property
    def n_pdfs(self) -> int:
        return len(self.pdf_root)

    @property
    def uses_context(self) -> bool:
        return len(self.nodes) > self.roots[-1]

    @cached_property
    def pdf_root(self) -> Array:
        """(P,) each pdf's context-independent state."""
        root = np.arange(len(self.nodes))
        slot, _, child = self.nodes.T
        for node in np.flatnonzero(slot != LEAF).tolist():
            root[child[node] : child[node] + 2] = root[node]
        return root[slot == LEAF][np.argsort(child[slot == LEAF])]

    @cached_property
    def pdf_phone(self) -> Array:
        return owners(self.roots)[self.pdf_root]

    @cached_property
    def pdf_state(self) -> Array:
        """(P,) each pdf's place in its phone, from 0."""
        return self.pdf_root - self.roots[self.pdf_phone]

    @property
    def landmarks(self) -> Array:
        """(phones, 3) the roots of each phone's first, middle and last state."""
        first, last = self.roots[:-1], self.roots[1:] - 1
        return np.stack([first, (first + last) // 2, last], axis=1)

    def pdfs_in(self, contexts: Array) -> Array:
        """The pdf of each row (root, left phone, right phone, position)."""
        node = contexts[:, 0].copy()
        while len(inner := np.flatnonzero(self.nodes[node, 0] != LEAF)):
            slot, question, child = self.nodes[node[inner]].T
            node[inner] = child + self.questions[question, contexts[inner, slot + 1]]
        return self.nodes[node, 2]


@inner_kernel
def find_pdf(nodes: Array, questions: Array, root: int, left: int, right: int, position: int) -> int:
    node = root
    while nodes[node, 0] != LEAF:
        slot = nodes[node, 0]
        value = left if slot == LEFT else right if slot == RIGHT else position
        node = nodes[node, 2] + questions[nodes[node, 1], value]
    return nodes[node, 2]
