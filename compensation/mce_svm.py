"""Stochastic vector mapping trained by minimum classification error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Posteriors
from asr.arrays import Array, owners
from asr.language.estimate import estimate_ngram
from asr.language.ngram_graph import NgramModel
from asr.search.beam import search
from asr.search.compile import decoding_graph, transcript_graph
from asr.search.graph import Graph
from asr.search.lattice.build import word_lattices
from asr.system.aligning import FORCED, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.system import System
from asr.text import fold
from asr.training.discriminative import DENOMINATOR
from compensation.discriminative import BiasTraining, signed

ALIGNING = replace(FORCED, lm_weight=DENOMINATOR.lm_weight, width=12.0)


@dataclass(frozen=True, eq=False)
class Strings:
    """The reference and the N best competing word strings of each of a shard's U utterances."""

    graphs: list[Graph]
    """N+1 transcript graphs: of the references, of the best competitors, of the second best, and so on."""
    language: Array
    """(N+1, U) language model log probabilities; -inf where an utterance has no more competitors."""


class MceSvm(BiasTraining):
    """Corrections trained to lower a smoothed count of wrong sentences (Wu & Huo 2006)."""

    name = "mce_svm"
    objective_name = "smoothed share of sentences right"

    rival_strings: int = Field(default=3, ge=1, le=50, description="Competitors (N-best) per utterance.")
    sharpness: float = Field(
        default=0.3,
        gt=0,
        le=100,
        description="Slope of the MCE sigmoid, per unit of log probability on the language model's scale.",
    )

    def criterion_and_inputs(
        self, system: System, data: Dataset
    ) -> tuple[Callable[..., tuple[float, int, Posteriors]], Sequence[Any]]:
        lm = estimate_ngram(
            [words for shard in data.shards for words in shard.transcripts], order=1, smoothing="witten_bell"
        )
        graph = decoding_graph(lm.word_graph(), system.lexicon, system.model.tying)
        find = partial(self._strings, system, lm, graph)
        strings = data.sharded(find, data.shards, features_of(system, data), description="N-best lists")
        return partial(classification, self.sharpness), (strings,)

    def _strings(self, system: System, lm: NgramModel, graph: Graph, shard: Shard, batch: Batch) -> Strings:
        model, rows = system.model, []
        for speaker, span in shard.spans():
            part = batch.part(span)
            found = search(graph, model, part.frames, part.bounds, DENOMINATOR)
            for u, lattice in zip(
                speaker.utterances, word_lattices(found, model.tying, DENOMINATOR), strict=True
            ):
                best, right = lattice.nbest(self.rival_strings + 1), list(map(fold, u.words or ()))
                wrong = [one.words for one in best if list(map(fold, one.words)) != right]
                rows.append([u.words or (), *wrong[: self.rival_strings]])
        ranks = range(self.rival_strings + 1)
        logp = {word: lm.logp(word) for word in {word for row in rows for words in row for word in words}}
        language = [
            [sum(logp[w] for w in row[n]) if n < len(row) else -np.inf for row in rows] for n in ranks
        ]
        graphs = [
            transcript_graph([row[n] if n < len(row) else () for row in rows], system.lexicon, model.tying)
            for n in ranks
        ]
        return Strings(graphs, np.array(language))


def smoothed_accuracy(scores: Array, sharpness: float) -> tuple[Array, Array]:
    """One minus the MCE loss, (U,), and its gradient with respect to `scores`, (N+1, U).

    Row 0 of `scores` is the reference and the others are competitors; scores of -inf are ignored. The loss is
    sigmoid(sharpness d), with the misclassification measure d = -s_0 + log mean_j exp(s_j).
    """
    there = np.isfinite(scores)
    usable = there[0] & there[1:].any(axis=0)
    right, gradient = there[0].astype(float), np.zeros(scores.shape)
    total = np.logaddexp.reduce(scores[1:, usable], axis=0)
    margin = scores[0, usable] - total + np.log(there[1:, usable].sum(axis=0))
    right[usable] = 0.5 + 0.5 * np.tanh(0.5 * sharpness * margin)
    gradient[0, usable], gradient[1:, usable] = 1.0, -np.exp(scores[1:, usable] - total)
    return right, gradient * sharpness * right * (1 - right)


def classification(
    sharpness: float, model: AcousticModel, batch: Batch, strings: Strings
) -> tuple[float, int, Posteriors]:
    """The MCE criterion on one shard, in the form that `BiasTraining.criterion_and_inputs` describes."""
    found = [search(graph, model, batch.frames, batch.bounds, ALIGNING) for graph in strings.graphs]
    scores = np.array([np.where(one.complete, one.scores, -np.inf) for one in found]) + strings.language
    right, gradient = smoothed_accuracy(scores, sharpness)
    paths, utterance = [one.alignment.posteriors(model.gmm.n_pdfs) for one in found], owners(batch.bounds)
    factors = [
        row[utterance[path.frame]] / ALIGNING.lm_weight for row, path in zip(gradient, paths, strict=True)
    ]
    # Where all the strings agree, their gradients cancel.
    disputed = np.any([one.alignment.pdf != found[0].alignment.pdf for one in found], axis=0)
    weights = signed(paths, factors)
    return (
        float(right.sum()),
        int(np.isfinite(scores[0]).sum()),
        weights.scaled(disputed[weights.frame] & (weights.weight != 0)),
    )
