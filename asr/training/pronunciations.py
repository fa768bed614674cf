"""Pronunciation and pause probabilities from alignments, after Chen et al. (2015)."""

from collections import Counter
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.language.lexicon import Pronunciation
from asr.search.alignment import Alignment
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.text import fold


class Pronunciations(TrainStage):
    """Learns how often each pronunciation is used, and how often a pause follows it."""

    name = "pronunciations"
    smoothing: float = Field(default=2.0, gt=0, description="Imaginary uses of each pronunciation.")

    def train(self, system: System, data: Dataset) -> System:
        tying, lexicon = system.model.tying, system.lexicon

        def count(alignment: Alignment) -> Counter[tuple[str, tuple[str, ...], str]]:
            """What follows each use. An utterance's last word says nothing about pauses between words."""
            words = alignment.words(tying)
            last, paused = np.diff(words.utterance, append=-1) != 0, np.roll(words.start, -1) > words.stop
            follows = np.where(last, "end", np.where(paused, "pause", "word")).tolist()
            entries = (alignment.vocabulary[label] for label in words.label.tolist())
            return Counter((fold(p.word), p.phones, after) for p, after in zip(entries, follows, strict=True))

        counts = data.sum(count, align(system, data))
        pauses, words = (
            sum(n for key, n in counts.items() if key[2] == after) for after in ("pause", "word")
        )
        usual = (pauses + 1) / (pauses + words + 2)

        def uses(p: Pronunciation, *after: str) -> int:
            return sum(counts[fold(p.word), p.phones, kind] for kind in after)

        def weight(p: Pronunciation) -> float:
            return uses(p, "pause", "word", "end") + self.smoothing * p.probability

        def learnt(p: Pronunciation) -> Pronunciation:
            pause = (uses(p, "pause") + self.smoothing * usual) / (uses(p, "pause", "word") + self.smoothing)
            probability = weight(p) / (max(map(weight, lexicon.lookup(p.word))) or 1)
            return replace(p, probability=probability, silence_after=float(np.clip(pause, 0.03, 0.97)))

        return replace(
            system, lexicon=replace(lexicon, pronunciations=tuple(map(learnt, lexicon.pronunciations)))
        )
