"""Training on long recordings from no model, and aligning imperfect transcripts and hours of audio.

Usage: python benchmarks/long_training.py CORPUS FOLDER [PART...], where the parts are `train`, `faults` and
`hours`. The corpus's utterances, at 16 kHz, are joined into 15-minute files whose transcripts are one line.
The later parts use the model and the times that `train` leaves in FOLDER.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from measure import ASR, measure

from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey

RATE = 16000


def join(folder, groups, texts=None):
    """Returns each utterance's recording and start."""
    folder.mkdir(parents=True, exist_ok=True)
    places = {}
    for number, group in enumerate(groups):
        with soundfile.SoundFile(folder / f"r{number}.wav", "w", RATE, 1) as file:
            for u in group:
                places[u.id] = f"r{number}", file.frames / RATE
                file.write(load_audio(u, RATE))
        words = (word for u in group for word in (texts or {}).get(u.id, u.words))
        (folder / f"r{number}.txt").write_text(" ".join(words), encoding="utf-8")
    return places


def align(*arguments, out):
    """Returns each word's recording, text, start and end."""
    cost = measure([*ASR, "align", *arguments, "--out", out, "--jobs", 1])
    print(f"{out.name}: {cost.cpu_seconds:.0f} s CPU, {cost.megabytes:.0f} MB", flush=True)
    return read_words(out)


def read_words(out):
    rows = map(str.split, (out / "words.ctm").read_text("utf-8").splitlines())
    return [(f[0], f[4], float(f[2]), float(f[2]) + float(f[3])) for f in rows]


def compare(reference, found):
    spans = defaultdict(list)
    for name, text, *span in found:
        spans[name, text].append(span)
    right = [
        any(max(abs(a - start), abs(b - end)) <= 0.1001 for a, b in spans[name, text])
        for name, text, start, end in reference
    ]
    print(f"  {np.mean(right):.2%} of {len(right)} words have both edges within 0.1 s; {len(found)} placed")


def main(corpus, folder, parts):
    utterances = survey(read_corpus(corpus))[0]
    file_of = np.cumsum([u.seconds for u in utterances]) // 900
    groups = [[utterances[i] for i in np.flatnonzero(file_of == n)] for n in np.unique(file_of)]
    places, model = join(folder / "joined", groups), folder / "long/model.asr"
    if "train" in parts:
        found = align(folder / "joined", out=folder / "long")
        one_by_one = align(corpus, out=folder / "sentences")
        compare([(places[u][0], w, a + places[u][1], b + places[u][1]) for u, w, a, b in one_by_one], found)
    if "faults" in parts:
        # Unspoken sentences are other sentences backwards, so that they are said nowhere.
        rng, tenth = np.random.default_rng(0), len(utterances) // 10
        left_out, added, donors = (
            [utterances[i] for i in row] for row in rng.choice(len(utterances), (3, tenth), False)
        )
        texts = {u.id: () for u in left_out}
        texts |= {u.id: (*other.words[::-1], *u.words) for u, other in zip(added, donors, strict=True)}
        join(folder / "faulty", groups, texts)
        gone = [(*places[u.id], places[u.id][1] + u.seconds) for u in left_out]
        rest = [
            w for w in read_words(folder / "long") if not any(w[0] == r and a <= w[2] < b for r, a, b in gone)
        ]
        compare(rest, align(model, folder / "faulty", out=folder / "faults"))
    if "hours" in parts:
        ends = np.cumsum([u.seconds for u in utterances * 100])
        for minutes in (30, 180):
            own = (utterances * 100)[: np.searchsorted(ends, 60 * minutes) + 1]
            join(folder / "hours", [own])
            found = align(model, folder / "hours", out=folder / f"minutes{minutes}")
            print(f"  {len(found)} words placed")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ("train", "faults", "hours"))
