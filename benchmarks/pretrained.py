#!/usr/bin/env python3
"""The `accurate` recipe on the tasks that prepare.py writes, and the speed of its encoder.

usage: pretrained.py TASKS PART... [KEY=VALUE]...

The parts are mboshi, speechocean762, an4 (five-fold), noisy (a fifth of each test set) and speed.
KEY=VALUE changes the recipe, as `--set` does. Everything runs on one core.
"""

import resource
import sys
from functools import partial
from pathlib import Path

from measure import cpu_time, heading, row
from noise import error_rates, fifth
from threadpoolctl import threadpool_limits

import asr
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.experiment.results import RunResult
from asr.system.frontend import Frontend
from frontends.pretrained.stage import Pretrained

SETS = {
    "mboshi": {"train": "train_1h", "test": "dev"},
    "speechocean762": {"train": "train", "test": "dev"},
    "an4": {"train": "train", "test": "test"},
}


def run(task: Path, sets: dict[str, str], changes: list[str], **keys: object) -> RunResult:
    files = {key: task / name for key, name in (("lexicon", "lexicon.txt"), ("lm", "lm.arpa"))}
    config = {"extends": "accurate", "corpus": {role: task / name for role, name in sets.items()}, **keys}
    config |= {key: path for key, path in files.items() if path.exists()}
    result, seconds = cpu_time(partial(asr.run, config, overrides=changes, jobs=1))
    peak, decode = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, result.system.decode
    for name, found in result.as_dict()["sets"].items():
        rates = (f"{found[rate]:.1f}" for rate in ("wer", "cer"))
        row(task.name, name, *rates, decode.lm_weight, decode.beam, round(seconds), peak)
    return result


def noisy(tasks: Path, changes: list[str]) -> None:
    system = run(tasks / "an4", SETS["an4"], changes).system
    for name in ("seen", "unseen"):
        row("an4_noisy", name, *error_rates(system, [fifth(tasks / f"an4_noisy/test_{name}")]))


def speed(tasks: Path) -> None:
    sounds = [load_audio(u, 16000) for u in read_corpus(tasks / "speechocean762/dev")[::50]]
    heading("encoder", "layer", "precision", "times real time on one core")
    for model, layer, precision in (
        ("openai/whisper-base", 6, "float32"),
        ("openai/whisper-base", 6, "bfloat16"),
        ("openai/whisper-base", 3, "bfloat16"),
        ("openai/whisper-small", 6, "bfloat16"),
        ("facebook/wav2vec2-base-960h", 6, "bfloat16"),
    ):
        head = Frontend.head_of([Pretrained(model=model, layer=layer, precision=precision)], 16000)
        head.extract(sounds[0])
        seconds = cpu_time(lambda head=head: [head.extract(samples) for samples in sounds])[1]
        row(model, layer, precision, round(sum(map(len, sounds)) / 16000 / seconds))


def main(tasks: Path, arguments: list[str]) -> None:
    changes = [argument for argument in arguments if "=" in argument]
    for part in (argument for argument in arguments if "=" not in argument):
        if part == "speed":
            speed(tasks)
            continue
        heading("task", "set", "WER", "CER", "LM weight", "beam", "CPU seconds", "peak MB")
        if part == "noisy":
            noisy(tasks, changes)
        elif part == "an4":
            run(tasks / part, {"train": "train"}, changes, cross_validate=5)
        else:
            run(tasks / part, SETS[part], changes)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with threadpool_limits(1):
        main(Path(sys.argv[1]).resolve(), sys.argv[2:])
