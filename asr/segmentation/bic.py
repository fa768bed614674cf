"""Finding speaker turns and speakers by the Bayesian information criterion (Chen & Gopalakrishnan 1998).

The input is static cepstra before any normalisation. A stretch of frames is held as its scatter: the sum of
z z' for z = [1; x], whose first entry is the number of frames.
"""

import numpy as np

from asr.arrays import Array

STEP_SECONDS = 0.1
MARGIN, FIRST_WINDOW, GROWTH, LONGEST_WINDOW = 5, 20, 5, 150
"""Sizes of the search window, in steps of STEP_SECONDS. No change is placed within MARGIN of its ends."""
CLUSTER_PENALTY = 3.0
"""Two voices in one cluster cost more errors than one voice in two, so it leans to splitting."""
ONE_VOICE, MOST_WEIGHT = 0.6, 3000
"""Clusters are of one voice if a Gaussian for each gains less than this many nats a frame. No cluster counts
for more than MOST_WEIGHT frames, so that a speaker who says much does not hide one who says little."""
RIDGE = 1e-3
"""The share of the covariance of all the frames that is added to every segment's covariance."""
BLOCKS = (128, 512, 2048)
"""Neighbours are clustered first, in blocks of these sizes in turn, so time and memory grow linearly."""


def scatter(cepstra: Array) -> Array:
    """The scatter matrix, (..., D+1, D+1), of `cepstra`, (..., T, D)."""
    extended = np.concatenate([np.ones((*cepstra.shape[:-1], 1)), cepstra], axis=-1)
    return extended.swapaxes(-1, -2) @ extended


def segment(cepstra: Array, hop_seconds: float = 0.01, penalty: float = 1.5) -> Array:
    """(N+1,) the frames that bound N turns, from 0 to the last. A higher penalty finds fewer changes."""
    step, dim = max(round(STEP_SECONDS / hop_seconds), 1), cepstra.shape[1]
    steps = len(cepstra) // step
    blocks, ridge = cepstra[: steps * step].reshape(steps, step, dim), _ridge(_total_scatter(cepstra))
    cuts, start, stop = [0], 0, min(FIRST_WINDOW, steps)
    while stop - start >= 2 * MARGIN:
        sums = np.cumsum(scatter(blocks[start:stop]) + step * ridge, axis=0)
        left = sums[MARGIN - 1 : -MARGIN]
        gains = _gain(sums[-1], _cost(left) + _cost(sums[-1] - left), penalty)
        best = int(gains.argmax())
        at_edge = best == len(gains) - 1 and stop < steps  # the change may lie further on
        if gains[best] > 0 and not at_edge:
            start += MARGIN + best
            cuts.append(start * step)
            stop = min(start + FIRST_WINDOW, steps)
        elif stop == steps:
            break
        else:
            stop = min(stop + max(GROWTH, (stop - start) // 4), steps)
            start = max(start, stop - LONGEST_WINDOW)
    return np.array([*cuts, len(cepstra)])


def cluster_scatters(scatters: Array, penalty: float = CLUSTER_PENALTY) -> Array:
    """(N,) a speaker number for each segment. A higher penalty finds fewer speakers.

    Speakers are numbered as they appear, and empty segments join the first.
    """
    labels, filled = np.zeros(len(scatters), np.int64), np.flatnonzero([s[0, 0] for s in scatters])
    if not len(filled):
        return labels
    groups = scatters[filled] + scatters[filled, :1, :1] * _ridge(scatters.sum(axis=0))
    labels[filled] = np.arange(len(filled))
    for size in BLOCKS:
        starts = range(0, len(groups), size)
        heads = np.concatenate([first + _merge(groups[first : first + size], penalty) for first in starts])
        kept, number = np.unique(heads, return_inverse=True)
        groups, labels = groups[kept], number[labels]
    return labels


def cluster_if_mixed(scatters: Array, penalty: float = CLUSTER_PENALTY) -> Array:
    """As `cluster_scatters`, for segments that are said to be one speaker's: all 0 unless clearly not.

    BIC alone would split most speakers, since it detects ever smaller differences as the frames add up.
    The scatters are of speech frames alone.
    """
    labels = cluster_scatters(scatters, penalty)
    if not labels.any():
        return labels
    groups = np.zeros((labels.max() + 1, *scatters.shape[1:]))
    np.add.at(groups, labels, scatters)
    groups += groups[:, :1, :1] * _ridge(groups.sum(axis=0))
    groups *= np.minimum(MOST_WEIGHT / groups[:, :1, :1], 1)
    pooled = groups.sum(axis=0)
    return labels * (_cost(pooled) - _cost(groups).sum() > ONE_VOICE * pooled[0, 0])


def _merge(groups: Array, penalty: float) -> Array:
    """Cluster the scatters bottom-up while BIC favours a merge. Returns each one's cluster, (N,).

    A cluster is named by the index of its first member, whose entry in `groups` is overwritten with the
    cluster's scatter.
    """
    heads, costs = np.arange(len(groups)), _cost(groups)
    gains = np.full((len(groups), len(groups)), np.inf)

    def compare(one: int, others: Array) -> None:
        found = _gain(groups[one] + groups[others], costs[one] + costs[others], penalty)
        gains[one, others] = gains[others, one] = found

    for one in range(1, len(groups)):
        compare(one, heads[:one])
    while gains.flat[best := gains.argmin()] < 0:
        one, other = divmod(int(best), len(groups))
        groups[one] += groups[other]
        costs[one], heads[heads == other] = _cost(groups[one]), one
        gains[other] = gains[:, other] = np.inf
        compare(one, np.flatnonzero(np.isfinite(gains[one])))
    return heads


def _cost(scatters: Array) -> Array:
    """N log|S| / 2. Past its first entry, a scatter's Cholesky factor is that of N S."""
    frames, roots = scatters[..., 0, 0], np.linalg.cholesky(scatters).diagonal(axis1=-2, axis2=-1)[..., 1:]
    return frames * (np.log(roots).sum(axis=-1) - roots.shape[-1] * np.log(frames) / 2)


def _gain(pooled: Array, cost_apart: Array, penalty: float) -> Array:
    """Delta BIC: positive where two stretches are better described by a Gaussian each than by one."""
    dim = pooled.shape[-1] - 1
    return _cost(pooled) - cost_apart - penalty * dim * (dim + 3) / 4 * np.log(pooled[..., 0, 0])


def _total_scatter(cepstra: Array, chunk: int = 10_000) -> Array:
    return np.sum([scatter(cepstra[t : t + chunk]) for t in range(0, len(cepstra) + 1, chunk)], axis=0)


def _ridge(total: Array) -> Array:
    """What each frame adds to a scatter, so that short or constant stretches have a determinant."""
    moments = total / max(total[0, 0], 1)
    ridge = RIDGE * (moments - np.outer(moments[0], moments[0]))
    ridge[1:, 1:] += 1e-6 * np.eye(len(total) - 1)
    return ridge
