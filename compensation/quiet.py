"""Estimating an utterance's noise from its quietest frames."""

import math

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError
from asr.system.affine import stack_frames
from asr.system.frames import Batch, FrameInfo
from asr.system.silence import repeats

QUIET_SHARE = 0.1


def quietest(levels: Array, share: float = QUIET_SHARE) -> Array:
    """The indices of the quietest `share` of the frames, and at least one.

    Digital silence, whose frames all have the same lowest level, says nothing of the noise and is skipped.
    """
    order, silent = np.argsort(levels, kind="stable"), repeats(levels)
    silent[:-1] |= silent[1:]
    silent &= levels == levels[order[0]]
    order = order if silent.all() else order[~silent[order]]
    return order[: math.ceil(share * len(order))]


def noise_means(batch: Batch, info: FrameInfo) -> Array:
    """(T, D): at every frame, the mean of its utterance's quietest frames."""
    noise = np.empty_like(batch.frames)
    for frames, out in zip(batch.split(), batch.with_frames(noise).split(), strict=True):
        if len(frames):
            out[:] = frames[quietest(info.loudness(frames))].mean(axis=0)
    return noise


def above_noise(batch: Batch, info: FrameInfo) -> Array:
    """(T, D') noise-aware features from which SPLICE and POF choose a frame's region.

    They are a three-frame average minus the utterance's noise, the deltas of the first half of the
    dimensions, and the first two dimensions of the noise.
    """
    near, noise = stack_frames(batch, 3).reshape(len(batch.frames), 7, info.dim), noise_means(batch, info)
    middle, delta = near[:, 2:5].mean(axis=1), (near[:, 4:] - near[:, :3]).mean(axis=1)
    return np.hstack([middle - noise, delta[:, : (info.dim + 1) // 2], noise[:, :2]])


def log_powers(info: FrameInfo, stage: str) -> Array:
    """(static, bands): the map from log mel powers to the frames, for a stage that cannot work without it."""
    if info.dct is None:
        raise AsrError(
            f"'{stage}' needs cepstra with c0, or log mel powers; use mfcc without use_energy, or fbank,"
            " and no cmvn, heq or projection before it. The default recipe has projections, so an adapter"
            " needs another, such as `train: [monophone, triphone]`"
        )
    return info.dct
