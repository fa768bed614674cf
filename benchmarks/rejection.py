"""Rejection and calibration: `python benchmarks/rejection.py MODEL CORPUS [--seconds S] [--parts ...]`.

- cost: WER with rejection and without, and how well confidences are calibrated.
- grammar: with half of the corpus's sentences as the grammar, the share of each half that is rejected.
- damage: mean confidence and accuracy as the speech is clipped, or mixed with the unseen noises.
- noise: the words that the six noise recordings give, whole and in pieces of 3 s.
"""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import asr
from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.inference.results import Transcript
from asr.system.dataset import spread
from asr.system.speech import group_speakers

RATE, BINS = 16000, 10
SEEN, UNSEEN = ("cafe", "city", "rain"), ("boat", "train", "wind")


def some_speech(corpus: str, seconds: float) -> list[Utterance]:
    speakers = spread(group_speakers(survey(read_corpus(Path(corpus)))[0]), seconds)
    return [u for speaker in speakers for u in speaker.utterances]


def noise(name: str) -> Array:
    return soundfile.read(Path(os.environ["ASR_DATA"], "noise", f"{name}.flac"), dtype="float32")[0]


def summary(found: Sequence[Transcript]) -> str:
    """ECE is the mean gap between confidence and accuracy in ten bins."""
    score = asr.score(
        {t.id: list(t.utterance.words or ()) for t in found}, {t.id: t.text.split() for t in found}
    )
    pairs = [(t.words, score.scripts[t.id].replace("D", "")) for t in found]
    rows = [
        (w.confidence, s == "C")
        for ws, ss in pairs
        if len(ws) == len(ss)
        for w, s in zip(ws, ss, strict=True)
    ]
    chance, right = np.array(rows).T
    gap = np.abs(np.bincount((chance * BINS).astype(int), chance - right)).sum() / len(right)
    return (
        f"WER {score.wer:.2f}, {sum(bool(t.rejected) for t in found)} of {len(found)} rejected,"
        f" {len(right)} words, mean confidence {chance.mean():.3f}, right {right.mean():.3f}, ECE {gap:.3f}"
    )


def cost(model: asr.Model, speech: Sequence[Utterance]) -> None:
    found = list(model.transcribe_all(speech))
    print("rejecting:", summary(found))
    if any(t.rejected for t in found):
        print("not rejecting:", summary(list(model.using(reject=False).transcribe_all(speech))))


def grammar(model: asr.Model, speech: Sequence[Utterance]) -> None:
    sentences = sorted({" ".join(u.words or ()) for u in speech})
    legal = {sentences[i] for i in np.random.default_rng(0).permutation(len(sentences))[::2]}
    ready = model.using(words=sorted(legal))
    for name, given in (("by speaker", speech), ("each alone", [replace(u, speaker=None) for u in speech])):
        rows = [
            (" ".join(t.utterance.words or ()) in legal, bool(t.rejected))
            for t in ready.transcribe_all(given)
        ]
        inside, rejected = np.array(rows).T
        shares = (f"{rejected[own].sum()} of {own.sum()}" for own in (~inside, inside))
        print("{}: rejected {} others, and {} legal".format(name, *shares))


def damage(model: asr.Model, speech: Sequence[Utterance]) -> None:
    rng, noises = np.random.default_rng(0), [noise(name) for name in UNSEEN]

    def damaged(samples: Array, kind: str, decibels: float) -> Array:
        if kind == "clipped by":
            return np.clip(samples, *np.array([-1, 1]) * np.abs(samples).max() / 10 ** (decibels / 20))
        added = np.resize(np.roll(noises[rng.integers(3)], rng.integers(10**6)), len(samples))
        return samples + added * samples.std() / added.std() / 10 ** (decibels / 20)

    for kind, decibels in (("clipped by", 20), ("clipped by", 30), ("SNR", 15), ("SNR", 5), ("SNR", 0)):
        with TemporaryDirectory() as folder:
            copies = [replace(u, audio=AudioSource(Path(folder, f"{i}.wav"))) for i, u in enumerate(speech)]
            for u, copy in zip(speech, copies, strict=True):
                soundfile.write(copy.audio.path, damaged(load_audio(u, RATE), kind, decibels), RATE, "FLOAT")
            print(f"{kind} {decibels} dB:", summary(list(model.transcribe_all(copies))))


def noises(model: asr.Model, _: Sequence[Utterance]) -> None:
    for name in (*SEEN, *UNSEEN):
        samples = noise(name)
        for label, parts in (
            ("whole", [samples]),
            ("pieces", np.array_split(samples, len(samples) // (3 * RATE))),
        ):
            found = [word.confidence or 0 for part in parts for word in model.transcribe(part, RATE).words]
            print(f"{name}, {label}: {len(found)} words, highest confidence {max(found, default=0):.2f}")


if __name__ == "__main__":
    PARTS = {"cost": cost, "grammar": grammar, "damage": damage, "noise": noises}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--seconds", type=float, default=1e9)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    for part in args.parts:
        PARTS[part](asr.load(args.model, jobs=1), some_speech(args.corpus, args.seconds))
