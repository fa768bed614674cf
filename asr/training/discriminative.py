"""Numerator and denominator posteriors for discriminative training, as in MMI."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Posteriors
from asr.arrays import Array
from asr.language.estimate import estimate_ngram
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.compile import decoding_graph
from asr.search.graph import Graph
from asr.system.aligning import features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.system import System

DENOMINATOR = Beam(lm_weight=12.0, width=11.0, max_active=1000, lattice_width=6.0)
"""The beam for denominator searches. Its LM weight is the inverse of the acoustic scale."""


def weak_graph(system: System, data: Dataset, order: int = 1) -> Graph:
    """The decoding graph of a weak n-gram of the training text, by default a unigram.

    A strong language model would hide the acoustic confusions that discriminative training learns from.
    """
    sentences = [words for shard in data.shards for words in shard.transcripts]
    lm = estimate_ngram(sentences, order=order, smoothing="witten_bell").word_graph()
    return decoding_graph(lm, system.lexicon, system.model.tying)


def denominator_graphs(system: System, data: Dataset, beam: Beam = DENOMINATOR) -> Sharded[list[Graph]]:
    """One denominator graph for each speaker of each shard, in the role of Kaldi's denominator lattices.

    It is the part of `weak_graph` that survives a beam search of that speaker's utterances.
    """
    graph, model = weak_graph(system, data), system.model

    def narrow(shard: Shard, batch: Batch) -> list[Graph]:
        parts = (batch.part(span) for _, span in shard.spans())
        return [search(graph, model, part.frames, part.bounds, beam).trellis.subgraph() for part in parts]

    return data.sharded(narrow, data.shards, features_of(system, data), description="denominator graphs")


def path_posteriors(
    graph: Graph,
    model: AcousticModel,
    batch: Batch,
    beam: Beam = DENOMINATOR,
    boost: float = 0.0,
    reference: Alignment | None = None,
) -> tuple[Posteriors, Array]:
    """Forward-backward over a graph: the pdf posteriors, and each utterance's total log probability.

    A transcript graph gives the numerator posteriors, and a denominator graph the denominator's. With
    `boost`, a path's score is lowered by that much for each frame on which it has the phone of `reference`,
    as in boosted MMI (Povey et al. 2008).
    """
    trellis = search(graph, model, batch.frames, batch.bounds, beam).trellis
    scores = trellis.scores(beam.lm_weight, beam.word_penalty)
    if boost and reference is not None:
        phone = model.tying.pdf_phone
        right = phone[graph.pdf][trellis.state] == phone[reference.pdf][trellis.frame]
        scores -= np.float32(boost) * (right & (trellis.frame >= 0))[trellis.target]
    nodes, _, totals = trellis.forward_backward(scores)
    return trellis.pdf_posteriors(nodes, model.gmm.n_pdfs), totals


@dataclass(frozen=True, eq=False)
class Contrast:
    """Numerator and denominator pdf posteriors, after cancelling the mass that they share on each frame."""

    numerator: Posteriors
    denominator: Posteriors
    agreement: float
    """The sum over frames of the denominator's posterior for the reference's pdf."""

    @classmethod
    def of(cls, reference: Alignment, competing: Posteriors, smallest: float = 2e-3) -> "Contrast":
        same = competing.index == reference.pdf[competing.frame]
        shared = np.bincount(competing.frame[same], competing.weight[same], len(reference.pdf))
        others = competing.scaled(~same & (reference.pdf >= 0)[competing.frame])
        merged = sparse.csr_array(
            (others.weight, (others.frame, others.index)), (len(shared), competing.size)
        ).tocoo()
        denominator = Posteriors(merged.row, merged.col, merged.data, competing.size).scaled(
            merged.data > smallest
        )
        mass = np.bincount(denominator.frame, denominator.weight, len(shared))
        frame = np.flatnonzero(mass)
        numerator = replace(denominator, frame=frame, index=reference.pdf[frame], weight=mass[frame])
        return cls(numerator, denominator, float(shared.sum()))
