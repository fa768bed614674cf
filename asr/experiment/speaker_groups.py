"""Deciding which utterances are normalised and adapted together."""

from dataclasses import replace

from asr.config.schema import Config
from asr.config.speakers import Grouping
from asr.corpus.utterance import Utterance
from asr.segmentation.conditioning import levelled, with_voices
from asr.segmentation.recordings import Recordings
from asr.segmentation.speakers import clustered
from asr.system.dataset import Dataset
from asr.system.frontend import Frontend


def regrouped(data: Dataset, grouping: Grouping, config: Config, rate: int, split: bool = True) -> Dataset:
    """In groups, with levels evened out and long room tone cut. With `split`, a label may make several."""
    head, penalty = Frontend.head_of(config.frontend, rate), config.speakers.cluster_penalty
    recordings, pool, store = Recordings(head), data.context.pool, data.context.store
    given = data.utterances if grouping == "labels" else list(map(_unlabelled, data.utterances))
    utterances = levelled(given, recordings, pool, store)
    labelled, others = ([u for u in utterances if (u.speaker is None) == none] for none in (False, True))
    if split:
        labelled = with_voices(labelled, recordings, pool, penalty, store)
    if others and grouping != "utterances":
        others = clustered(Dataset.of(others, data.context), head, penalty)
    return data if labelled + others == data.utterances else Dataset.of(labelled + others, data.context)


def _unlabelled(u: Utterance) -> Utterance:
    return replace(u, speaker=None, source=u.source and _unlabelled(u.source))
