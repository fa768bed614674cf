"""Default numbers of tied states and Gaussians, from the hours of training speech."""

from asr.system.dataset import Dataset

COPY_WORTH = 0.25
"""An hour of augmented copies counts as this many hours of new speech."""


def _hours(data: Dataset) -> float:
    copies = sum(utterance.seconds for utterance in data.utterances if utterance.effects)
    original = data.seconds - copies
    return (original + COPY_WORTH * copies if original > 1 else copies) / 3600


def tied_states(data: Dataset) -> int:
    return round(min(600 * _hours(data), 900 * _hours(data) ** 0.45, 10_000))


def tied_gaussians(data: Dataset) -> int:
    return round(min(4200 * _hours(data), 7000 * _hours(data) ** 0.55, 300_000))


def untied_gaussians(data: Dataset) -> int:
    return min(tied_gaussians(data), 1000)
