"""CPU time of a rerun, of ten variants that differ in their last stage, and of writing a large table.

python benchmarks/cache.py [CONFIG]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import cpu_time

import asr
from asr.report.exports import write_csv

RECIPE = {
    "frontend": ["mfcc", "cmn", "deltas"],
    "train": ["monophone", "triphone", "lda"],
    "adapt": [],
    "decode": {"lm_weight": 16, "word_penalty": 0},
}
DIMENSIONS = list(range(31, 41))


def cpu_seconds(work: Callable[[], object]) -> float:
    return cpu_time(work)[1]


def main(config: str, folder: Path) -> None:
    os.environ["ASR_CACHE"] = str(folder / "warm")
    asr.run("demo", None, RECIPE, jobs=1)  # loads the kernels

    def ablation(dimensions: list[int]) -> float:
        os.environ["ASR_CACHE"] = tempfile.mkdtemp(dir=folder)
        overrides = RECIPE | {"repeats": 1, "ablate": {"grid": {"train.lda.dim": dimensions}}}
        return cpu_seconds(lambda: asr.ablate(config, None, overrides, jobs=1))

    one = ablation([35])
    last = cpu_seconds(lambda: asr.run(config, None, RECIPE | {"train.lda.dim": 36}, jobs=1))
    print(f"one variant from nothing: {one:.1f} s; another last stage alone, with its decoding: {last:.1f} s")
    print(f"ten variants from nothing: {ablation(DIMENSIONS):.1f} s, against {one + 9 * last:.1f} s")

    command = [sys.executable, "-m", "asr", "run", config, "--out", str(folder / "out"), "--jobs", "1"]
    first, *again = (
        cpu_seconds(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(4)
    )
    print(f"asr run {config}: {first:.1f} s, then {np.median(again):.2f} s for a rerun with its report")

    rng = np.random.default_rng(0)
    words, rows = np.array([f"word{n}" for n in range(2000)]), 2_000_000
    columns = {"a": rng.choice(words, rows), "b": rng.choice(words, rows), "x": rng.random(rows)}
    print(f"CSV of 2 million rows: {cpu_seconds(lambda: write_csv(folder / 'table.csv', columns)):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1] if sys.argv[1:] else "an4", Path(name))
