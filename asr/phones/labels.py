"""A label for every frame, from a forced alignment or from the corpus. -1 stands for none."""

from collections.abc import Mapping

import numpy as np

from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.runtime.sharded import Sharded
from asr.system.aligning import align
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.system import System


def aligned_labels(system: System, data: Dataset, of_pdf: Array) -> Sharded[Array]:
    """Each shard's frame labels, (T,), from a forced alignment.

    `of_pdf` maps pdfs to labels. Frames of the garbage phone, which may be any sound, get -1.
    """
    table = np.append(np.where(system.model.tying.pdf_phone == GARBAGE_ID, -1, of_pdf), -1)
    return data.sharded(lambda alignment: table[alignment.pdf], align(system, data))


def corpus_labels(frontend: Frontend, data: Dataset, of_phone: Mapping[str, int]) -> Sharded[Array]:
    """Each shard's frame labels, (T,), from the corpus's own timed phones.

    A frame takes the phone that its centre lies in, and `of_phone` maps phones to labels.
    """
    hop = frontend.info.hop_seconds

    def label(utterance: Utterance, size: int) -> Array:
        times = utterance.seconds / 2 + hop * (np.arange(size) - (size - 1) / 2)
        labels = np.full(size, -1)
        for start, end, phone in utterance.phones:
            labels[slice(*np.searchsorted(times, (start, end)))] = of_phone.get(phone, -1)
        return labels

    def label_all(shard: Shard, batch: Batch) -> Array:
        return np.concatenate(list(map(label, shard.utterances, np.diff(batch.bounds))))

    return data.sharded(label_all, data.shards, data.features(frontend))
