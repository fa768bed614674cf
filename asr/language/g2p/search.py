"""Beam search for the likeliest pronunciations of a spelling, through an n-gram over graphones."""

from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.runtime.jit import inner_kernel, kernel


class Network(NamedTuple):
    """The arrays of a `WordGraph` whose words are G graphones, sorted by their letters."""

    offsets: Array
    word: Array
    target: Array
    logp: Array
    backoff: Array
    backoff_logp: Array
    final: Array
    start: int
    phones: Array
    """(G, most) each graphone's phones, numbered from 1 and padded with 0."""


class _Paths(NamedTuple):
    """Path p of the `width` that have read i letters is at i * width + p."""

    score: Array
    state: Array
    sound: Array
    """A hash of the phones so far; 0 if there are none."""
    previous: Array
    graphone: Array


def search(network: Network, spans: Array, width: int, beam: float) -> tuple[Array, Array]:
    """(N,) log joint probabilities and (N, letters) graphones, padded with -1, of up to `width` paths.

    spans: (letters, 2, 2) the range of graphones that read one letter, and two, from each position.
    """
    spans = np.ascontiguousarray(spans, np.int64)
    if spans.shape[1:] != (2, 2) or width < 1 or spans.min() < 0 or spans.max() > len(network.phones):
        raise ValueError("spans must be ranges of the network's graphones, and width must be positive")
    if spans[-1, 1, 0] < spans[-1, 1, 1]:
        raise ValueError("no graphone of two letters can start at the last letter")
    size = (len(spans) + 1) * width
    paths = _Paths(np.full(size, -np.inf), *np.zeros((4, size), np.int64))
    return _search(network, spans, paths, width, float(beam))


@kernel
def _search(network: Network, spans: Array, paths: _Paths, width: int, beam: float) -> tuple[Array, Array]:
    n = len(spans)
    floor, seen = np.full(n + 1, -np.inf), np.full(len(network.phones), -1)
    paths.score[0], paths.state[0] = 0.0, network.start
    for path in range(n * width):
        i = path // width
        if paths.score[path] <= floor[i]:
            continue
        for step in range(1, min(2, n - i) + 1):
            low, high = spans[i, step - 1, 0], spans[i, step - 1, 1]
            state, paid = paths.state[path], paths.score[path]
            while state >= 0 and low < high and paid > floor[i + step]:
                arc, end = _first_arc(network, state, low), network.offsets[state + 1]
                while arc < end and network.word[arc] < high:
                    graphone, score = network.word[arc], paid + network.logp[arc]
                    if seen[graphone] != path:  # back-off applies only where the longer n-gram is missing
                        seen[graphone] = path
                        if i + step == n:
                            score += network.final[network.target[arc]]
                        if score > floor[i + step]:
                            least = _offer(network, paths, (i + step) * width, width, path, arc, score)
                            floor[i + step] = max(floor[i + step], score - beam, least - 1e-9)
                    arc += 1
                paid += network.backoff_logp[state]
                state = network.backoff[state]
    graphones = np.full((width, n), -1)
    for p in range(width):
        path = n * width + p if paths.score[n * width + p] > -np.inf else 0
        while path > 0:
            graphones[p, path // width - 1], path = paths.graphone[path], paths.previous[path]
    return paths.score[n * width :], graphones


@inner_kernel
def _first_arc(network: Network, state: int, graphone: int) -> int:
    """A state's first arc that reads this graphone or a later one."""
    low, high = network.offsets[state], network.offsets[state + 1]
    while low < high:
        middle = (low + high) // 2
        if network.word[middle] < graphone:
            low = middle + 1
        else:
            high = middle
    return low


@inner_kernel
def _offer(
    network: Network, paths: _Paths, first: int, width: int, path: int, arc: int, score: float
) -> float:
    """Extend a path by an arc, in place of the worst path of a position. Gives a bound on the worst score.

    Paths with the same phones and n-gram state differ only in their alignment, so they are summed.
    """
    graphone, state, sound = network.word[arc], network.target[arc], paths.sound[path]
    for k in range(network.phones.shape[1]):
        if network.phones[graphone, k]:
            sound = sound * 1_000_003 + network.phones[graphone, k]
    worst = first
    for other in range(first, first + width):
        if paths.score[other] == -np.inf:
            worst = other
            break
        if paths.state[other] == state and paths.sound[other] == sound:
            paths.score[other] = np.logaddexp(paths.score[other], score)
            return -np.inf
        if paths.score[other] < paths.score[worst]:
            worst = other
    least: float = paths.score[worst]
    if score > least:
        paths.score[worst], paths.state[worst], paths.sound[worst] = score, state, sound
        paths.previous[worst], paths.graphone[worst] = path, graphone
    return least
