"""The cost of an ablation of five variants and three repeats, beside the same trainings run one by one.

usage: python benchmarks/repeats.py CONFIG [JOBS...]

Nothing is cached. The variants differ in their last stage. Each of JOBS adds the ablation's wall time with
that many threads, which needs an idle machine.
"""

import sys
import time
from itertools import product

from measure import cpu_time, heading, row
from null_ablations import RECIPE

import asr

DIMENSIONS, REPEATS = [20, 25, 30, 35, 40], 3
CHANGES = RECIPE | {"train": [*RECIPE["train"], {"lda": {"iterations": 6, "alignments": 1}}]}


def main(config: str, threads: list[int]) -> None:
    def alone(dim: int, seed: int) -> None:
        asr.run(config, None, CHANGES | {"train.lda.dim": dim, "seed": seed}, jobs=1, cache=False)

    def together(jobs: int) -> None:
        grid = {"repeats": REPEATS, "ablate.grid": {"train.lda.dim": DIMENSIONS}}
        asr.ablate(config, None, CHANGES | grid, jobs=jobs, cache=False)

    alone(DIMENSIONS[0], 0)  # loads the kernels
    heading("work", "seconds")
    row("ablation, CPU", f"{cpu_time(lambda: together(1))[1]:.1f}")
    separate = cpu_time(lambda: [alone(*pair) for pair in product(DIMENSIONS, range(REPEATS))])[1]
    row("one by one, CPU", f"{separate:.1f}")
    for jobs in threads:
        start = time.perf_counter()
        together(jobs)
        row(f"ablation, wall, {jobs} threads", f"{time.perf_counter() - start:.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], list(map(int, sys.argv[2:])))
