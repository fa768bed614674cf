"""The kernel that turns a trellis into a word graph with one path, the best, for each word string.

It is the subset construction, pruned and done best first. A link's loss is how much taking it lowers the
best score that can still be reached, so a path's losses add up to its distance from the best path.
A lattice node is the set of trellis nodes where a word string can end: its members.
"""

import heapq

import numpy as np

from asr.arrays import Array
from asr.runtime.jit import inner_kernel, kernel

TOLERANCE = 1e-3
"""Sets whose members' losses differ by less than this are one node."""
Member = tuple[int, float, float, float, float]
"""A trellis node; its loss; and its acoustic, language and lexical scores, less the best member's."""
Links = tuple[Array, Array, Array, Array]
"""Offsets by source node, targets, whether each ends a word, and (L, 3) scores."""


@inner_kernel
def _find_losses(links: Links, scores: Array, onward: Array, losses: Array, ending: Array) -> None:
    """`ending` gets each node's least loss among the links that end a word."""
    offsets, target, ends, _ = links
    for node in range(len(onward)):
        best = 0.0 if offsets[node] == offsets[node + 1] else -np.inf
        for link in range(offsets[node], offsets[node + 1]):
            losses[link] = scores[link] + onward[target[link]]
            best = max(best, losses[link])
        onward[node], ending[node] = best, np.inf
        for link in range(offsets[node], offsets[node + 1]):
            losses[link] = best - losses[link]
            if ends[link]:
                ending[node] = min(ending[node], losses[link])


@kernel
def determinise(
    links: Links, scores: Array, nodes: tuple[Array, Array, Array], width: float, limit: int
) -> tuple[Array, Array]:
    """The rows of EDGE for one utterance, and a key that sorts the nodes they name.

    `nodes` holds each trellis node's word, frame and whether it is a pause. Past `limit` edges, only
    the paths already begun are finished.
    """
    word, frame, is_pause = nodes
    size = len(word)
    losses, ending = np.empty(len(scores)), np.empty(size)
    _find_losses(links, scores, np.empty(size), losses, ending)
    reached, began, found = np.full((size, 4), np.inf), np.empty(size, np.int64), np.empty(size, np.int64)
    newest, due = np.full(size, -1), np.zeros(size, np.bool_)
    members = [(size - 1, 0.0, 0.0, 0.0, 0.0)]
    sets = [(0, 1, -1)]  # its members, and the previous set with the same best member
    edges = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0) for _ in range(0)]
    queue = [(0.0, 0, 0, 0, 0, 0, (0.0, 0.0, 0.0)) for _ in range(0)]
    source, spent = 0, 0.0
    while source >= 0:
        # Queue each word that can follow the new node. A string's end counts as the word -1.
        seeds = members[sets[source][0] : sets[source][1]]
        n = _next_ends(
            links, losses, ending, frame, is_pause, seeds, width - spent, reached, began, found, due
        )
        while n:
            label, best, low, others = word[found[0]], found[0], len(members), 0
            for node in found[:n]:
                best = node if word[node] == label and reached[node, 0] < reached[best, 0] else best
            loss, acoustic, language, lexical = reached[best]
            for node in found[:n]:
                if word[node] == label:
                    row = reached[node]
                    members.append(
                        (node, row[0] - loss, row[1] - acoustic, row[2] - language, row[3] - lexical)
                    )
                    row[0] = np.inf
                else:
                    found[others], others = node, others + 1
            gains, n = (acoustic, language, lexical), others
            heapq.heappush(
                queue, (spent + loss, -low, len(members), source, best, abs(began[best]) - 1, gains)
            )

        # Make edges, best first, until one leads to a new node.
        source = -1
        while source < 0 and len(queue) and queue[0][0] <= width:
            spent, low, high, origin, best, start, gains = heapq.heappop(queue)
            low = -low
            width = spent if len(edges) > limit else width
            twin = newest[best]
            while (
                twin >= 0
                and not (
                    members[sets[twin][0]][0] < members[sets[origin][0]][0]  # or else a cycle could form
                    and _agree(members[sets[twin][0] : sets[twin][1]], members[low:high], width - spent)
                )
            ):
                twin = sets[twin][2]
            if twin < 0:
                sets.append((low, high, newest[best]))
                twin = newest[best] = len(sets) - 1
                source = twin if best else -1
            labels = float(origin), float(twin), float(word[best]), float(start), frame[best] + 1.0
            edges.append(labels + gains)
    table, keys = np.empty((len(edges), 8)), np.empty(len(sets), np.int64)
    for i, edge in enumerate(edges):
        for k in range(8):
            table[i, k] = edge[k]
    for i, (low, _, _) in enumerate(sets):
        keys[i] = -members[low][0]
    return table, keys


@kernel
def _next_ends(
    links: Links,
    losses: Array,
    ending: Array,
    frame: Array,
    is_pause: Array,
    seeds: list[Member],
    slack: float,
    reached: Array,
    began: Array,
    found: Array,
    due: Array,
) -> int:
    """Viterbi from the seeds to the next word ends, which are listed in `found`, earliest first.

    Their rows of `reached` get the loss and scores, and `began` their word's first frame plus one.
    That is negated for as long as the way there has been all pause. `due` marks the nodes yet to visit.
    """
    offsets, target, ends, parts = links
    for member in seeds:
        due[member[0]] = True
    count, seed, node, waiting = 0, 0, seeds[0][0], len(seeds)
    while waiting:
        while not due[np.uint64(node)]:
            node -= 1
        due[node], waiting = False, waiting - 1
        is_seed = seed < len(seeds) and seeds[seed][0] == node
        for link in range(offsets[node], offsets[node + 1]):
            to = target[link]
            if is_seed and (ends[link] or frame[node] < 0):
                _, loss, acoustic, language, lexical = seeds[seed]
                loss, start = (
                    loss + (losses[link] - ending[node] if ends[link] else losses[link]),
                    -1 - frame[to],
                )
            elif ends[link]:
                continue
            else:
                loss, start = reached[node, 0] + losses[link], began[node]
                acoustic, language, lexical = reached[node, 1], reached[node, 2], reached[node, 3]
            if loss <= slack and loss < reached[to, 0]:
                reached[to, 0], reached[to, 1] = loss, acoustic + parts[link, 0]
                reached[to, 2], reached[to, 3] = language + parts[link, 1], lexical + parts[link, 2]
                began[to] = start if start > 0 or is_pause[to] else frame[to] + 1
                due[to], waiting = True, waiting + (not due[to])
        seed += is_seed
        loss = reached[node, 0] + (ending[node] if node else 0.0)
        reached[node, 0] = loss if loss <= slack else np.inf
        if reached[node, 0] < np.inf:
            found[count], count = node, count + 1
    return count


@kernel
def _agree(old: list[Member], new: list[Member], slack: float) -> bool:
    """Whether two sets are the same in all the members whose loss is within the slack."""
    i = j = 0
    while i < len(old) or j < len(new):
        a, b = old[i][0] if i < len(old) else -1, new[j][0] if j < len(new) else -1
        one, two = old[i][1] if a >= b else np.inf, new[j][1] if b >= a else np.inf
        if min(one, two) <= slack and abs(one - two) > TOLERANCE:
            return False
        i, j = i + (a >= b), j + (b >= a)
    return True
