"""Readying utterances for training or search: level, room tone, and labels that hold several voices."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.runtime.digest import digest, source_digest
from asr.runtime.pool import Pool
from asr.runtime.progress import track
from asr.runtime.store import Store
from asr.segmentation.bic import CLUSTER_PENALTY, cluster_if_mixed
from asr.segmentation.levels import Sound, gains
from asr.segmentation.recordings import Recordings
from asr.segmentation.speakers import speaker_scatters
from asr.system.speech import Speaker, Speech, group_speakers


def levelled(
    utterances: Sequence[Utterance], recordings: Recordings, pool: Pool, store: Store | None = None
) -> list[Utterance]:
    """With gains that even out recording levels, and without long room tone at their ends.

    Copies and twins are treated as their source is, so that pairs stay frame-aligned.
    """
    if not recordings.frontend.source.stage.reads_audio:
        return list(utterances)
    # Taken here, since a cluster's worker may not have loaded this module.
    sounds_key = digest("sounds", recordings.frontend.rate, source_digest(__name__))

    def measure(speaker: Speaker) -> list[Sound | None]:
        found = Speech(speaker, store).cached(
            lambda: sounds_key,
            lambda: [tuple(recordings.sound(u) or ()) for u in speaker.utterances],
        )
        return [Sound(*fields) if fields else None for fields in found]

    speakers = group_speakers(_originals(utterances))
    ids = (u.id for speaker in speakers for u in speaker.utterances)
    measured = track(pool.map(measure, speakers), "levels", len(speakers))
    sounds, gain = dict(zip(ids, chain.from_iterable(measured), strict=True)), dict[str, float]()
    for label in _by_label(speakers):
        gain.update(zip(label, gains([sounds[key] for key in label]), strict=True))
    return [_changed(u, sounds[(u.source or u).id], gain[(u.source or u).id]) for u in utterances]


def with_voices(
    utterances: Sequence[Utterance],
    recordings: Recordings,
    pool: Pool,
    penalty: float = CLUSTER_PENALTY,
    store: Store | None = None,
) -> list[Utterance]:
    """With each label's utterances clustered, and `voice` set where that finds several. Labels are kept."""
    head = recordings.frontend.first(0)

    def measure(speaker: Speaker) -> Array:
        return speaker_scatters(Speech(speaker, store).features(head), head.info, pauses=False)

    speakers = group_speakers([u for u in _originals(utterances) if u.speaker])
    labels = [label for label in _by_label(speakers) if len(label) > 1]
    wanted = set(chain.from_iterable(labels))
    speakers = [speaker for speaker in speakers if speaker.utterances[0].id in wanted]
    ids = (u.id for speaker in speakers for u in speaker.utterances)
    measured = track(pool.map(measure, speakers), "voices", len(speakers))
    scatters, voices = dict(zip(ids, chain.from_iterable(measured), strict=True)), dict[str, int]()
    for label in labels:
        if (found := cluster_if_mixed(np.array([scatters[key] for key in label]), penalty)).any():
            voices.update(zip(label, (found + 1).tolist(), strict=True))

    def voiced(u: Utterance) -> Utterance:
        voice = voices.get((u.source or u).id) if u.speaker else None
        return replace(u, voice=voice, source=u.source and voiced(u.source)) if voice else u

    return list(map(voiced, utterances))


def _originals(utterances: Sequence[Utterance]) -> list[Utterance]:
    return list({(u.source or u).id: u.source or u for u in utterances}.values())


def _by_label(speakers: Sequence[Speaker]) -> list[list[str]]:
    """The ids of each label's utterances. One with no label stands alone."""
    labels: dict[tuple[str, bool], list[str]] = {}
    for u in (u for speaker in speakers for u in speaker.utterances):
        labels.setdefault((u.speaker or u.id, u.speaker is None), []).append(u.id)
    return list(labels.values())


def _changed(u: Utterance, sound: Sound | None, gain: float) -> Utterance:
    """An utterance with phone labels keeps its span, since their times count from its start."""
    lead, tail = (sound.lead, sound.tail) if sound and not u.phones else (0.0, 0.0)
    if not (gain or lead or tail):
        return u
    audio, whole = u.audio, (u.source or u).seconds
    if lead or tail:
        audio = replace(audio, start=audio.start + lead, end=audio.start + whole - tail)
    return replace(
        u,
        audio=audio,
        seconds=u.seconds * (1 - (lead + tail) / whole),
        gain=u.gain + gain,
        content=f"{u.content}:{lead}:{tail}:{gain}",
        source=u.source and _changed(u.source, sound, gain),
    )
