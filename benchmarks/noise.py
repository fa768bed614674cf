#!/usr/bin/env python3
"""Noise compensation on the an4_noisy task that prepare.py writes.

usage: ASR_DATA=CORPORA noise.py TASKS recipes [NAME]...     the recipes, on the whole test sets
       ASR_DATA=CORPORA noise.py TASKS methods [NAME]...     the variants of ablate_compensation, on a tenth

Times are seconds of CPU. Run `methods` with an empty $ASR_CACHE: a method's training time then covers what
the rows above it have not already computed.
"""

import os
import sys
import time
from pathlib import Path

import asr
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.experiment.layers import merge, read_layers
from asr.scoring.wer import score
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.system import System

SEEN = [Path(os.environ.get("ASR_DATA", "")) / f"noise/{name}.flac" for name in ("cafe", "city", "rain")]
IN_SEEN_NOISE = {"corpus": {"train": {"augment": [{"noise": {"source": SEEN, "per_speaker": 2}}]}}}
RECIPES = {
    "stereo": {
        "corpus": {"train": {"augment": [{"noise": {"source": SEEN}}], "copies": "frontend"}},
        "frontend": ["mfcc", "vts", "pof", "cmn", "deltas"],
        "train": ["monophone", "topology", "triphone", "lda", "mllt"],
        "decode": {"lm_weight": 12, "word_penalty": 0, "max_active": 1000},
    },
    "robust": {"extends": "robust"},
    "robust_without_noise": {"extends": "robust", "corpus": {"train": {"augment": []}}},
    "seen_noise": {
        "extends": "robust",
        "corpus": {"train": {"augment": [{"noise": {"source": [*SEEN, "varied"], "per_speaker": 6}}]}},
    },
}


def on_task(config: dict, task: Path, tests: dict) -> dict:
    own = {"lexicon": task / "lexicon.txt", "lm": task / "lm.arpa"}
    return merge(config, own | {"corpus": {"train": task / "train", "test": tests}})


def recipes(tasks: Path, names: list[str]) -> None:
    task, clean = tasks / "an4_noisy", {"clean": tasks / "an4/test"}
    noisy = {name: task / f"test_{name}" for name in ("seen", "unseen")}
    for name in names or RECIPES:
        start, tests = time.process_time(), clean if name == "robust_without_noise" else clean | noisy
        result = asr.run(on_task(RECIPES[name], task, tests), jobs=1)
        rates = ", ".join(f"{part} {found.score.as_dict()['wer']:.1f}" for part, found in result.sets.items())
        print(f"{name}: {rates}; {time.process_time() - start:.0f} s", flush=True)


def tenth(folder: Path) -> list[Speaker]:
    """One of the ten speakers in each of the 15 conditions, taken in rotation."""
    speakers = group_speakers(survey(read_corpus(folder))[0])
    return [speaker for i, speaker in enumerate(speakers) if i % 10 == i // 10 % 10]


def error_rate(system: System, speakers: list[Speaker]) -> float:
    recogniser, references, hypotheses = Recogniser.of(system), {}, {}
    for speaker in speakers:
        for u, words in zip(
            speaker.utterances, recogniser.recognise(Speech(speaker)).transcripts(), strict=True
        ):
            references[u.id], hypotheses[u.id] = u.words, words
    return score(references, hypotheses).as_dict()["wer"]


def methods(tasks: Path, names: list[str]) -> None:
    task, base = tasks / "an4_noisy", read_layers("ablate_compensation")
    variants, base["corpus"] = base.pop("ablate")["variants"], {"train": base["corpus"]["train"]}
    sets = [tenth(task / f"test_{name}") for name in ("seen", "unseen")]
    seconds = sum(speaker.seconds for speakers in sets for speaker in speakers)
    print("| method | seen | unseen | training, s | times real time |\n|---|---|---|---|---|")
    for name in names or variants:
        start = time.process_time()
        system = asr.run(on_task(merge(merge(base, IN_SEEN_NOISE), variants[name]), task, {}), jobs=1).system
        trained = time.process_time()
        seen, unseen = (error_rate(system, speakers) for speakers in sets)
        speed = seconds / (time.process_time() - trained)
        print(f"| {name} | {seen:.1f} | {unseen:.1f} | {trained - start:.0f} | {speed:.0f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[2] not in ("recipes", "methods"):
        sys.exit(__doc__)
    {"recipes": recipes, "methods": methods}[sys.argv[2]](Path(sys.argv[1]).resolve(), sys.argv[3:])
