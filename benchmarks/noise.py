#!/usr/bin/env python3
"""Noise compensation on the an4_noisy task that prepare.py writes.

usage: ASR_DATA=CORPORA noise.py TASKS recipes [NAME]...       the recipes, on the whole test sets
       ASR_DATA=CORPORA noise.py TASKS methods [NAME]...       ablate_compensation's variants, on a fifth
       ASR_DATA=CORPORA noise.py TASKS frontends [NAME]...     auditory features, on a fifth
       ASR_DATA=CORPORA noise.py TASKS distortions [NAME]...   a telephone line, a room, and recorded pairs

Everything runs on one core. Training and dev sets hear only the first half of each seen noise, and the
task's test sets only second halves.
"""

import logging
import os
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from measure import cpu_time, heading, row
from threadpoolctl import threadpool_limits

import asr
from asr.config.layers import read_layers
from asr.config.merging import merge
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.experiment.results import RunResult
from asr.scoring.wer import score
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.system import System

SEEN = [Path(os.environ.get("ASR_DATA", "")) / f"noise/{name}.flac" for name in ("cafe", "city", "rain")]
IN_SEEN_NOISE = [{"noise": {"source": SEEN, "per_speaker": 2}}]
PROJECTED = ["monophone", "topology", "triphone", "lda", "mllt"]
FIXED = {"lm_weight": 12, "word_penalty": 0, "max_active": 1000}


def trained_with(**spec: object) -> dict:
    return {"corpus": {"train": spec}}


RECIPES = {
    "stereo": {
        **trained_with(augment=[{"noise": {"source": SEEN}}], copies="frontend"),
        "frontend": ["mfcc", "vts", "pof", "cmn", "deltas"],
        "train": PROJECTED,
        "decode": FIXED,
    },
    "robust": {"extends": "robust"},
    "robust_without_noise": {"extends": "robust", **trained_with(augment=[])},
    "seen_noise": {
        "extends": "robust",
        **trained_with(augment=[{"noise": {"source": [*SEEN, "varied"], "per_speaker": 6}}]),
    },
}
FRONTENDS = {
    "mfcc+cmn": ["mfcc", "cmn"],
    "mfcc+cmvn": ["mfcc", "cmvn"],
    "mfcc+rasta": ["mfcc", "rasta"],
    "gammatone+cmn": ["gammatone", "cmn"],
    "gammatone_root+cmvn": [{"gammatone": {"compression": 0.1}}, "cmvn"],
    "pncc+cmn": ["pncc", "cmn"],
}
DISTORTIONS = {
    "no_cmn": {"frontend": ["mfcc", "deltas"]},
    "no_cmn_matching": {"frontend": ["mfcc", "deltas"], "adapt": ["stochastic_matching"]},
    "clean": {},
    "channel": trained_with(augment=["channel"]),
    "reverb": trained_with(augment=["reverb"]),
}


def run(config: dict, task: Path, **corpus: object) -> RunResult:
    own = {"lexicon": task / "lexicon.txt", "lm": task / "lm.arpa", "corpus": corpus}
    return asr.run(merge(config, own), jobs=1)


def rates(result: RunResult) -> str:
    return ", ".join(f"{part} {found.score.as_dict()['wer']:.1f}" for part, found in result.sets.items())


def training_seconds(result: RunResult) -> float:
    """With what cached stages took when they were computed."""
    return sum(seconds for step, seconds in result.timings if not step.startswith(("decode", "tuning")))


def recipes(tasks: Path, names: list[str]) -> None:
    task, clean = tasks / "an4_noisy", {"clean": tasks / "an4/test"}
    noisy = {name: task / f"test_{name}" for name in ("seen", "unseen")}
    for name in names or RECIPES:
        tests = clean if name == "robust_without_noise" else clean | noisy
        result = run(RECIPES[name], task, train=task / "train", test=tests)
        heard = sum(u.seconds for found in result.sets.values() for u in found.utterances)
        speed = heard / sum(seconds for step, seconds in result.timings if step.startswith("decode"))
        costs = f"trained in {training_seconds(result):.0f} s; {speed:.0f} times real time"
        print(f"{name}: {rates(result)}; {costs}", flush=True)


def fifth(folder: Path) -> list[Speaker]:
    """Two of the ten speakers in each of the 15 conditions, taken in rotation."""
    speakers = group_speakers(survey(read_corpus(folder))[0])
    return [speaker for i, speaker in enumerate(speakers) if i % 5 == i // 10 % 5]


def error_rate(system: System, speakers: list[Speaker]) -> float:
    recogniser, references, hypotheses = Recogniser.of(system), {}, {}
    for speaker in speakers:
        found = recogniser.recognise(Speech(speaker)).transcripts()
        for u, words in zip(speaker.utterances, found, strict=True):
            references[u.id], hypotheses[u.id] = u.words, words
    return score(references, hypotheses).as_dict()["wer"]


def error_rates(system: System, sets: list[list[Speaker]]) -> list[str]:
    return [f"{error_rate(system, speakers):.1f}" for speakers in sets]


def methods(tasks: Path, names: list[str]) -> None:
    """Each row tunes its own decode weights, on held-out training speakers in the seen noises."""
    task, base = tasks / "an4_noisy", read_layers("ablate_compensation")
    variants = base.pop("ablate")["variants"]
    base["corpus"] = {"train": base["corpus"]["train"] | {"augment": IN_SEEN_NOISE}}
    base["decode"] |= {"lm_weight": None, "word_penalty": None}
    dev = {"path": task / "train_held_out", "augment": IN_SEEN_NOISE}
    sets = [fifth(task / f"test_{name}") for name in ("seen", "unseen")]
    heard = sum(speaker.seconds for speakers in sets for speaker in speakers)
    heading("method", "seen", "unseen", "training, s", "times real time")
    for name in names or variants:
        result = run(merge(base, variants[name]), task, train=task / "train_rest", dev=dev)
        found, seconds = cpu_time(partial(error_rates, result.system, sets))
        row(name, *found, round(training_seconds(result)), round(heard / seconds))


def frontends(tasks: Path, names: list[str]) -> None:
    """Trained on clean speech, with fixed decode weights."""
    task = tasks / "an4_noisy"
    sets = [fifth(task / f"test_{name}") for name in ("seen", "unseen")]
    heading("front-end", "clean", "seen", "unseen")
    for name in names or FRONTENDS:
        config = {"frontend": [*FRONTENDS[name], "deltas"], "train": PROJECTED, "decode": FIXED}
        result = run(config, task, train=task / "train", test=tasks / "an4/test")
        row(name, f"{result.sets['test'].score.wer:.1f}", *error_rates(result.system, sets))


def write_twins(task: Path, folder: Path) -> None:
    """One of train_multi's noisy copies of each speaker, under the clean ids, as a far microphone's."""
    copies = defaultdict(list)
    for line in (task / "train_multi/wav.scp").read_text().splitlines():
        name, path = line.split(" ", 1)
        if name.startswith(tuple(noise.stem for noise in SEEN)):
            copies[name.partition("-")[2]].append(path)
    turn = {speaker: i for i, speaker in enumerate(sorted({name.partition("-")[0] for name in copies}))}
    lines = [f"{name} {paths[turn[name.partition('-')[0]] % 3]}\n" for name, paths in copies.items()]
    (folder / "wav.scp").write_text("".join(lines))


def distortions(tasks: Path, names: list[str]) -> None:
    task, base = tasks / "an4_noisy", {"train": PROJECTED, "decode": FIXED}
    tests = {"clean": {}, "telephone": {"augment": ["channel"]}, "room": {"augment": ["reverb"]}}
    tests = {name: {"path": tasks / "an4/test", **spec} for name, spec in tests.items()}
    seen = [fifth(task / "test_seen")]
    with tempfile.TemporaryDirectory() as far:
        write_twins(task, Path(far))
        pairs = {"frontend": ["mfcc", "pof", "cmn", "deltas"]} | trained_with(
            stereo_with=far, copies="frontend"
        )
        variants = DISTORTIONS | {"stereo_with": pairs}
        for name in names or variants:
            result = run(merge(base, variants[name]), task, train=task / "train", test=tests)
            noisy = (
                f", seen {error_rates(result.system, seen)[0]}" if name in ("clean", "stereo_with") else ""
            )
            print(f"{name}: {rates(result)}{noisy}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recipes, methods, frontends, distortions)}
    if len(sys.argv) < 3 or sys.argv[2] not in parts:
        sys.exit(__doc__)
    logging.disable()
    with threadpool_limits(1):
        parts[sys.argv[2]](Path(sys.argv[1]).resolve(), sys.argv[3:])
