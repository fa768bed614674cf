"""A quick look at every recording: its length, rate and digest, or why it cannot be used."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import prod
from pathlib import Path

import soundfile
import xxhash

from asr.corpus.audio import frame_span, name_of, open_audio, run_command
from asr.corpus.utterance import AudioSource, Skipped, Utterance
from asr.digest import file_digest
from asr.errors import AsrError
from asr.progress import track

MAX_MODEL_RATE = 16_000
MAX_OVERSHOOT_SECONDS = 0.5  # as in Kaldi's extract-segments


def survey(utterances: Iterable[Utterance]) -> tuple[list[Utterance], list[Skipped]]:
    """The usable utterances with `seconds`, `rate` and `content` filled in, and the rest. Order is kept."""
    recordings: dict[Path | str | None, list[tuple[int, Utterance]]] = defaultdict(list)
    for index, utterance in enumerate(utterances):
        recordings[utterance.audio.path or utterance.audio.command].append((index, utterance))
    results: dict[int, Utterance | Skipped] = {}
    for members in track(recordings.values(), "Checking audio"):
        try:
            header, content = _inspect(members[0][1].audio)
        except AsrError as error:
            results.update((index, Skipped(utterance.id, str(error))) for index, utterance in members)
        else:
            results.update((index, _measure(utterance, header, content)) for index, utterance in members)
    ordered = [results[index] for index in range(len(results))]
    return [r for r in ordered if isinstance(r, Utterance)], [r for r in ordered if isinstance(r, Skipped)]


def model_rate(utterances: Iterable[Utterance]) -> int:
    """The sample rate that most of the surveyed speech has, with all rates above 16 kHz counted as 16 kHz."""
    seconds: dict[int, float] = defaultdict(float)
    for utterance in utterances:
        seconds[min(utterance.rate, MAX_MODEL_RATE)] += utterance.seconds
    return max(sorted(seconds), key=seconds.__getitem__, default=MAX_MODEL_RATE)


def narrow_band(utterances: Iterable[Utterance], rate: int) -> list[Utterance]:
    """The surveyed utterances that lack the top of the band that a model at `rate` listens to."""
    return [utterance for utterance in utterances if utterance.rate < rate]


def _inspect(source: AudioSource) -> tuple[soundfile.SoundFile, str]:
    """A recording's header (a closed file) and digest."""
    output = None if source.command is None else run_command(source.command)
    with open_audio(source, output) as header:
        return header, file_digest(source.path) if source.path else xxhash.xxh3_128_hexdigest(output or b"")


def _measure(utterance: Utterance, header: soundfile.SoundFile, content: str) -> Utterance | Skipped:
    source, rate = utterance.audio, header.samplerate
    try:
        first, last = frame_span(source, header)
    except AsrError as error:
        return Skipped(utterance.id, str(error))
    length = header.frames / rate
    if source.end is not None and source.end > length:
        if source.end > length + MAX_OVERSHOOT_SECONDS:
            reason = f"the segment ends at {source.end:g} s, but the recording is {length:g} s long"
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
