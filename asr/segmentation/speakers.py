"""Speaker clustering, for unlabelled corpora, doubtful labels and the parts of long recordings alike."""

import logging
from dataclasses import replace

import numpy as np

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.segmentation.bic import cluster_scatters, scatter
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from asr.system.silence import loud_frames

log = logging.getLogger(__name__)

CEPSTRA = 13


def speaker_scatters(batch: Batch, info: FrameInfo, pauses: bool = True) -> Array:
    """What `cluster_scatters` needs of each utterance: the scatter of its first cepstra, not normalised.

    Pauses help to tell recordings apart, but their varying share would also split one speaker's utterances.
    """
    count = min(info.dim, CEPSTRA)
    cosines = np.cos(np.pi / info.dim * np.outer(np.arange(info.dim) + 0.5, np.arange(count)))
    basis = cosines if info.kind == "log_mel" else np.eye(info.dim, count)
    kept = (frames if pauses else frames[loud_frames(info.loudness(frames))] for frames in batch.split())
    return np.array([scatter(frames @ basis) for frames in kept])


def clustered(data: Dataset, head: Frontend, penalty: float) -> list[Utterance]:
    """The utterances, with `speaker` set to a cluster. Each condition is clustered by itself."""
    info, utterances = head.info, list(data.utterances)
    scatters = np.concatenate(
        list(data.map(lambda batch: speaker_scatters(batch, info), data.features(head)))
    )
    for condition in {u.condition for u in utterances}:
        members = [i for i, u in enumerate(utterances) if u.condition == condition]
        for i, label in zip(members, cluster_scatters(scatters[members], penalty).tolist(), strict=True):
            utterances[i] = replace(utterances[i], speaker=f"cluster {label + 1}")
    log.info(
        "%d utterances fall into %d speaker clusters",
        len(utterances),
        len({u.speaker for u in utterances}),
    )
    return utterances
