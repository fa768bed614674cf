"""Finding speech that two sets share, even where one holds a re-encoded or resampled copy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from rapidfuzz import fuzz, process

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.text import fold

RATE, HOP = 4000, 40
"""Every codec keeps the band below 2 kHz. Envelopes have a value for each HOP samples."""
SLACK = 0.3
"""Seconds by which a codec's delay and padding may shift or lengthen a copy."""
FINER = 4
"""Lags for each sample, since a delay need not be a whole number of samples."""
SIMILAR_TEXT, SIMILAR_ENVELOPE, SAME_WAVEFORM = 70, 0.9, 0.8
"""The least similarity of the transcripts' letters, in percent, and the least correlations."""


def shared_speech(utterances: Sequence[Utterance], others: Sequence[Utterance]) -> dict[str, str]:
    """The id of each surveyed utterance whose audio is also among `others`, with that other's id.

    Identical files are known by their digests. Audio is read only for pairs of about the same length and
    text. Their loudness envelopes choose the likeliest pair, and its waveforms decide.
    """
    identical = {u.content: u.id for u in others}
    ordered = sorted((u for u in others if not u.audio.absent), key=lambda u: u.seconds)
    lengths, texts = np.array([u.seconds for u in ordered]), list(map(_letters, ordered))
    envelope_of = cache(lambda place: _envelope(_samples(ordered[place])))

    def original(u: Utterance) -> str | None:
        first, stop = np.searchsorted(lengths, [u.seconds - SLACK, u.seconds + SLACK]).tolist()
        alike = process.extract(
            _letters(u), texts[first:stop], scorer=fuzz.ratio, score_cutoff=SIMILAR_TEXT, limit=None
        )
        if not alike or u.audio.absent:
            return None
        places, samples = [first + place for _, _, place in alike], _samples(u)
        similarities = _correlations(_envelope(samples), list(map(envelope_of, places)), SLACK * RATE / HOP)
        if similarities.max() < SIMILAR_ENVELOPE:
            return None
        other = ordered[places[similarities.argmax()]]
        same = _correlations(np.diff(samples), [np.diff(_samples(other))], SLACK * RATE)[0] >= SAME_WAVEFORM
        return other.id if same else None

    return {u.id: found for u in utterances if (found := identical.get(u.content) or original(u))}


def _letters(utterance: Utterance) -> str:
    return "".join(filter(str.isalnum, fold("".join(utterance.words or ()))))


def _samples(utterance: Utterance) -> Array:
    try:
        return load_audio(replace(utterance, effects=()), RATE)
    except AsrError:  # reported where the audio is trained on or decoded
        return np.zeros(0, np.float32)


def _envelope(samples: Array) -> Array:
    return samples[: len(samples) // HOP * HOP].reshape(-1, HOP).std(axis=1)


def _correlations(signal: Array, others: Sequence[Array], most_lag: float) -> Array:
    """The size of each other's normalised cross-correlation with the signal, at its best lag."""
    lag = round(most_lag)
    size = 1 << (max(map(len, [signal, *others])) + lag).bit_length()
    rows = np.zeros((1 + len(others), size), np.float32)
    for row, values in zip(rows, [signal, *others], strict=True):
        row[: len(values)] = values / max(float(np.linalg.norm(values)), 1e-20)
    spectra = np.fft.rfft(rows)
    fine = FINER * np.fft.irfft(spectra[1:] * spectra[0].conj(), FINER * size)
    return np.abs(fine[:, np.arange(-FINER * lag, FINER * lag + 1)]).max(axis=1)
