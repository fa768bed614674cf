"""Boundaries against TIMIT's hand labels, and against festvox-ru's automatic ones.

    python benchmarks/boundaries.py timit_sample [--recipe align default accurate] [--noise FOLDER]
    python benchmarks/boundaries.py timit_sample --model model.asr
    python benchmarks/boundaries.py msu_ru_nsh_clunits

Each recipe is trained on the speech that it aligns, and scored with and without refined boundaries. A model
is scored as it is, and adapted.
"""

import argparse
import logging
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

import asr
from asr.corpus.files import files_below, is_audio
from asr.corpus.timit import read_labels
from asr.scoring.boundaries import OFFSET, ONSET

SNR_DB = 10
RUSSIAN_SENTENCES = 40


def timit(root: Path, corpus: Path, noise: Path | None) -> tuple[Path, Path]:
    """The labelled words become the transcripts. Each speaker gets one of the noises."""
    noises = [soundfile.read(path)[0] for path in files_below(noise) if is_audio(path)] if noise else []
    rng = np.random.default_rng(0)
    for number, speaker in enumerate(sorted((root / "labels").iterdir())):
        (corpus / speaker.name).mkdir(parents=True)
        for labels in sorted(speaker.glob("*.wrd")):
            name = Path(speaker.name, f"{labels.stem}.flac")
            samples, rate = soundfile.read(root / "speech" / name)
            if noises:
                whole = noises[number % len(noises)]
                part = whole[rng.integers(len(whole) - len(samples)) :][: len(samples)]
                samples = samples + part * samples.std() / part.std() * 10 ** (-SNR_DB / 20)
            soundfile.write(corpus / name, samples, rate)
            (corpus / name).with_suffix(".txt").write_text(" ".join(row[2] for row in read_labels(labels)))
    return root / "labels", root / "lexicon.txt"


def russian(root: Path, corpus: Path) -> tuple[Path, Path]:
    """The labels have no words, so the phones between two pauses become one."""
    labels, lexicon = corpus.parent / "labels", list[str]()
    labels.mkdir()
    (corpus / "nsh").mkdir(parents=True)
    for path in sorted(root.glob("lab/*.lab"))[:RUSSIAN_SENTENCES]:
        ends, _, phones = zip(*map(str.split, path.read_text().splitlines()[1:]), strict=True)
        times, grid = [0.0, *map(float, ends)], textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier("phones", list(zip(times, times[1:], phones, strict=False))))
        grid.save(str(labels / f"{path.stem}.TextGrid"), "short_textgrid", includeBlankSpaces=True)
        phrases = [phrase.split() for phrase in " ".join(phones).split("pau") if phrase.strip()]
        lexicon += [f"{''.join(phrase)} {' '.join(phrase)}" for phrase in phrases]
        (corpus / "nsh" / f"{path.stem}.txt").write_text(" ".join(map("".join, phrases)))
        shutil.copy(root / "wav" / f"{path.stem}.wav", corpus / "nsh")
    (corpus.parent / "lexicon.txt").write_text("\n".join(lexicon))
    return labels, corpus.parent / "lexicon.txt"


def show(name: str, labels: Path, out: Path) -> None:
    for level, errors in asr.score_boundaries(labels, out).levels.items():
        edges = errors.as_dict()["edges"]
        cells = [name, level, *(f"{edges['all']['within_ms'][ms]:.1f}%" for ms in ("10", "25", "50"))]
        signed = (f"{edges[kind]['signed_mean_ms']:+.1f}" for kind in (ONSET, OFFSET))
        print("|", " | ".join([*cells, f"{edges['all']['mean_ms']:.1f}", *signed]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("--recipe", nargs="+", default=["align"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--noise", type=Path, help=f"A folder of 16 kHz noises, added at {SNR_DB} dB SNR.")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        work, corpus = Path(name), Path(name, "corpus")
        is_timit = (given.root / "labels").is_dir()
        labels, lexicon = timit(given.root, corpus, given.noise) if is_timit else russian(given.root, corpus)
        print("| system | edges | 10 ms | 25 ms | 50 ms | mean | start after a pause | end before a pause |")
        if given.model:
            model = asr.Model(replace(asr.load(given.model).system, fine_boundaries=True))
            for label, adapt in ("as given", False), ("adapted", True):
                asr.align(corpus, work / label, model, adapt=adapt, lexicon=lexicon, jobs=1)
                show(label, labels, work / label)
            return
        for recipe, seed in ((recipe, seed) for recipe in given.recipe for seed in given.seeds):
            out, start = work / f"{Path(recipe).stem}-{seed}", time.process_time()
            options = {"recipe": recipe, "overrides": {"seed": seed}, "lexicon": lexicon, "jobs": 1}
            model = asr.align(corpus, out, cache=False, **options).model
            show(f"{recipe}, seed {seed}, {time.process_time() - start:.1f} CPU s", labels, out)
            if seed == given.seeds[0]:
                asr.align(corpus, out, asr.Model(replace(model.system, fine_boundaries=False)), jobs=1)
                show(f"{recipe}, on the frame grid", labels, out)


if __name__ == "__main__":
    main()
