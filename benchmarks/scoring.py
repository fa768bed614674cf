"""Scoring speed against jiwer, and how well the statistics hold their level on simulated speakers.

Usage: python benchmarks/scoring.py [speed|levels]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import jiwer
import numpy as np
from measure import cpu_time
from scipy.special import expit, logit

from asr.scoring.significance import compare, interval
from asr.scoring.wer import Score, score

UTTERANCES = 100_000
TRIALS = 2_000

# speakers, median error rate, spread of speakers' log odds, spread of their log sizes
CONDITIONS = [
    (10, 0.08, 0.5, 0.2),
    (10, 0.08, 0.9, 0.2),
    (10, 0.02, 0.7, 0.2),
    (10, 0.30, 0.5, 0.8),
    (6, 0.08, 0.7, 0.2),
    (14, 0.08, 0.7, 0.5),
]


def transcripts() -> tuple[list[str], list[str]]:
    """Sentences of 3 to 20 words, and copies with about 15% errors."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9))) for _ in range(5000)]

    def misheard(word: str) -> str:
        other = rng.choice(words)
        return rng.choices([word, other, "", f"{word} {other}"], cum_weights=[85, 94, 97, 100])[0]

    refs = [rng.choices(words, k=rng.randint(3, 20)) for _ in range(UTTERANCES)]
    return list(map(" ".join, refs)), [" ".join(" ".join(map(misheard, ref)).split()) for ref in refs]


def race(name: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    (our_wer, our_time), (their_wer, their_time) = cpu_time(ours), cpu_time(theirs)
    print(
        f"{name:20} asr {our_time:.2f} s ({our_wer:.3f})  jiwer {their_time:.2f} s ({their_wer:.3f})"
        f"  {their_time / our_time:.1f} times as fast"
    )


def speed() -> None:
    refs, hyps = transcripts()

    def split(lines: list[str]) -> dict[str, list[str]]:
        return {f"u{k}": line.split() for k, line in enumerate(lines)}

    def peer() -> float:
        return 100 * jiwer.wer(refs, hyps)

    race("API", lambda: score(split(refs), split(hyps)).wer, peer)
    race("API, sclite weights", lambda: score(split(refs), split(hyps), weights="sclite").wer, peer)
    for size in (2000, 8000):
        ref, hyp = " ".join(refs[:size]), " ".join(hyps[:size])
        race(
            f"CER, one line of {len(ref.split()):,} words",
            lambda ref=ref, hyp=hyp: score({"u": ref.split()}, {"u": hyp.split()}).cer,
            lambda ref=ref, hyp=hyp: 100 * jiwer.cer(ref, hyp),
        )
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in (("ref", refs), ("hyp", hyps)):
            Path(folder, name).write_text("".join(f"u{k} {line}\n" for k, line in enumerate(lines)))
            Path(folder, f"{name}.plain").write_text("\n".join(lines))

        def run(program: str, *arguments: str) -> bytes:
            return subprocess.check_output([Path(sys.executable).with_name(program), *arguments], cwd=folder)

        race(
            "command line",
            lambda: json.loads(run("asr", "score", "ref", "hyp", "--json"))["wer"],
            lambda: 100 * float(run("jiwer", "-r", "ref.plain", "-h", "hyp.plain")),
        )


def simulated(errors: np.ndarray, words: np.ndarray) -> Score:
    """A score with these counts for each speaker, over two utterances of which one is empty."""
    refs = {f"{k}": ["a"] * n for k, n in enumerate(words)}
    hyps = {f"{k}": ["a"] * (n - e) for k, (e, n) in enumerate(zip(errors, words, strict=True))}
    empty: dict[str, list[str]] = {f"{id}-": [] for id in refs}
    return score(refs | empty, hyps | empty, speakers={f"{id}-": id for id in refs})


def bootstrap(errors: np.ndarray, words: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The usual percentile interval over speakers, for contrast."""
    drawn = rng.integers(len(words), size=(1000, len(words)))
    return np.quantile(100 * errors[drawn].sum(1) / words[drawn].sum(1), [0.025, 0.975])


def level(speakers: int, rate: float, spread: float, imbalance: float) -> np.ndarray:
    """Percent of trials with a false rejection, and with the truth covered: ours, then the bootstrap's."""
    rng = np.random.default_rng(1)

    def rates(count: int) -> np.ndarray:
        """Error rates (3, count) of two equally good systems and a better one, on shared speakers."""
        shared, own = rng.normal(0, spread, count), rng.normal(0, 0.3, (3, count))
        return expit(logit(rate) + shared + own - [[0], [0], [0.4]])

    wer, _, better_wer = 100 * rates(1_000_000).mean(1)
    outcomes = []
    for _ in range(TRIALS):
        words = np.ceil(77 * rng.lognormal(0, imbalance, speakers)).astype(int)
        errors = rng.binomial(words, rates(speakers))
        a, b, better = (simulated(row, words) for row in errors)
        bounds, gain = interval(a), compare(a, better)
        null_low, null_high = bootstrap(errors[1] - errors[0], words, rng)
        low, high = bootstrap(errors[0], words, rng)
        outcomes.append(
            [
                compare(a, b).p_value <= 0.05,
                bounds.low <= wer <= bounds.high,
                gain.low <= better_wer - wer <= gain.high,
                not null_low <= 0 <= null_high,
                low <= wer <= high,
            ]
        )
    return 100 * np.mean(outcomes, axis=0)


def levels() -> None:
    print("speakers, rate, spread, imbalance: rejects, covers WER, covers change | bootstrap rejects, covers")
    for condition in CONDITIONS:
        print("{}: {:.1f} {:.1f} {:.1f} | {:.1f} {:.1f}".format(condition, *level(*condition)))


if __name__ == "__main__":
    parts = {"speed": speed, "levels": levels}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="speed")
    parts[parser.parse_args().part]()
