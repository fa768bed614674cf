"""How often an ablation finds a difference where there is none.

usage: python benchmarks/null_ablations.py WORK ABLATIONS TASK...      (TASKs come from prepare.py)

Each ablation has its own seeds, and its own random training and test speakers from a task's training set. Its
variants differ only in a draw of noise of 1e-3 that is added to the cepstra. Every two of them are compared.
"""

import sys
import zlib
from itertools import combinations, product
from pathlib import Path

import numpy as np
from measure import heading, row

import asr
from asr.arrays import Array, Params
from asr.corpus.read import read_corpus
from asr.corpus.write import kaldi_tables, write_kaldi_text
from asr.scoring.significance import Comparison
from asr.scoring.transcripts import read_transcripts
from asr.scoring.wer import Score
from asr.system.frames import FrameInfo
from asr.system.registry import register

DRAWS, REPEATS = 4, 3
TRAIN_MINUTES, TEST_MINUTES, TEST_UTTERANCES_EACH = 15, 6, 6
RECIPE = {
    "train": [
        {"monophone": {"iterations": 10, "alignments": 5}},
        {"triphone": {"iterations": 6, "alignments": 1}},
    ],
    "decode": {"lm_weight": 16, "word_penalty": 0, "max_active": 500},
}


@register
class Jitter(asr.FrameStage):
    name = "jitter"
    draw: int = 0

    def apply(self, frames: Array, info: FrameInfo, params: Params) -> Array:
        random = np.random.default_rng([self.draw, zlib.crc32(frames.tobytes())])
        return frames + 1e-3 * random.standard_normal(frames.shape, np.float32)


def write_sets(task: Path, folder: Path, seed: int) -> None:
    utterances = asr.check(task / "task.yaml").inputs.train.utterances
    speakers = iter(np.random.default_rng(seed).permutation(sorted({u.speaker or "" for u in utterances})))
    for part, minutes, each in (("train", TRAIN_MINUTES, None), ("test", TEST_MINUTES, TEST_UTTERANCES_EACH)):
        chosen = utterances[:0]
        while sum(u.seconds for u in chosen) < 60 * minutes:
            speaker = next(speakers)
            chosen += [u for u in utterances if u.speaker == speaker][-(each or 0) :]
        (folder / part).mkdir(parents=True, exist_ok=True)
        for name, text in kaldi_tables(chosen).items():
            (folder / part / name).write_text(text, encoding="utf-8")


def ablation(task: Path, folder: Path, number: int) -> list[list[Score]]:
    """Each variant's scores. An ablation that an earlier run finished is read from its files."""
    paths = [[folder / f"draw{d}_repeat{r}.txt" for r in range(REPEATS)] for d in range(DRAWS)]
    if not paths[-1][-1].exists():
        write_sets(task, folder, number)
        changes = RECIPE | {
            "corpus": {"train": str(folder / "train"), "test": str(folder / "test")},
            "frontend": ["mfcc", "jitter", "cmn", "deltas"],
            "seed": REPEATS * number,
            "repeats": REPEATS,
            "ablate.grid": {"frontend.jitter.draw": [DRAWS * number + d for d in range(DRAWS)]},
        }
        result = asr.ablate(task / "task.yaml", None, changes, jobs=1)
        for variant, files in zip(result.variants.values(), paths, strict=True):
            assert variant.run, variant.error
            for score, path in zip(variant.run.scores("test"), files, strict=True):
                write_kaldi_text(path, score.hypotheses)
    test = read_corpus(folder / "test")
    references, speakers = {u.id: u.words or () for u in test}, {u.id: u.speaker or u.id for u in test}
    return [
        [asr.score(references, read_transcripts(path), speakers=speakers) for path in files]
        for files in paths
    ]


def summarise(name: str, results: list[Comparison]) -> None:
    found, covered = sum(r.p_value <= 0.05 for r in results), sum(r.low <= 0 <= r.high for r in results)
    share = f"{found} ({100 * found / len(results):.1f}%)"
    row(name, len(results), share, f"{100 * covered / len(results):.1f}%")


def main(work: Path, count: int, tasks: list[Path]) -> None:
    ablations: dict[str, list[list[list[Score]]]] = {task.name: [] for task in tasks}
    for number, task in product(range(count), tasks):
        ablations[task.name].append(ablation(task, work / f"{task.name}_{number}", number))
    heading("comparisons", "number", "p ≤ 0.05", "95% interval holds zero")
    for name, own in ablations.items():
        pairs = [pair for variants in own for pair in combinations(variants, 2)]
        apart = [pair for variants in own for pair in zip(variants[::2], variants[1::2], strict=True)]
        outputs = [pair for a, b in pairs for pair in zip(a, b, strict=True)]
        summarise(f"{name}, methods", [asr.compare(a, b, paired=True) for a, b in pairs])
        summarise(f"{name}, those that share no training", [asr.compare(a, b, paired=True) for a, b in apart])
        summarise(f"{name}, single outputs", [asr.compare(a, b) for a, b in outputs])


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), [Path(name).resolve() for name in sys.argv[3:]])
