"""Deciding which utterances are normalised and adapted together."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asr.arrays import Array
from asr.config.schema import Config
from asr.config.speakers import Grouping
from asr.corpus.utterance import Utterance
from asr.segmentation.bic import cluster_scatters, scatter
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.frontend import Frontend

log = logging.getLogger(__name__)

CEPSTRA = 13


def regrouped(data: Dataset, grouping: Grouping, config: Config, rate: int) -> Dataset:
    """With `speaker` set to the group. Each condition is clustered by itself, from its own audio."""
    if grouping == "labels" and all(u.speaker is not None for u in data.utterances):
        return data
    utterances = (
        data.utterances if grouping == "labels" else [replace(u, speaker=None) for u in data.utterances]
    )
    if grouping != "utterances":
        unknown = Dataset.of([u for u in utterances if u.speaker is None], data.context)
        found = _clusters(unknown, Frontend.head_of(config.frontend, rate), config.speakers.cluster_penalty)
        utterances = [replace(u, speaker=found.get(u.id, u.speaker)) for u in utterances]
    return Dataset.of(utterances, data.context)


def _clusters(data: Dataset, head: Frontend, penalty: float) -> dict[str, str]:
    info = head.info
    count = min(info.dim, CEPSTRA)
    cosines = np.cos(np.pi / info.dim * np.outer(np.arange(info.dim) + 0.5, np.arange(count)))
    basis = cosines if info.kind == "log_mel" else np.eye(info.dim, count)

    def summarise(batch: Batch) -> Array:
        return np.array([scatter(frames @ basis) for frames in batch.split()])

    scatters, names = np.concatenate(list(data.map(summarise, data.features(head)))), {}
    for members in _by_condition(data.utterances):
        for u, label in zip(members, cluster_scatters(scatters[members], penalty).tolist(), strict=True):
            names[data.utterances[u].id] = f"cluster {label + 1}"
    log.info("%d utterances fall into %d clusters of like voices", len(names), len(set(names.values())))
    return names


def _by_condition(utterances: Sequence[Utterance]) -> list[list[int]]:
    groups: dict[str, list[int]] = {}
    for place, u in enumerate(utterances):
        groups.setdefault(u.condition, []).append(place)
    return list(groups.values())
