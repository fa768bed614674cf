"""Growing the state-tying trees, after Young, Odell & Woodland (1994), with questions learnt from data.

Statistics here are rows [count, sums, squares] of single Gaussians.
"""

import heapq
from dataclasses import replace

import numpy as np

from asr.acoustic.estimate import VARIANCE_FLOOR
from asr.acoustic.tying import GARBAGE_ID, LEAF, LEFT, N_POSITIONS, POSITION, RIGHT, Tying
from asr.arrays import Array

FRAMES_PER_LEAF = 40
_POSITION_SETS = ((0,), (1,), (2,), (3,), (1, 3), (2, 3))


def _likelihood(rows: Array, floor: Array) -> Array:
    """The log-likelihood of each row's frames under their own Gaussian, up to a constant per frame."""
    count = rows[..., :1]
    scaled = rows[..., 1:] / np.maximum(count, 1e-10)
    mean, square = scaled[..., : len(floor)], scaled[..., len(floor) :]
    variance = np.maximum(square - mean * mean, floor).astype(np.float32)
    return -0.5 * count[..., 0] * np.log(variance).sum(axis=-1)


def _phone_sets(rows: Array, floor: Array) -> list[Array]:
    """Candidate questions: every cluster formed by bottom-up clustering of the phones, as a (phones,) mask.

    `rows` is (phones, states, 2D+1). Each step merges the two clusters that lose the least likelihood.
    """
    rows, members = rows.copy(), np.eye(len(rows), dtype=bool)
    sets = list(members.copy())
    alive = rows[:, :, 0].sum(axis=1) > 0
    own = _likelihood(rows, floor).sum(axis=1)
    loss = np.full((len(rows), len(rows)), np.inf)

    def rescore(i: int) -> None:
        merged = _likelihood(rows + rows[i], floor).sum(axis=1)
        loss[i] = loss[:, i] = np.where(alive, own + own[i] - merged, np.inf)
        loss[i, i] = np.inf

    for i in np.flatnonzero(alive).tolist():
        rescore(i)
    while alive.sum() > 2:
        i, j = divmod(int(loss.argmin()), len(loss))
        rows[i] += rows[j]
        members[i] |= members[j]
        own[i], alive[j], loss[j], loss[:, j] = _likelihood(rows[i], floor).sum(), False, np.inf, np.inf
        rescore(i)
        sets.append(members[i].copy())
    return sets


def _mark_sets(marks: tuple[str, ...]) -> list[Array]:
    """Whether a phone has any mark, and whether it has each one, alone or with others, as (marks,) masks."""
    sets = [[char in mark for mark in marks] for char in set("".join(marks))]
    return list(np.unique([*sets, list(map(bool, marks))], axis=0)) if sets else []


def _questions(tying: Tying, per_root: Array, floor: Array, positions: bool) -> tuple[Array, Array]:
    """The questions, as (Q, width) masks, and whether each asks about LEFT, RIGHT or POSITION, (Q,).

    Phones are clustered on their first, middle and last states together, and again on the state next to the
    central phone: the last for left contexts and the first for right contexts.
    """
    ends = per_root[tying.landmarks]
    whole = _phone_sets(ends, floor)
    asked = {
        LEFT: np.unique(whole + _phone_sets(ends[:, 2:], floor), axis=0),
        RIGHT: np.unique(whole + _phone_sets(ends[:, :1], floor), axis=0),
    }
    mark, position = np.divmod(np.arange(tying.n_positions), N_POSITIONS)
    about_itself = [np.isin(position, chosen) for chosen in _POSITION_SETS] if positions else []
    about_itself += [chosen[mark] for chosen in _mark_sets(tying.marks)]
    if about_itself:
        asked[POSITION] = np.array(about_itself)
    width = tying.questions.shape[1]
    sets = np.concatenate([np.pad(rows, [(0, 0), (0, width - rows.shape[1])]) for rows in asked.values()])
    return sets, np.repeat(list(asked), [len(rows) for rows in asked.values()])


def grow_trees(tying: Tying, contexts: Array, rows: Array, leaves: int, positions: bool = True) -> Tying:
    """Trees with at most `leaves` pdfs, split best gain first.

    `contexts` is (N, 4): root, left phone, right phone and position; `rows` holds their statistics.
    """
    n_roots, dim = int(tying.roots[-1]), rows.shape[1] // 2
    total = rows.sum(axis=0)
    mean = total[1 : dim + 1] / total[0]
    floor = 10 * VARIANCE_FLOOR * np.maximum(total[dim + 1 :] / total[0] - mean**2, 1e-8)
    per_root = np.zeros((n_roots, rows.shape[1]))
    np.add.at(per_root, contexts[:, 0], rows)
    sets, slots = _questions(tying, per_root, floor, positions)
    answers = np.ascontiguousarray(sets[np.arange(len(sets)), contexts[:, slots + 1]])
    nodes = [[LEAF, LEAF, 0] for _ in range(n_roots)]
    queue: list[tuple[float, int, int, Array]] = []

    def consider(node: int, members: Array) -> None:
        own, mask = rows[members], answers[members].T.astype(np.float64)
        whole, counts = own.sum(axis=0), mask @ own[:, 0]
        usable = np.flatnonzero((counts >= FRAMES_PER_LEAF) & (whole[0] - counts >= FRAMES_PER_LEAF))
        if len(usable):
            yes = mask[usable] @ own
            scores = _likelihood(np.concatenate([yes, whole - yes, whole[None]]), floor)
            gains = scores[: len(yes)] + scores[len(yes) : -1] - scores[-1]
            if gains.max() > dim * np.log(whole[0]):  # what BIC charges for another Gaussian
                heapq.heappush(queue, (-gains.max(), node, usable[gains.argmax()], members))

    for root in range(tying.roots[GARBAGE_ID + 1], n_roots):
        consider(root, np.flatnonzero(contexts[:, 0] == root))
    for _ in range(leaves - n_roots):
        if not queue:
            break
        _, node, question, members = heapq.heappop(queue)
        nodes[node] = [slots[question], question, len(nodes)]
        for answer in (False, True):
            nodes.append([LEAF, LEAF, 0])
            consider(len(nodes) - 1, members[answers[members, question] == answer])
    table = np.array(nodes, np.int32)
    is_leaf = table[:, 0] == LEAF
    table[is_leaf, 2] = np.arange(is_leaf.sum())
    return replace(tying, nodes=table, questions=sets)
