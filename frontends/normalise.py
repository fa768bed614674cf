"""Normalisation of each column's mean, variance or whole distribution."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.runtime.jit import kernel
from asr.system.frames import Batch, FrameInfo
from asr.system.options import Scope, scope_option
from asr.system.silence import repeats
from frontends.batched import BatchedStage

if TYPE_CHECKING:
    from asr.system.dataset import Dataset
    from asr.system.frontend import Frontend

_LEAST_DEVIATION = 1e-5
_LEAST_RANKED = 100  # frames; fewer say too little about a distribution
_LEVELS = (np.arange(1000) + 0.5) / 1000  # at which training quantiles are kept
_SAMPLED = 200_000  # training frames that they are taken from


class Normaliser(BatchedStage):
    """A stage that normalises frames by the statistics of their speaker or utterance."""

    scope: Scope = scope_option("The frames measured together.")
    skip_repeats: bool = Field(
        default=True, description="Measure a run of identical frames, as in digital silence, as one frame."
    )
    formerly: ClassVar[Mapping[str, Any]] = {"skip_repeats": False}

    def describe(self, info: FrameInfo) -> FrameInfo:
        return replace(info, normalised=True, dct=None, delta_filters=None)

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        frames, fresh = batch.frames, np.ones(len(batch.frames) + 1, bool)
        if self.skip_repeats:
            fresh[:-1] = ~repeats(frames)
            fresh[batch.bounds] = True
        if fresh.all():
            return batch.with_frames(self.normalised(batch, params))
        place = np.cumsum(fresh) - 1
        distinct = Batch(frames[fresh[:-1]], place[batch.bounds])
        return batch.with_frames(self.normalised(distinct, params)[place[:-1]])

    def normalised(self, batch: Batch, params: Params) -> Array:
        raise NotImplementedError

    def groups(self, batch: Batch) -> Array:
        return batch.bounds if self.scope == "utterance" else batch.bounds[[0, -1]]

    def standardised(self, batch: Batch, scale: bool) -> Array:
        frames = np.ascontiguousarray(batch.frames, np.float32)
        out = np.empty_like(frames)
        _standardise(frames, self.groups(batch), scale, np.empty((2, frames.shape[1])), out)
        return out


class Cmn(Normaliser):
    """Cepstral mean normalisation: subtracts each column's mean, which removes a fixed channel."""

    name = "cmn"

    def describe(self, info: FrameInfo) -> FrameInfo:
        return replace(super().describe(info), dct=info.dct)  # a shift of cepstra is a shift of log powers

    def normalised(self, batch: Batch, params: Params) -> Array:
        return self.standardised(batch, scale=False)


class Cmvn(Normaliser):
    """Cepstral mean and variance normalisation: gives each column mean 0 and variance 1."""

    name = "cmvn"

    def normalised(self, batch: Batch, params: Params) -> Array:
        return self.standardised(batch, scale=True)


class Heq(Normaliser):
    """Histogram equalisation (de la Torre 2005): maps each column by rank to a target distribution.

    A group of under 100 frames is given only the target's mean and variance.
    """

    name = "heq"

    target: Literal["normal", "training"] = Field(
        default="normal", description="The standard normal, or each column's distribution in training."
    )

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        if self.target == "normal":
            return {}
        return {"quantiles": np.quantile(data.sample_frames(upstream, _SAMPLED), _LEVELS, axis=0).T}

    def normalised(self, batch: Batch, params: Params) -> Array:
        out = self.standardised(batch, scale=True)
        if self.target == "training":
            out *= params["quantiles"].std(axis=1)
            out += params["quantiles"].mean(axis=1)
        for start, stop in pairwise(self.groups(batch).tolist()):
            if stop - start >= _LEAST_RANKED:
                columns = np.ascontiguousarray(batch.frames[start:stop].T, np.float32)
                values = self._values(stop - start, len(columns), params)
                _equalise(columns, columns.argsort(axis=1), values, out[start:stop])
        return out

    def _values(self, count: int, dim: int, params: Params) -> Array:
        """(D, 2 * count - 1) the target at (rank - 0.5) / count, for ranks 1, 1.5, 2 and so on."""
        levels = np.arange(1, 2 * count) / (2 * count)
        if self.target == "training":
            return np.array([np.interp(levels, _LEVELS, column) for column in params["quantiles"]])
        from scipy.special import ndtri

        return np.broadcast_to(ndtri(levels), (dim, len(levels)))


@kernel
def _standardise(frames: Array, bounds: Array, scale: bool, work: Array, out: Array) -> None:
    dim, mean, gain = frames.shape[1], work[0], work[1]
    for g in range(len(bounds) - 1):
        group, result = frames[bounds[g] : bounds[g + 1]], out[bounds[g] : bounds[g + 1]]
        for d in range(dim):
            mean[d] = gain[d] = 0.0
        for t in range(len(group)):
            for d in range(dim):
                mean[d] += group[t, d]
        for d in range(dim):
            mean[d] /= len(group)
        for t in range(len(group) if scale else 0):
            for d in range(dim):
                gain[d] += (group[t, d] - mean[d]) * (group[t, d] - mean[d])
        for d in range(dim):
            gain[d] = 1 / max(np.sqrt(gain[d] / len(group)), _LEAST_DEVIATION) if scale else 1.0
        for t in range(len(group)):
            for d in range(dim):
                result[t, d] = (group[t, d] - mean[d]) * gain[d]


@kernel
def _equalise(columns: Array, orders: Array, values: Array, out: Array) -> None:
    """Give each run of equal numbers the value of its mean rank."""
    for d in range(len(columns)):
        column, order, first = columns[d], orders[d], 0
        for last in range(len(order)):
            if last + 1 == len(order) or column[order[last + 1]] != column[order[last]]:
                for i in range(first, last + 1):
                    out[order[i], d] = values[d, first + last]
                first = last + 1
