"""The kernel that turns a trellis into a word graph with one path, the best, for each word string.

It is the subset construction, pruned and done best first. A link's loss is how much taking it lowers the
best score that can still be reached, so a path's losses add up to its distance from the best path.
A lattice node is the set of trellis nodes where a word string can end: its members.
"""

import heapq
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.runtime.jit import inner_kernel, kernel

TOLERANCE = 1e-3
"""Sets whose members' losses differ by less than this are one node."""
_LOSS, _ACOUSTIC, _LANGUAGE, _LEXICAL = range(4)
"""The columns of `reached`, which holds the best path to each trellis node."""


class TrellisLinks(NamedTuple):
    """One utterance's L links. Node n owns offsets[n]:offsets[n+1]."""

    offsets: Array
    target: Array
    ends_word: Array
    parts: Array
    """(L, 3) acoustic, language and lexical scores."""


class TrellisNodes(NamedTuple):
    """One utterance's nodes, from its end (node 0) back to its start."""

    word: Array
    frame: Array
    is_pause: Array


class Member(NamedTuple):
    """A trellis node in a subset, with its residual: its loss and scores less the best member's."""

    node: int
    loss: float
    acoustic: float
    language: float
    lexical: float


class _Subset(NamedTuple):
    """A lattice node, made of members[first:stop]."""

    first: int
    stop: int
    previous: int
    """The last subset before it with the same best member, or -1."""


@inner_kernel
def _find_losses(links: TrellisLinks, scores: Array, onward: Array, losses: Array, ending: Array) -> None:
    """Fill in each node's Viterbi backward score (`onward`) and each link's loss.

    `ending` gets each node's least loss among its links that end a word.
    """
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
    links: TrellisLinks, scores: Array, nodes: TrellisNodes, width: float, limit: int
) -> tuple[Array, Array]:
    """Pruned determinisation of one utterance's trellis, whose L links have `scores`, with the beam `width`.

    Returns (E, 8) edges in the columns of EDGE, and a key for each lattice node that sorts them
    topologically. Past `limit` edges, only the paths already begun are finished.
    """
    word, frame, is_pause = nodes
    size = len(word)
    losses, ending = np.empty(len(scores)), np.empty(size)
    _find_losses(links, scores, np.empty(size), losses, ending)
    reached, began, found = np.full((size, 4), np.inf), np.empty(size, np.int64), np.empty(size, np.int64)
    newest, pending = np.full(size, -1), np.zeros(size, np.bool_)
    members = [Member(size - 1, 0.0, 0.0, 0.0, 0.0)]
    sets = [_Subset(0, 1, -1)]
    edges = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0) for _ in range(0)]
    queue = [(0.0, 0, 0, 0, 0, 0, (0.0, 0.0, 0.0)) for _ in range(0)]
    source, spent = 0, 0.0
    while source >= 0:
        # Queue each word that can follow the new node. A string's end counts as the word -1.
        seeds = members[sets[source].first : sets[source].stop]
        n = _next_ends(
            links, losses, ending, frame, is_pause, seeds, width - spent, reached, began, found, pending
        )
        while n:
            label, best, low, others = word[found[0]], found[0], len(members), 0
            for node in found[:n]:
                best = node if word[node] == label and reached[node, _LOSS] < reached[best, _LOSS] else best
            loss, acoustic, language, lexical = reached[best]
            for node in found[:n]:
                if word[node] == label:
                    row = reached[node]
                    members.append(
                        Member(
                            node,
                            row[_LOSS] - loss,
                            row[_ACOUSTIC] - acoustic,
                            row[_LANGUAGE] - language,
                            row[_LEXICAL] - lexical,
                        )
                    )
                    row[_LOSS] = np.inf
                else:
                    found[others], others = node, others + 1
            gains, n = (acoustic, language, lexical), others
            heapq.heappush(
                queue, (spent + loss, -low, len(members), source, best, abs(began[best]) - 1, gains)
            )

        # Make edges, best first, until one leads to a new node.
        source = -1
        while source < 0 and len(queue):
            spent, low, high, origin, best, start, gains = heapq.heappop(queue)
            if spent > width:
                break
            low = -low
            width = spent if len(edges) > limit else width
            match = newest[best]
            while (
                match >= 0
                and not (
                    members[sets[match].first].node < members[sets[origin].first].node  # prevents cycles
                    and _agree(
                        members[sets[match].first : sets[match].stop], members[low:high], width - spent
                    )
                )
            ):
                match = sets[match].previous
            if match < 0:
                sets.append(_Subset(low, high, newest[best]))
                match = newest[best] = len(sets) - 1
                source = match if best else -1
            labels = float(origin), float(match), float(word[best]), float(start), frame[best] + 1.0
            edges.append(labels + gains)
    table, keys = np.empty((len(edges), 8)), np.empty(len(sets), np.int64)
    for i, edge in enumerate(edges):
        for k in range(8):
            table[i, k] = edge[k]
    for i, (low, _, _) in enumerate(sets):
        keys[i] = -members[low].node
    return table, keys


@kernel
def _next_ends(
    links: TrellisLinks,
    losses: Array,
    ending: Array,
    frame: Array,
    is_pause: Array,
    seeds: list[Member],
    slack: float,
    reached: Array,
    began: Array,
    found: Array,
    pending: Array,
) -> int:
    """Viterbi from the seeds to the next word ends, which are listed in `found`, earliest first.

    Their rows of `reached` get the loss and scores, and `began` their word's first frame plus one.
    That is negated for as long as the way there has been all pause. `pending` marks the nodes yet to visit.
    """
    offsets, target, ends, parts = links
    for member in seeds:
        pending[member.node] = True
    count, seed, node, waiting = 0, 0, seeds[0].node, len(seeds)
    while waiting:
        while not pending[np.uint64(node)]:
            node -= 1
        pending[node], waiting = False, waiting - 1
        is_seed = seed < len(seeds) and seeds[seed].node == node
        for link in range(offsets[node], offsets[node + 1]):
            to = target[link]
            if is_seed and (ends[link] or frame[node] < 0):
                _, loss, acoustic, language, lexical = seeds[seed]
                loss += losses[link] - ending[node] if ends[link] else losses[link]
                start = -1 - frame[to]
            elif ends[link]:
                continue
            else:
                loss, start = reached[node, _LOSS] + losses[link], began[node]
                acoustic, language, lexical = (
                    reached[node, _ACOUSTIC],
                    reached[node, _LANGUAGE],
                    reached[node, _LEXICAL],
                )
            if loss <= slack and loss < reached[to, _LOSS]:
                reached[to, _LOSS], reached[to, _ACOUSTIC] = loss, acoustic + parts[link, 0]
                reached[to, _LANGUAGE], reached[to, _LEXICAL] = (
                    language + parts[link, 1],
                    lexical + parts[link, 2],
                )
                began[to] = start if start > 0 or is_pause[to] else frame[to] + 1
                pending[to], waiting = True, waiting + (not pending[to])
        seed += is_seed
        loss = reached[node, _LOSS] + (ending[node] if node else 0.0)
        reached[node, _LOSS] = loss if loss <= slack else np.inf
        if reached[node, _LOSS] < np.inf:
            found[count], count = node, count + 1
    return count


@kernel
def _agree(old: list[Member], new: list[Member], slack: float) -> bool:
    """Whether two sets are the same in all the members whose loss is within the slack."""
    i = j = 0
    while i < len(old) or j < len(new):
        a, b = old[i].node if i < len(old) else -1, new[j].node if j < len(new) else -1
        one, two = old[i].loss if a >= b else np.inf, new[j].loss if b >= a else np.inf
        if min(one, two) <= slack and abs(one - two) > TOLERANCE:
            return False
        i, j = i + (a >= b), j + (b >= a)
    return True
