"""Counting the recogniser's frame-level confusions between states, on its training speech."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.language.phone_loop import phone_lexicon, phone_model
from asr.search.beam import Beam, search
from asr.search.compile import decoding_graph, transcript_graph
from asr.search.graph import Graph
from asr.system.aligning import align, features_of, force
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.stage import Options
from asr.system.system import System
from asr.training.discriminative import weak_graph
from asr.training.trainer import Schedule, Trainer

BEAMS = {"words": Beam(12.0, 0.0, 11.0, 1000), "phones": Beam(6.0, 0.0, 10.0, 500)}
FEWEST_FOLDS = 3


class Counting(Options):
    """The options of every stage that counts the recogniser's errors."""

    rivals: Literal["words", "phones"] = Field(
        default="words", description="Errors are made against a word unigram, or a phone bigram."
    )
    held_out: bool = Field(
        default=True, description="Whether each speaker is decoded by a model estimated without them."
    )
    minutes: float = Field(default=30.0, gt=0, description="About how much training speech is decoded.")


def _folds(data: Dataset, minutes: float) -> list[frozenset[str]]:
    """The utterance ids of each cross-validation fold, for about `minutes` of speech in all.

    Folds hold whole speakers if there are enough, and an augmented copy stays with its source.
    """

    def unit(u: Utterance) -> str:
        return (u.speaker if by_speaker else None) or (u.source or u).id

    by_speaker = len({u.speaker for u in data.utterances}) >= FEWEST_FOLDS
    number = {name: i for i, name in enumerate(sorted({unit(u) for u in data.utterances}))}
    share = 60 * minutes / data.seconds
    count = min(max(FEWEST_FOLDS, math.ceil(1 / share)), len(number))
    return [
        frozenset(u.id for u in data.utterances if number[unit(u)] % count == fold)
        for fold in range(min(max(round(share * count), 1), count))
    ]


def _within(fold: frozenset[str], shard: Shard) -> Array:
    return np.array([u.id in fold for u in shard.utterances])


class Probe:
    """Counts the errors of a system's states in other feature spaces, so that the spaces can be compared."""

    def __init__(self, system: System, data: Dataset, options: Counting) -> None:
        self.system, self.data, self.options = system, data, options
        self.folds, self.graph = _folds(data, options.minutes), self._competitor_graph()

    @property
    def held_out(self) -> bool:
        return self.options.held_out and len(self.folds[0]) < len(self.data.utterances)

    @property
    def method(self) -> str:
        """How the speech is decoded, for the reader of the counts."""
        language = "word unigram" if self.options.rivals == "words" else "phone bigram"
        seen = "without" if self.held_out else "on"
        return f"decoded with a {language} by Gaussians estimated {seen} that speech"

    def confusions(self, moved: System) -> sparse.csr_array:
        """(P, P) frames by aligned pdf and decoded pdf, with the front-end and speakers of `moved`."""
        if not self.held_out:
            return self._decode(self._refit(moved, frozenset()), frozenset().union(*self.folds))
        return sum(self._decode(self._refit(moved, fold), fold) for fold in self.folds)

    def _competitor_graph(self) -> Graph:
        if self.options.rivals == "words":
            return weak_graph(self.system, self.data)
        lexicon = self.system.lexicon
        sentences = [self.system.text.phones_of(u.words or (), lexicon) for u in self.data.utterances]
        loop = phone_model(sentences, lexicon.phones, 2, "witten_bell")
        return decoding_graph(loop, phone_lexicon(lexicon.phones), self.system.model.tying)

    def _refit(self, moved: System, without: frozenset[str]) -> System:
        system, data = self.system, self.data
        kept = data.sharded(
            lambda shard, a: a.only(~_within(without, shard)), data.shards, align(system, data)
        )
        model = replace(system.model, gmm=Trainer(system, data, Schedule(), kept).carry_over(moved))
        trainer = Trainer(replace(moved, acoustic=model), data, Schedule(), kept)
        trainer.update()
        return trainer.system

    def _decode(self, system: System, fold: frozenset[str]) -> sparse.csr_array:
        model, lexicon, graph, beam = system.model, system.lexicon, self.graph, BEAMS[self.options.rivals]

        def count(shard: Shard, batch: Batch) -> sparse.csr_array:
            chosen, transcripts = np.flatnonzero(_within(fold, shard)), shard.transcripts
            if not len(chosen):
                return sparse.csr_array((model.gmm.n_pdfs,) * 2)
            truth = transcript_graph([transcripts[u] for u in chosen], lexicon, model.tying)
            return compare_paths(model, batch.select(chosen), truth, graph, beam)

        return self.data.sum(
            count, self.data.shards, features_of(system, self.data), description="confusions"
        )


def compare_paths(
    model: AcousticModel, batch: Batch, truth: Graph, competitors: Graph, beam: Beam
) -> sparse.csr_array:
    """(P, P) frames by their pdf on the best path through `truth` and through `competitors`."""
    aligned = force(truth, model, batch).pdf
    decoded = search(competitors, model, batch.frames, batch.bounds, beam).alignment.pdf
    both = (aligned >= 0) & (decoded >= 0)
    return sparse.csr_array((np.ones(both.sum()), (aligned[both], decoded[both])), (model.gmm.n_pdfs,) * 2)


def pooled(confusions: sparse.csr_array, class_of: Array, size: int) -> Array:
    """(size, size) confusions of pdfs added up by their classes."""
    member = sparse.csr_array(
        (np.ones(len(class_of)), (np.arange(len(class_of)), class_of)), (len(class_of), size)
    )
    return (member.T @ confusions @ member).toarray()
