"""DE-LDA against LDA where weighting pairs of classes has room to matter, with three trainings of each.

python benchmarks/weighting.py TASKS OUT [TASK ...]      TASK is an4 or mboshi; each ablation is left in OUT
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import asr
from asr.experiment.projection_notes import ALIKE, mean_correlations
from asr.experiment.results import AblationResult

TASKS: dict[str, dict[str, Any]] = {
    "an4": {
        "cross_validate": 2,
        "corpus.test": {"test": None},
        "decode": {"lm_weight": 16, "word_penalty": 0},
    },
    "mboshi": {"decode": {"lm_weight": 14, "word_penalty": 0, "max_active": 800}, "lm": {"open": False}},
}
SETTINGS = (
    ("mfcc", "states", 40),
    ("mfcc", "phones", 20),
    ("mfcc", "states", 12),
    ("mfcc", "monophone_states", 40),
    ("fbank", "states", 40),
)
"""The input, the classes, and the dimensions kept. Mboshi gets the first three."""


def ablations(tasks: Path, out: Path, task: str) -> Iterator[tuple[str, AblationResult]]:
    for source, classes, dim in SETTINGS[:3] if task == "mboshi" else SETTINGS:
        options = {"classes": classes, "dim": dim}
        variants = {
            method: {"train": ["monophone", "triphone", {method: options}, "mllt"]}
            for method in ("lda", "de_lda")
        }
        config = variants["lda"] | {
            "extends": str(tasks / task / "task.yaml"),
            "frontend": [source, "cmn", "deltas"],
            "repeats": 3,
            "drop_misfits": False,
            "ablate": {"baseline": "lda", "variants": variants},
        }
        result = asr.ablate(config, out / f"{task}_{source}_{classes}_{dim}", TASKS[task], jobs=1)
        yield f"{task} | {source} | {classes} | {dim}", result


def summary(result: AblationResult) -> str:
    row, runs = result.rows[-1], [variant.run for variant in result.variants.values() if variant.run]
    rates = [[score.wer for score in run.scores(row.set)] for run in runs]
    cells = [f"{np.mean(values):.2f} ± {np.std(values, ddof=1):.2f}" for values in rates]
    assert row.change
    change, correlations = row.change, mean_correlations(runs[1].projections)
    cells += [f"{change.difference:+.2f} ({change.low:+.2f} to {change.high:+.2f})", f"{change.p_value:.3f}"]
    return " | ".join([*cells, str(np.count_nonzero(correlations > ALIKE)), f"{correlations.mean():.3f}"])


def main(tasks: str, out: str, *names: str) -> None:
    print(f"| task | input | classes | dim | LDA | DE-LDA | change | p | over {ALIKE} | mean correlation |")
    for task in names or TASKS:
        for setting, result in ablations(Path(tasks).resolve(), Path(out), task):
            print(f"| {setting} | {summary(result)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
