"""MFCC speed on one core, against librosa and kaldi-native-fbank: `python benchmarks/mfcc.py CORPUS`.

Takes up to 300 utterances. The extractors take turns, and each time is the least CPU time of ten.
"""

import sys
from pathlib import Path

import kaldi_native_fbank as knf
import librosa
import numpy as np
from measure import cpu_time
from threadpoolctl import threadpool_limits

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from frontends.cepstra import Mfcc

RATE = 16000
STAGE = Mfcc()


def ours(samples: Array) -> Array:
    return STAGE.finish(STAGE.analyse(samples, RATE), RATE, {})


def with_librosa(samples: Array) -> Array:
    return librosa.feature.mfcc(
        y=samples, sr=RATE, n_mfcc=13, n_fft=512, win_length=400, hop_length=160, n_mels=23, lifter=22
    )


def with_kaldi_native_fbank(samples: Array) -> Array:
    options = knf.MfccOptions()
    options.use_energy, options.frame_opts.dither = False, 0
    stream = knf.OnlineMfcc(options)
    stream.accept_waveform(RATE, (samples * 32768).tolist())
    stream.input_finished()
    return np.array([stream.get_frame(t) for t in range(stream.num_frames_ready)])


def main(corpus: Path) -> None:
    utterances = [load_audio(utterance, RATE) for utterance in read_corpus(corpus)[:300]]
    audio = sum(map(len, utterances)) / RATE
    extractors = {"gmm-asr": ours, "librosa": with_librosa, "kaldi-native-fbank": with_kaldi_native_fbank}
    with threadpool_limits(1):
        rounds = [
            [cpu_time(lambda f=f: list(map(f, utterances)))[1] for f in extractors.values()]
            for _ in range(10)
        ]
    best = np.min(rounds, axis=0)
    print(f"{len(utterances)} utterances, {audio:.0f} s of audio")
    for name, seconds in zip(extractors, best, strict=True):
        print(f"{name:20}{audio / seconds:8,.0f} x real time{seconds / best[0]:6.1f} x gmm-asr's time")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
