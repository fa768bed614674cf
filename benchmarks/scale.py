"""Time and peak memory of training as speed-perturbed copies multiply a task's speech. Two cores.

usage: python benchmarks/scale.py TASK_DIR [TIMES...]     (default: 1 10)

The stages are the ladder's, the model's size is held fixed, and there are no cached results.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import ASR, heading, measure, row

SIZE = {"states": 1500, "gaussians": 12_000}


def main(task: Path, multiples: list[int]) -> None:
    heading("times the speech", "seconds", "seconds for each time", "peak MB")
    for times in multiples:
        factors = np.linspace(0.9, 1.11, times - 1).round(3).tolist()
        config = {
            "extends": str(task / "task.yaml"),
            "corpus": {"train": {"augment": [{"speed": {"factors": factors}}] * (times > 1)}, "test": None},
            "train": ["monophone", {"triphone": SIZE}, {"lda": SIZE}, "mllt", {"sat": SIZE}],
            "decode": {"lm_weight": 24, "word_penalty": 0},
        }
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "scale.yaml")).write_text(json.dumps(config))
            cost = measure([*ASR, "run", path, "--out", f"{folder}/out", "--no-cache", "--jobs", 2])
        row(times, f"{cost.seconds:.0f}", f"{cost.seconds / times:.1f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), [int(times) for times in sys.argv[2:]] or [1, 10])
