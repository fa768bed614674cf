"""MBR decoding and word confidences: `python benchmarks/confidence.py MODEL CORPUS [SECONDS]`.

Decodes the corpus, or evenly spaced speakers with that much speech, on one core. Prints the WER at several
posterior scales, how well the best path's confidences are calibrated, and the calibration that fits best.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from asr.arrays import Array
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.scoring.edits import unit_script
from asr.scoring.wer import Vocabulary, edit_distance
from asr.search.lattice.build import word_lattices
from asr.search.lattice.lattice import Lattice
from asr.search.lattice.risk import Word, consensus
from asr.search.lattice.words import calibrated, predictors
from asr.system.dataset import spread
from asr.system.model_file import load_system
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.system import System

SCALES, BINS = (0.5, 0.7, 1.0, 1.4, 2.0), 10
Decoded = list[tuple[tuple[str, ...], Lattice]]
"""Each utterance's reference and lattice."""


def decode(system: System, speakers: Sequence[Speaker]) -> Decoded:
    recogniser, beam = Recogniser.of(system), system.decode.search(lattice=True)
    decoded: Decoded = []
    spent = []
    for speaker in speakers:
        start = time.process_time()
        parts = recogniser.recognise(Speech(speaker), lattice=True).passes[-1]
        middle = time.process_time()
        lattices = [x for part in parts for x in word_lattices(part.found, system.model.tying, beam)]
        spent.append((middle - start, time.process_time() - middle))
        decoded += zip((u.words or () for u in speaker.utterances), lattices, strict=True)
    searching, building = np.sum(spent[1:], axis=0)  # the first speaker loads the kernels
    edges = np.mean([len(lattice.edges) for _, lattice in decoded])
    print(f"recognition {searching:.1f} s, lattices {building:.2f} s, {edges:.0f} edges an utterance")
    return decoded


def print_error_rates(decoded: Decoded) -> None:
    total = sum(len(reference) for reference, _ in decoded)
    best = np.array([edit_distance(reference, lattice.best().words) for reference, lattice in decoded])
    print(f"{total} words; best path {100 * best.sum() / total:.2f}%")
    for scale in SCALES:
        errors = [edit_distance(r, [w.word for w in consensus([lattice], scale)]) for r, lattice in decoded]
        error = 100 * np.std(errors - best) * np.sqrt(len(best)) / total
        print(f"MBR at scale {scale}: {100 * sum(errors) / total:.2f}% (change's s.e. {error:.2f})")


def rightness(reference: Sequence[str], words: list[Word]) -> list[bool]:
    encode = Vocabulary({}, case_sensitive=False).encode
    return [
        step == "C" for step in unit_script(encode(reference), encode(w.word for w in words)) if step != "D"
    ]


def print_calibration(name: str, words: list[list[Word]], right: Array) -> None:
    """ECE: the mean gap between confidence and accuracy in ten bins. NCE: normalised cross entropy."""
    chance = np.clip([word.confidence for each in words for word in each], 1e-3, 1 - 1e-3)
    bins = (chance * BINS).astype(int)
    entropy, prior = (-np.log(np.where(right, p, 1 - p)).mean() for p in (chance, right.mean()))
    gap = np.abs(np.bincount(bins, chance - right)).sum() / len(right)
    print(f"\n{name}: ECE {gap:.3f}, NCE {1 - entropy / prior:.3f}")
    print("| confidence | words | mean confidence | right |\n|---|---|---|---|")
    for i in np.unique(bins):
        own, span = bins == i, f"{i / BINS:.1f}-{(i + 1) / BINS:.1f}"
        print(f"| {span} | {own.sum()} | {chance[own].mean():.2f} | {right[own].mean():.2f} |")


def main(model: str, corpus: str, seconds: str = "1e9") -> None:
    speakers = spread(group_speakers(survey(read_corpus(Path(corpus)))[0]), float(seconds))
    print(f"{len(speakers)} speakers")
    decoded = decode(load_system(model), speakers)
    print_error_rates(decoded)
    words = [consensus([lattice], mbr=False) for _, lattice in decoded]
    right = np.array([ok for (r, _), each in zip(decoded, words, strict=True) for ok in rightness(r, each)])
    print_calibration("posteriors", words, right)
    print_calibration("confidences", [calibrated(each) for each in words], right)
    fit = LogisticRegression(C=100, fit_intercept=False).fit(np.vstack([*map(predictors, words)]), right)
    print(f"\nthe calibration that fits this set best: {fit.coef_[0].round(2)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
