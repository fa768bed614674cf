"""Keyword search: `python benchmarks/keywords.py MODEL CORPUS [MODEL CORPUS ...] [--half 0|1] [--fit]`.

Up to ten minutes of one half of each corpus are joined into one recording. The keywords are 100 words of five
letters or more and 50 pairs of words, drawn from the whole corpus, so that many are never said in it.
A hit is right if its middle lies in an utterance with a use of the phrase that no better hit has taken.
`--fit` prints the coefficients of the scores that suit these corpora.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import asr
from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.corpus.utterance import Utterance
from asr.inference.keywords import Keywords
from asr.inference.results import Interval
from asr.search.lattice.risk import Word
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech, group_speakers

RATE, SECONDS = 16000, 600


def task(corpus: str, half: int) -> tuple[list[Utterance], list[str], Counter[tuple[int, str]]]:
    """The utterances, the phrases, and the uses of each phrase by utterance."""
    every = sorted(survey(read_corpus(Path(corpus)))[0], key=lambda u: (u.speaker, u.id))
    own = every[len(every) // 2 :] if half else every[: len(every) // 2]
    own = own[:: 1 + int(sum(u.seconds for u in own) // SECONDS)]

    def units(u: Utterance) -> list[str]:
        return [*(w for w in u.words or () if len(w) > 4), *map(" ".join, pairwise(u.words or ()))]

    shuffled = (
        np.random.default_rng(0)
        .permutation(sorted({x for u in [*own, *every[::8]] for x in units(u)}))
        .tolist()
    )
    phrases = [x for x in shuffled if " " not in x][:100] + [x for x in shuffled if " " in x and len(x) > 7][
        :50
    ]
    return own, phrases, Counter((i, x) for i, u in enumerate(own) for x in units(u) if x in phrases)


def rightness(hits: Sequence[tuple[int, str]], uses: Counter[tuple[int, str]]) -> Array:
    """Of hits (utterance, phrase), best first."""
    left = Counter(uses)
    return np.array([(left.subtract([hit]), left[hit] >= 0)[1] for hit in hits], bool)


def measure(model: asr.Model, corpus: str, half: int) -> None:
    speech, phrases, uses = task(corpus, half)
    parts = [load_audio(u, RATE) for u in speech]
    audio, ends = np.concatenate(parts), np.cumsum(list(map(len, parts))) / RATE
    start = time.process_time()
    words = model.transcribe(audio, RATE).words
    middle = time.process_time()
    found = model.find_keywords(audio, phrases, RATE, min_score=0.02)
    print(f"{corpus}: {ends[-1]:.0f} s, {len(phrases)} phrases, {uses.total()} uses")
    print(f"  CPU seconds: transcribing {middle - start:.1f}, keywords {time.process_time() - middle:.1f}")
    pairs = [Interval(f"{a.text} {b.text}", a.start, b.end, 1.0) for a, b in pairwise(words)]
    typed = {phrase.lower(): phrase for phrase in phrases}
    in_text = [
        w._replace(text=typed[w.text.lower()], confidence=1.0)
        for w in words + pairs
        if w.text.lower() in typed
    ]
    for name, hits, least in [
        ("transcript", in_text, 0),
        *((f"score {x}", found, x) for x in (0.1, 0.5, 0.8)),
    ]:
        hits = sorted((h for h in hits if (h.confidence or 0) >= least), key=lambda h: -(h.confidence or 0))
        right = rightness([(int(ends.searchsorted((h.start + h.end) / 2)), h.text) for h in hits], uses)
        f1 = 2 * right.sum() / (len(right) + uses.total())
        print(f"  {name}: precision {right.mean():.2f}, recall {right.sum() / uses.total():.2f}, F1 {f1:.2f}")


def examples(model: asr.Model, corpus: str, half: int) -> list[tuple[bool, Array, bool]]:
    """Each candidate's kind, evidence and rightness."""
    speech, phrases, uses = task(corpus, half)
    keywords, recogniser = Keywords.of(model.system, phrases), Recogniser.of(model.system)
    rows: list[tuple[int, Word, bool, Array]] = []
    for speaker in group_speakers(speech):
        recognition = recogniser.recognise(Speech(speaker), lattice=True)
        columns = speaker.utterances, recognition.utterances(), recognition.words()
        for u, (part, frames, path), words in zip(*columns, strict=True):
            found = keywords.candidates(part.system.model_in_use, frames, path.pdf, words)
            rows += [(speech.index(u), *one) for one in found]
    rows.sort(key=lambda row: (not row[2], -row[3][0]))
    right = rightness([(u, word.word) for u, word, _, _ in rows], uses)
    return [(heard, row, ok) for (_, _, heard, row), ok in zip(rows, right, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", metavar="MODEL CORPUS")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    tasks = [
        (asr.load(m, jobs=1), c, args.half) for m, c in zip(args.pairs[::2], args.pairs[1::2], strict=True)
    ]
    if args.fit:
        pooled = [row for one in tasks for row in examples(*one)]
        for kind, name in ((True, "HEARD"), (False, "UNHEARD")):
            _, rows, right = zip(*(row for row in pooled if row[0] == kind), strict=True)
            fit = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky").fit(rows, right)
            print(f"{name} = {fit.coef_[0].round(2).tolist()}  # {sum(right)} right of {len(right)}")
    else:
        for one in tasks:
            measure(*one)
