"""Narrowing the wide streams, so that a projection can stack them with the cepstra."""

import numpy as np

from asr.arrays import Array
from asr.search.alignment import Alignment
from asr.system.aligning import align
from asr.system.dataset import Dataset, Shard
from asr.system.frontend import Frontend
from asr.system.speech import Speech
from asr.system.streams import Join
from asr.system.system import System
from frontends.projections.scatter import ClassStats, leading, whiten


def with_wide_streams(system: System, data: Dataset, dim: int, class_of: Array, weights: Array) -> Frontend:
    """The static front-end, joined by the `dim` best linear discriminants of each wide stream's frames.

    `class_of` and `weights` are each pdf's class and each class's weight.
    """
    statics, store = system.frontend.statics(), data.context.store

    def reduction(stream: Frontend) -> Array:
        def count(shard: Shard, alignment: Alignment) -> ClassStats:
            total = None
            for speaker, span in shard.spans():
                own = alignment.part(span)
                batch = Speech(speaker, store).wide_frames(statics, stream)
                labels = [
                    _relabelled(labels, statics, stream, size)
                    for labels, size in zip(
                        np.split(class_of[own.pdf], own.bounds[1:-1]), np.diff(batch.bounds), strict=True
                    )
                ]
                stats = ClassStats.of(batch.frames, np.concatenate(labels), weights)
                total = stats if total is None else total + stats
            assert total is not None
            return total

        name = stream.source.stage.name
        classes = whiten(data.sum(count, data.shards, align(system, data), description=name))
        rows = leading(classes.between, dim) @ classes.whitener
        return np.column_stack([rows, -rows @ classes.centre]).astype(np.float32)

    matrices = {f"matrix {i}": reduction(stream) for i, stream in enumerate(statics.beside(wide=True))}
    if not matrices:
        return statics
    return statics.then(Join(wide=True, dim=sum(map(len, matrices.values()))), matrices)


def _relabelled(labels: Array, frontend: Frontend, stream: Frontend, count: int) -> Array:
    """For each of a stream's frames, the label of the front-end's nearest frame."""
    if not len(labels):
        return np.full(count, -1)
    places = stream.clock.places(count, frontend.clock)
    return labels[np.clip(np.rint(places).astype(np.int64), 0, len(labels) - 1)]
