#!/usr/bin/env python3
"""The pitch stage beside Kaldi's. pitch.yaml measures its effect on error rates.

usage: pitch.py kaldi CORPUS        agreement and speed on 100 utterances; Kaldi's programs must be on PATH
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import kaldiio
import numpy as np
import soundfile
from measure import cpu_time
from threadpoolctl import threadpool_limits

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.system.source import Signal
from frontends.pitch import Pitch

RATE = 16000


def ours(samples: Array) -> Array:
    return Pitch().extract(Signal(RATE, lambda: samples), {}, (), 1.0)


def with_kaldi(folder: str) -> None:
    for command in (
        ["compute-kaldi-pitch-feats", "scp:wav.scp", "ark:track.ark"],
        ["process-kaldi-pitch-feats", "--delta-pitch-noise-stddev=0", "ark:track.ark", "ark:features.ark"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def kaldi(corpus: Path) -> None:
    utterances = read_corpus(corpus)
    audio = [load_audio(u, RATE) for u in utterances[:: max(1, len(utterances) // 100)][:100]]
    with tempfile.TemporaryDirectory() as folder:
        for i, samples in enumerate(audio):
            soundfile.write(f"{folder}/{i}.wav", samples, RATE, "PCM_16")
        Path(folder, "wav.scp").write_text("".join(f"{i} {i}.wav\n" for i in range(len(audio))))
        _, their_seconds = cpu_time(lambda: with_kaldi(folder))
        tracks, theirs = (
            [m for _, m in kaldiio.load_ark(f"{folder}/{x}.ark")] for x in ("track", "features")
        )
    features, seconds = cpu_time(lambda: list(map(ours, audio)), repeats=3)

    def joined(utterances: list[Array]) -> Array:
        """Kaldi counts frames after resampling, and so may have one more."""
        return np.concatenate([u[: len(own)] for u, own in zip(utterances, features, strict=True)])

    apart = abs(np.log(joined([Pitch().track(samples, RATE).hz for samples in audio]) / joined(tracks)[:, 1]))
    same, near = (apart < 1e-3).mean(), (apart < 0.011).mean()
    print(f"{len(apart)} frames: the same pitch in {same:.1%}, and within 1% in {near:.1%}")
    columns = zip(joined(features).T, joined(theirs).T, strict=True)
    print("correlation of each column:", *(f"{np.corrcoef(a, b)[0, 1]:.4f}" for a, b in columns))
    heard = sum(map(len, audio)) / RATE
    print(f"{heard / seconds:,.0f} times real time; Kaldi {heard / their_seconds:,.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] != "kaldi":
        sys.exit(__doc__)
    with threadpool_limits(1):
        kaldi(Path(sys.argv[2]))
