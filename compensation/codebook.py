"""Codebooks: Gaussian mixtures of frames, held as a `Gmm` with one pdf for each environment."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from asr.acoustic.estimate import reestimate, single_gaussians, split
from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params, expect, expect_indices, owners
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.speaker_state import SpeakerState
from compensation.quiet import noise_means

FRAMES_EACH = 100
"""The fewest frames for each codeword: less data gives a smaller codebook."""
SAMPLED_EACH, MOST_SAMPLED = 250, 400_000
LAST_ITERATIONS = 4
EVEN = 0.01
"""The occupancy exponent for splitting. Near 0, it gives every environment about as many codewords."""
SMALLEST_POSTERIOR = 0.02
"""Posteriors under this fraction of their frame's largest are pruned, to save matrix products."""


def train_codebook(frames: Array, size: int, environment: Array | None = None, seed: int = 0) -> Gmm:
    """Train a GMM on `frames`, (T, D), by binary splitting and EM.

    `environment`, (T,), numbers each frame's environment from 0. Each environment becomes one pdf, with
    `size` codewords on average, or fewer if frames are scarce.
    """
    labels = np.zeros(len(frames), np.int32) if environment is None else environment
    members = Posteriors.of_labels(labels, int(labels.max()) + 1)
    gmm = single_gaussians(members.moments(frames))
    total = min(size * members.size, len(frames) // FRAMES_EACH)
    for _ in range(math.ceil(math.log2(max(total / members.size, 1)))):
        gmm = _iterate(split(gmm, total, EVEN, seed), members, frames, hard=True)  # separates the split pairs
        gmm = _iterate(gmm, members, frames)
    for _ in range(LAST_ITERATIONS):
        gmm = _iterate(gmm, members, frames)
    return gmm


def _iterate(gmm: Gmm, members: Posteriors, frames: Array, hard: bool = False) -> Gmm:
    posteriors = members.of_gaussians(gmm, frames)
    moments = (hardened(posteriors, len(frames)) if hard else posteriors).moments(frames)
    return reestimate(gmm, moments, smoothing=1.0, prune=True)


def sample(
    data: Dataset, hop_seconds: float, codewords: int, rows: Callable[..., Array], *columns: Any
) -> Array:
    """An evenly spread sample of frames, large enough to train `codewords` codewords.

    `rows` makes a shard's (T, D) frames from its item of each of the sharded inputs.
    """
    stride = math.ceil(data.seconds / hop_seconds / min(SAMPLED_EACH * max(codewords, 128), MOST_SAMPLED))
    return data.thinned(stride, rows, *columns)


def fit_environments(
    data: Dataset,
    frontend: Frontend,
    count: int,
    size: int,
    speakers: Mapping[str, SpeakerState] | None = None,
    view: Callable[[Batch], Array] | None = None,
) -> Gmm:
    """Cluster utterances by their noise into `count` environments, and train a codebook for each.

    A codebook has about `size` codewords, and models the front-end's frames, or `view` of them if given.
    """
    head = frontend.first(0)

    def rows(raw: Batch, batch: Batch) -> Array:
        return np.hstack([noise_means(raw, head.info), view(batch) if view else batch.frames])

    both = sample(
        data,
        head.info.hop_seconds,
        count * size,
        rows,
        data.features(head),
        data.features(frontend, speakers),
    )
    noise, frames = (np.ascontiguousarray(part) for part in np.hsplit(both, [head.info.dim]))
    seed = data.context.seed
    return train_codebook(frames, size, nearest(train_codebook(noise, count, seed=seed), noise), seed)


def nearest(codebook: Gmm, frames: Array) -> Array:
    """(T,) each frame's likeliest codeword, with those that are used numbered from 0."""
    return np.unique(hardened(soft_labels(codebook, frames), len(frames)).index, return_inverse=True)[1]


def environments(codebook: Gmm, frames: Array, bounds: Array) -> Array:
    """(T,) the environment in which each frame's utterance is likeliest."""
    if codebook.n_pdfs == 1:
        return np.zeros(len(frames), np.int32)
    utterance = owners(bounds)
    scores = [np.bincount(utterance, column) for column in codebook.log_likelihoods(frames).T]
    return np.argmax(scores, axis=0)[utterance]


def soft_labels(codebook: Gmm, frames: Array, environment: Array | None = None) -> Posteriors:
    """The posteriors of the codewords in each frame's environment."""
    labels = np.zeros(len(frames), np.int32) if environment is None else environment
    return Posteriors.of_labels(labels, codebook.n_pdfs).of_gaussians(codebook, frames)


def _peaks(posteriors: Posteriors) -> Array:
    """For each entry, the largest weight of its frame."""
    best = np.zeros(posteriors.frame.max(initial=0) + 1, np.float32)
    np.maximum.at(best, posteriors.frame, posteriors.weight)
    return best[posteriors.frame]


def pruned(posteriors: Posteriors) -> Posteriors:
    """The posteriors without each frame's unlikely classes, renormalised to sum to 1."""
    kept = posteriors.scaled(posteriors.weight >= SMALLEST_POSTERIOR * _peaks(posteriors))
    return kept.scaled(1 / np.bincount(kept.frame, kept.weight)[kept.frame])


def hardened(posteriors: Posteriors, n_frames: int) -> Posteriors:
    """One-hot posteriors of each frame's likeliest class, sorted by frame."""
    labels, wins = np.full(n_frames, -1), posteriors.weight == _peaks(posteriors)
    labels[posteriors.frame[wins]] = posteriors.index[wins]
    return Posteriors.of_labels(labels, posteriors.size)


def regions(codebook: Gmm, frames: Array, bounds: Array, hard: bool = False) -> Posteriors:
    """The posteriors of the codewords, in each utterance's likeliest environment."""
    posteriors = soft_labels(codebook, frames, environments(codebook, frames, bounds))
    return hardened(posteriors, len(frames)) if hard else posteriors


def stored(codebook: Gmm, prefix: str = "") -> dict[str, Array]:
    return {prefix + field.name: getattr(codebook, field.name) for field in fields(Gmm)}


def validate_codebook(params: Params, dim: int, prefix: str = "") -> int:
    """The size of a codebook from a model file. Raises ValueError unless it is one of `dim` dimensions."""
    size = expect(params[f"{prefix}means"], None, dim)[0]
    expect(params[f"{prefix}variances"], size, dim)
    for name in ("weights", "counts"):
        expect(params[prefix + name], size)
    offsets = params[f"{prefix}offsets"]
    expect_indices(offsets, len(offsets), 0, size + 1)
    return len(restored(params, prefix).weights)


def restored(params: Params, prefix: str = "") -> Gmm:
    return Gmm(**{field.name: params[prefix + field.name] for field in fields(Gmm)})
