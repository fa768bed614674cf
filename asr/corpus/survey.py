"""Scanning a corpus's recordings for their length, rate and digest, or the reason they cannot be used."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import prod
from pathlib import Path

import xxhash

from asr.corpus.audio import frame_span, name_of, open_audio, run_command
from asr.corpus.recording import Header
from asr.corpus.stored import read_features
from asr.corpus.utterance import AudioSource, Skipped, Utterance
from asr.errors import AsrError
from asr.runtime.digest import file_digest
from asr.runtime.progress import track

MAX_MODEL_RATE = 16_000
MAX_OVERSHOOT_SECONDS = 0.5  # as in Kaldi's extract-segments
LONGEST_UTTERANCE = 300.0
"""Seconds. The search of one utterance keeps every token, up to 4 MB a second at the default beam."""


def survey(utterances: Iterable[Utterance]) -> tuple[list[Utterance], list[Skipped]]:
    """Return the usable utterances and the skipped ones. Only files of uncertain length are decoded.

    The usable ones have `seconds`, `rate` and `content` filled in. Both lists keep the input's order.
    """
    recordings: dict[Path | str | None, list[tuple[int, Utterance]]] = defaultdict(list)
    results: dict[int, Utterance | Skipped] = {}
    for index, utterance in enumerate(utterances):
        if utterance.audio.absent:
            results[index] = utterance
        else:
            recordings[utterance.audio.path or utterance.audio.command].append((index, utterance))
    for members in track(recordings.values(), "Checking audio"):
        try:
            header, content = _inspect(members[0][1].audio)
        except AsrError as error:
            results.update((index, Skipped(utterance.id, str(error))) for index, utterance in members)
        else:
            results.update((index, _measure(utterance, header, content)) for index, utterance in members)
    digest_of = cache(file_digest)
    ordered = [_with_features(results[index], digest_of) for index in range(len(results))]
    return [r for r in ordered if isinstance(r, Utterance)], [r for r in ordered if isinstance(r, Skipped)]


def refuse_long(utterances: Iterable[Utterance]) -> None:
    """Raise AsrError if an utterance is too long to be aligned or decoded in one piece."""
    if long := [u for u in utterances if u.seconds > LONGEST_UTTERANCE]:
        others = f", and {len(long) - 1} others are too long as well" if len(long) > 1 else ""
        raise AsrError(
            f"{long[0].origin}: '{long[0].id}' lasts {long[0].seconds:.0f} s, over the limit of"
            f" {LONGEST_UTTERANCE:.0f} s{others}; cut them with a segments file or start and end columns"
        )


def model_rate(utterances: Iterable[Utterance]) -> int:
    """The sample rate that most of the surveyed speech has, with all rates above 16 kHz counted as 16 kHz."""
    seconds: dict[int, float] = defaultdict(float)
    for utterance in utterances:
        seconds[min(utterance.rate, MAX_MODEL_RATE)] += utterance.seconds
    return max(sorted(seconds), key=seconds.__getitem__, default=MAX_MODEL_RATE)


def narrow_band(utterances: Iterable[Utterance], rate: int) -> list[Utterance]:
    """The surveyed utterances sampled below `rate`, which lack the model's highest frequencies."""
    return [utterance for utterance in utterances if utterance.rate < rate]


def _with_features(item: Utterance | Skipped, digest_of: Callable[[Path], str]) -> Utterance | Skipped:
    """Add the digest of any precomputed features to `content`. Without audio, they give the duration too."""
    if isinstance(item, Skipped) or (source := item.features) is None:
        return item
    if item.audio.absent:
        try:
            item = replace(item, seconds=len(read_features(source)) * source.hop, rate=MAX_MODEL_RATE)
        except AsrError as error:
            return Skipped(item.id, str(error))
    with suppress(OSError):
        item = replace(item, content=f"{item.content}-{digest_of(source.path)}:{source.entry}")
    return item


def _inspect(source: AudioSource) -> tuple[Header, str]:
    """A recording's header and digest."""
    output = None if source.command is None else run_command(source.command)
    header = open_audio(source, output).header
    return header, file_digest(source.path) if source.path else xxhash.xxh3_128_hexdigest(output or b"")


def _measure(utterance: Utterance, header: Header, content: str) -> Utterance | Skipped:
    source, rate = utterance.audio, header.rate
    try:
        first, last = frame_span(source, header)
    except AsrError as error:
        return Skipped(utterance.id, str(error))
    length = header.frames / rate
    if source.end is not None and source.end > length:
        if source.end > length + MAX_OVERSHOOT_SECONDS:
            reason = f"the segment ends at {source.end:g} s, but the recording is {length:g} s long"
            reason = "; ".join([reason, *header.faults])
            return Skipped(utterance.id, f"{name_of(source)}: {reason}")
        source = replace(source, end=length)
    if first == last:
        reason = f"there are no samples after {source.start:g} s" if first else "there are no samples"
        return Skipped(utterance.id, f"{name_of(source)}: {reason}")
    return replace(
        utterance,
        audio=source,
        seconds=(last - first) / rate * prod(effect.stretch for effect in utterance.effects),
        rate=rate,
        content=f"{content}-{first}-{last}-{'mix' if source.channel is None else source.channel}",
    )
