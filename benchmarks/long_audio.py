"""Long recordings, single files, streaming and faulty transcripts, against a corpus decoded one by one.

Usage: python benchmarks/long_audio.py MODEL CORPUS [PART...], where the parts are those in PARTS.
"""

import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from measure import ASR, measure

import asr
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.inference.transcriber import Wanted


def command(*arguments):
    """Runs `asr` in a new process. Returns its CPU seconds, wall seconds and peak MB."""
    cost = measure([*ASR, *arguments])
    return cost.cpu_seconds, cost.seconds, cost.megabytes


class Benchmark:
    def __init__(self, model_file, corpus, folder):
        self.model_file, self.model, self.folder = model_file, asr.load(model_file, jobs=1), folder
        self.utterances = read_corpus(Path(corpus))
        self.samples = [load_audio(u, self.model.rate) for u in self.utterances]

    def wer(self, texts):
        references = {u.id: u.words for u in self.utterances}
        return f"{asr.score(references, {key: text.split() for key, text in texts.items()}).wer:.2f}%"

    def short(self):
        for name, utterances in {
            "by speaker": self.utterances,
            "each file alone": [replace(u, speaker=None) for u in self.utterances],
        }.items():
            found = self.model.transcribe_all(utterances, Wanted(confidence=False))
            print(f"WER {name}:", self.wer({done.id: done.text for done in found}))

    def start(self):
        soundfile.write(path := self.folder / "short.wav", self.samples[0], self.model.rate)
        for form in ("text", "json"):
            runs = [command("transcribe", self.model_file, path, "--format", form) for _ in range(6)][1:]
            cpu, wall, _ = map(statistics.median, zip(*runs, strict=True))
            print(f"{soundfile.info(path).duration:.1f} s as {form}: {cpu:.2f} s CPU, {wall:.2f} s wall")

    def stream(self):
        rate, streams, texts, start = self.model.rate, {}, {}, time.process_time()
        for u, samples in zip(self.utterances, self.samples, strict=True):
            stream = streams[u.speaker] = streams.get(u.speaker) or self.model.stream(rate)
            for first in range(0, len(samples), rate // 10):
                stream.feed(samples[first : first + rate // 10])
            texts[u.id] = stream.finish().text
        share = (time.process_time() - start) * rate / sum(map(len, self.samples))
        print(f"WER streamed, one stream a speaker: {self.wer(texts)}, at {share:.4f} of real time")

    def joined(self, times=1, gap=0.0):
        rate, path, out = self.model.rate, self.folder / f"joined{times}.wav", self.folder / f"out{times}"
        pieces = [np.pad(samples, round(gap * rate / 2)) for samples in self.samples] * times
        with soundfile.SoundFile(path, "w", rate, 1) as file:
            for samples in pieces:
                file.write(samples)
        edges = np.cumsum([0, *map(len, pieces)]) / rate
        words = [word for u in self.utterances * times for word in u.words]
        owner = np.repeat(np.arange(len(edges) - 1), [len(u.words) for u in self.utterances * times])
        path.with_suffix(".txt").write_text(" ".join(words), encoding="utf-8")
        cpu, _, peak = command("align", self.model_file, path, "--out", out, "--jobs", 1)
        start, length = np.loadtxt(out / "words.ctm", usecols=(2, 3), unpack=True, comments=None)
        right = (start >= edges[owner] - 0.02) & (start + length <= edges[owner + 1] + 0.02)
        print(f"{edges[-1] / 60:.1f} minutes, {len(words)} words")
        print(f"  align: {right.mean():.2%} wholly in their utterance, {cpu:.1f} s CPU, {peak:.0f} MB")
        cpu, _, peak = command("transcribe", self.model_file, path, "--out", out / "hyp.txt", "--jobs", 1)
        wer = asr.score({"a": words}, {"a": (out / "hyp.txt").read_text("utf-8").split()[1:]}).wer
        print(f"  transcribe: WER {wer:.2f}%, {cpu:.1f} s CPU, {peak:.0f} MB")

    def gapped(self):
        """With half a second of zeros between utterances."""
        self.joined(gap=0.5)

    def tenfold(self):
        self.joined(10)

    def faults(self):
        """One word of every third utterance is changed, so that adaptation sees mostly right ones."""
        rng, vocabulary = np.random.default_rng(0), sorted({w for u in self.utterances for w in u.words})
        right = {done.id: done for done in self.model.align_all(self.utterances)}
        print(f"right transcripts flagged: {np.mean([self._flagged(done) for done in right.values()]):.1%}")
        places = {u.id: int(rng.integers(len(u.words))) for u in self.utterances[::3] if len(u.words) > 1}
        for name, change in {
            "replaced": lambda word: [rng.choice([other for other in vocabulary if other != word])],
            "left out": lambda word: [],
            "added": lambda word: [word, rng.choice(vocabulary)],
            "missing from the lexicon": lambda word: ["xyzzy"],
        }.items():
            altered = [
                replace(u, words=(*u.words[:at], *change(u.words[at]), *u.words[at + 1 :]))
                if (at := places.get(u.id)) is not None
                else u
                for u in self.utterances
            ]
            found = [done for done in self.model.align_all(altered) if done.id in places]
            print(f"a word {name}: {np.mean(list(map(self._flagged, found))):.1%} of {len(found)} flagged")
        shifts = np.array(
            [
                np.abs(np.subtract(done.words[i][1:3], right[done.id].words[i][1:3])).max()
                for done in found
                for i in (places[done.id] - 1, places[done.id] + 1)
                if 0 <= i < len(done.words)
            ]
        )
        for limit in (0.05, 0.1):
            print(f"  its {len(shifts)} neighbours within {limit} s: {np.mean(shifts < limit + 1e-3):.1%}")

    @staticmethod
    def _flagged(done):
        return bool(done.problem) or any(part.fit.suspect for part in done.segments)


PARTS = ("short", "start", "stream", "joined", "gapped", "tenfold", "faults")

if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(PARTS):
        sys.exit(__doc__.replace("those in PARTS", ", ".join(PARTS)))
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(*sys.argv[1:3], Path(scratch))
        for part in sys.argv[3:] or PARTS:
            getattr(benchmark, part)()
