"""Learning corrections from stereo pairs."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from asr.acoustic.stats import Moments, Posteriors
from asr.arrays import Array
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.stage import Place
from compensation.piecewise import PiecewiseStage

R = TypeVar("R")


class StereoStage(PiecewiseStage):
    """A mapping learnt from pairs of noisy and clean speech.

    Clean utterances are paired with themselves, so that the mapping learns to leave clean speech alone.
    """

    def place(self) -> Place:
        problem = (
            f"'{self.name}' needs stereo pairs; give corpus.train an `augment`, such as"
            " [{noise: {source: pink}}], or `stereo_with`"
        )
        return Place(needs={"stereo": problem})


def twin_frames(noisy: Batch, clean: Batch) -> Array:
    """The clean frames, one for each noisy frame. Recorded twins can differ in length by a frame."""
    if np.array_equal(noisy.bounds, clean.bounds):
        return clean.frames
    pairs = zip(noisy.split(), clean.split(), strict=True)
    return np.concatenate([x.take(np.arange(len(y)), axis=0, mode="clip") if len(x) else y for y, x in pairs])


def sum_pairs(data: Dataset, upstream: Frontend, count: Callable[[Batch, Array], R]) -> R:
    """The sum over speakers of count(noisy frames, clean minus noisy frames)."""

    def count_shard(shard: Shard, noisy: Batch, clean: Batch) -> R:
        differences = noisy.with_frames(twin_frames(noisy, clean) - noisy.frames)
        counts = (count(noisy.part(span), differences.part(span).frames) for _, span in shard.spans())
        return reduce(add, counts)

    return data.sum(count_shard, data.shards, data.features(upstream), data.clean().features(upstream))


def gap_moments(data: Dataset, upstream: Frontend, regions: Callable[[Batch], Posteriors]) -> Moments:
    """The statistics of clean minus noisy frames, in each region."""
    return sum_pairs(data, upstream, lambda noisy, differences: regions(noisy).moments(differences))


def shrunk_means(moments: Moments, prior: Array | None = None) -> Array:
    """(K, D) each region's mean, smoothed with one frame of `prior`, which by default is the global mean."""
    prior = moments.sums.sum(axis=0) / moments.counts.sum() if prior is None else prior
    return (moments.sums + prior) / (moments.counts[:, None] + 1)
