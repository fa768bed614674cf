"""Deciding which utterances are normalised and adapted together."""

from dataclasses import replace

from asr.config.schema import Config
from asr.config.speakers import Grouping
from asr.segmentation.speakers import clustered
from asr.system.dataset import Dataset
from asr.system.frontend import Frontend


def regrouped(data: Dataset, grouping: Grouping, config: Config, rate: int) -> Dataset:
    """With each utterance's `speaker` set to its group."""
    labelled = [u for u in data.utterances if grouping == "labels" and u.speaker is not None]
    others = [replace(u, speaker=None) for u in data.utterances if grouping != "labels" or u.speaker is None]
    if others and grouping != "utterances":
        head = Frontend.head_of(config.frontend, rate)
        others = clustered(Dataset.of(others, data.context), head, config.speakers.cluster_penalty)
    return Dataset.of(labelled + others, data.context) if others else data
