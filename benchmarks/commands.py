"""Wall time of each command and of the Python call behind it, on a small and a large input. Two cores.

usage: python benchmarks/commands.py TASKS WORK [COMMAND...]

WORK holds the models that ladder.py leaves in WORK/TASK. A command starts a new process; the call is made in
a process that has loaded its libraries and kernels, so their difference is start-up. `asr run` itself is in
ladder.py, and `asr score` against jiwer in scoring.py.
"""

import itertools
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import ASR, heading, measure, row

import asr
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.inference.feature_files import FeatureFiles
from asr.inference.features import extract
from asr.inference.personal import one_speaker, personalise
from asr.inference.transcriber import Wanted
from asr.language.arpa import write_arpa
from asr.language.estimate import estimate_ngram
from asr.language.sentences import read_sentences
from asr.runtime.pool import Threads
from asr.scoring.files import score_files

PLAIN = ["train=[monophone, triphone]", "decode={lm_weight: 16, word_penalty: 0}"]
GRID = [*PLAIN, "repeats=1", "ablate.grid={train.triphone.iterations: [4, 8]}"]
Case = tuple[list[object], Callable[[], object]]
"""A command's arguments, and the call that does the same."""


def cases(task: Path, work: Path, fresh: Callable[[str], Path]) -> dict[str, Case]:
    config, test = task / "task.yaml", task / "test" if (task / "test").is_dir() else task / "dev"
    model, first, second = (
        work / "ladder/model.asr",
        *(work / f"{n}/hyp/test.txt" for n in ("triphone", "ladder")),
    )
    held = task / "train_held_out"  # the slow commands take this sixth of the training speakers
    speech = read_corpus(test)
    audio, speaker = speech[0].audio.path, speech[0].speaker
    few = [f"corpus={{train: {held}, test: {test if task.name == 'an4' else held}}}"]

    def sets(overrides: list[str]) -> list[str]:
        return [part for override in overrides for part in ("--set", override)]

    def features() -> None:
        utterances, frontend = survey(read_corpus(task / "train"))[0], asr.load(model).system.frontend
        files = FeatureFiles(fresh(".ark"), None, utterances)
        files.write(extract(frontend, utterances, Threads(2), []), frontend.info.hop_seconds)

    def transcribe(wanted: Wanted) -> Callable[[], object]:
        return lambda: list(asr.load(model).transcribe_all(read_corpus(held), wanted))

    return {
        "check": (["check", config], lambda: asr.check(config)),
        "run, all cached": (
            ["run", config, *sets(PLAIN + few), "--out", fresh("")],
            lambda: asr.run(config, fresh(""), PLAIN + few),
        ),
        "ablate, two variants": (
            ["ablate", config, *sets(GRID + few), "--no-cache", "--out", fresh("")],
            lambda: asr.ablate(config, fresh(""), GRID + few, cache=False),
        ),
        "classify": (
            ["classify", config, *sets(PLAIN + few), "--no-cache", "--out", fresh("")],
            lambda: asr.classify(config, fresh(""), PLAIN + few, cache=False),
        ),
        "features": (["features", model, task / "train", "--out", fresh(".ark")], features),
        "lm": (
            ["lm", task / "train", "--out", fresh(".arpa")],
            lambda: write_arpa(estimate_ngram(read_sentences(task / "train")), fresh(".arpa")),
        ),
        "transcribe, one file": (
            ["transcribe", model, audio],
            lambda: asr.load(model).transcribe(audio, confidence=False),
        ),
        "transcribe": (["transcribe", model, held], transcribe(Wanted(confidence=False))),
        "transcribe, with confidences and 10-best": (
            ["transcribe", model, held, "--format", "json", "--nbest", 10],
            transcribe(Wanted(nbest=10)),
        ),
        "align": (
            ["align", model, held, "--out", fresh("")],
            lambda: list(asr.load(model).align_all(read_corpus(held))),
        ),
        "adapt": (
            ["adapt", model, test, "--speaker", speaker, "--out", fresh(".asr"), "--overwrite"],
            lambda: personalise(asr.load(model).system, one_speaker(read_corpus(test), speaker)),
        ),
        "score": (["score", test, second], lambda: score_files(test, [second])[0].as_dict()),
        "compare": (
            ["compare", test, first, second],
            lambda: asr.compare(*score_files(test, [first, second])),
        ),
    }


def wall_seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(tasks: Path, work: Path, chosen: list[str], scratch: Path) -> None:
    logging.disable()
    os.environ["ASR_CACHE"], numbers = str(scratch / "cache"), itertools.count()

    def fresh(suffix: str) -> Path:
        return scratch / f"{next(numbers)}{suffix}"

    small, large = (cases(tasks / name, work / name, fresh) for name in ("an4", "speechocean762"))
    heading(
        "command", *(f"{size}: {how}, s" for size in ("AN4", "speechocean762") for how in ("command", "call"))
    )
    for name in small:
        if not chosen or name.partition(",")[0] in chosen:
            for _, call in (small[name], large[name])[: 1 + ("cached" in name)]:
                call()  # compiles, loads and caches
            cells = []
            for arguments, call in (small[name], large[name]):
                cost = measure([*ASR, *arguments])
                cells += [f"{cost.seconds:.2f}", f"{wall_seconds(call):.2f}"]
            row(name, *cells)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:], Path(folder))
