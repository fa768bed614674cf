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
    smoothing: float = Field(default=2.0, gt=0, description="Prior count added to each pronunciation.")

    def train(self, system: System, data: Dataset) -> System:
        tying, lexicon = system.model.tying, system.lexicon

        def count(alignment: Alignment) -> Counter[tuple[str, tuple[str, ...], str]]:
            """Count each pronunciation by what follows it: a pause, a word, or the utterance's end."""
            words = alignment.words(tying)
            last, paused = np.diff(words.utterance, append=-1) != 0, np.roll(words.start, -1) > words.stop
            follows = np.where(last, "end", np.where(paused, "pause", "word")).tolist()
            entries = (alignment.vocabulary[label] for label in words.label.tolist())
            return Counter((fold(p.word), p.phones, after) for p, after in zip(entries, follows, strict=True))

        uses, follows = Counter[tuple[str, tuple[str, ...]]](), Counter[tuple[tuple[str, ...], str]]()
        for (word, phones, after), n in data.sum(count, align(system, data)).items():
            uses[word, phones] += n
            follows[phones, after] += n  # homophones share these, or pauses alone would choose between them
        pauses, words = (sum(n for key, n in follows.items() if key[1] == kind) for kind in ("pause", "word"))
        usual = (pauses + 1) / (pauses + words + 2)

        def weight(p: Pronunciation) -> float:
            return uses[fold(p.word), p.phones] + self.smoothing * p.probability

        def learnt(p: Pronunciation) -> Pronunciation:
            paused, joined = follows[p.phones, "pause"], follows[p.phones, "word"]
            pause = (paused + self.smoothing * usual) / (paused + joined + self.smoothing)
            probability = weight(p) / (max(map(weight, lexicon.lookup(p.word))) or 1)
            return replace(p, probability=probability, silence_after=min(max(pause, 0.03), 0.97))

        return replace(
            system, lexicon=replace(lexicon, pronunciations=tuple(map(learnt, lexicon.pronunciations)))
        )
