"""A labelled corpus transcribed as it is, and as users' recordings come: mislabelled, quiet or padded.

Usage: python benchmarks/recordings.py MODEL CORPUS [CASE...], where the cases are those in CASES.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from measure import cpu_time, heading, row

import asr
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.utterance import AudioSource
from asr.inference.transcriber import Wanted

RNG = np.random.default_rng(0)


def room_tone(samples, rate, seconds):
    """Noise with the spectrum of the recording's quietest tenth."""
    size, length = rate // 32, round(seconds * rate)
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    quiet = blocks[np.argsort(blocks.var(axis=1))[: len(blocks) // 10 + 1]]
    quiet, window = quiet - quiet.mean(axis=1, keepdims=True), np.hanning(size)
    power = np.square(np.abs(np.fft.rfft(quiet * window))).mean(axis=0) / np.square(window).sum()
    shape = np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(size), np.sqrt(power))
    return np.fft.irfft(np.fft.rfft(RNG.standard_normal(length)) * shape, length)


def hiss(samples, rate, seconds):
    """White noise at 66 dB below full scale, which is unlike the recording's own."""
    return 0.0005 * RNG.standard_normal(round(seconds * rate))


def padded(seconds, tone=room_tone):
    return lambda x, rate: np.concatenate([tone(x, rate, seconds), x, tone(x, rate, seconds)])


def scaled(*decibels):
    return lambda x, rate: x * 10 ** (RNG.choice(decibels) / 20)


CASES = {
    "labels": (None, str),
    "no-labels": (None, lambda label: None),
    "one-label": (None, lambda label: "wavs"),
    "minus-10dB": (scaled(-10), str),
    "minus-20dB": (scaled(-20), str),
    "minus-60dB": (scaled(-60), str),
    "levels-6dB-apart": (scaled(0, -6), str),
    "levels-to-30dB-apart": (scaled(0, -10, -20, -30), str),
    "tone-1s": (padded(1), str),
    "tone-5s": (padded(5), str),
    "hiss-5s": (padded(5, hiss), str),
}
"""What each does to the samples, and to the speaker label."""


def changed(utterances, case, rate, folder):
    change, relabel = CASES[case]
    for u in utterances:
        if change:
            soundfile.write(path := folder / f"{u.id}.wav", change(load_audio(u, rate), rate), rate, "FLOAT")
        yield replace(u, audio=AudioSource(path) if change else u.audio, speaker=relabel(u.speaker))


def main(model, utterances, cases, folder):
    heading("case", "WER", "CPU seconds")
    for case in cases:
        given = list(changed(utterances, case, model.rate, folder))
        found, seconds = cpu_time(lambda: list(model.transcribe_all(given, Wanted(confidence=False))))  # noqa: B023
        score = asr.score({u.id: u.words for u in given}, {done.id: done.text.split() for done in found})
        row(case, f"{score.wer:.2f}", f"{seconds:.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(CASES):
        sys.exit(__doc__.replace("those in CASES", ", ".join(CASES)))
    with tempfile.TemporaryDirectory() as scratch:
        corpus = read_corpus(Path(sys.argv[2]))
        main(asr.load(sys.argv[1], jobs=1), corpus, sys.argv[3:] or CASES, Path(scratch))
