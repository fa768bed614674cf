"""Time and peak memory as a task's training set is multiplied by speed-perturbed copies.

usage: python benchmarks/scale.py TASK_DIR [TIMES...]     (default: 1 10)

The model's size is held fixed, and there are no cached results.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import ASR, measure

SIZE = {"states": 1500, "gaussians": 12_000}


def main(task: Path, multiples: list[int]) -> None:
    print("| times the speech | seconds | seconds for each time | peak MB |\n|---|---|---|---|")
    for times in multiples:
        factors = [round(f, 3) for f in np.linspace(0.9, 1.11, times - 1).tolist()]
        config = {
            "extends": str(task / "task.yaml"),
            "corpus": {
                "train": {"augment": [{"speed": {"factors": factors}}] if factors else []},
                "test": {"test": None},
            },
            "train": ["monophone", {"triphone": SIZE}, {"lda": SIZE}, "mllt", {"sat": SIZE}],
            "decode": {"lm_weight": 24, "word_penalty": 0},
        }
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "scale.yaml").write_text(json.dumps(config))
            cost = measure(
                [*ASR, "run", f"{folder}/scale.yaml", "--out", f"{folder}/out", "--no-cache", "--jobs", 2]
            )
        print(
            f"| {times} | {cost.seconds:.0f} | {cost.seconds / times:.1f} | {cost.megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), [int(times) for times in sys.argv[2:]] or [1, 10])
