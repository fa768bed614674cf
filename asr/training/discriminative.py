"""Numerator and denominator posteriors, for any estimator that opposes the reference to its rivals."""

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
"""Its LM weight is one over the acoustic scale."""


def weak_graph(system: System, data: Dataset, order: int = 1) -> Graph:
    """Of an n-gram of the training text that is too weak to hide the model's confusions."""
    sentences = [words for shard in data.shards for words in shard.transcripts]
    lm = estimate_ngram(sentences, order=order, smoothing="witten_bell").word_graph()
    return decoding_graph(lm, system.lexicon, system.model.tying)


def denominator_graphs(system: System, data: Dataset, beam: Beam = DENOMINATOR) -> Sharded[list[Graph]]:
    """For each speaker of each shard, the parts of the weak graph that compete on its utterances."""
    graph, model = weak_graph(system, data), system.model

    def narrow(shard: Shard, batch: Batch) -> list[Graph]:
        parts = (batch.part(span) for _, span in shard.spans())
        return [search(graph, model, part.frames, part.bounds, beam).trellis.subgraph() for part in parts]

    return data.sharded(narrow, data.shards, features_of(system, data), description="finding rivals")


def path_posteriors(
    graph: Graph,
    model: AcousticModel,
    batch: Batch,
    beam: Beam = DENOMINATOR,
    boost: float = 0.0,
    reference: Alignment | None = None,
) -> tuple[Posteriors, Array]:
    """The posteriors of pdfs over all of a graph's paths, and each utterance's log total probability.

    A transcript graph gives the numerator, and a rival graph the denominator. With `boost`, a path loses
    that much for each frame on which it has the reference's phone (Povey et al. 2008).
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
    """Posteriors of pdfs, with what both sides share on a frame cancelled."""

    numerator: Posteriors
    denominator: Posteriors
    agreement: float
    """The sum over frames of the denominator's posterior for the reference's pdf."""

    @classmethod
    def of(cls, reference: Alignment, rivals: Posteriors, smallest: float = 2e-3) -> "Contrast":
        same = rivals.index == reference.pdf[rivals.frame]
        shared = np.bincount(rivals.frame[same], rivals.weight[same], len(reference.pdf))
        others = rivals.scaled(~same & (reference.pdf >= 0)[rivals.frame])
        merged = sparse.csr_array(
            (others.weight, (others.frame, others.index)), (len(shared), rivals.size)
        ).tocoo()
        denominator = Posteriors(merged.row, merged.col, merged.data, rivals.size).scaled(
            merged.data > smallest
        )
        mass = np.bincount(denominator.frame, denominator.weight, len(shared))
        frame = np.flatnonzero(mass)
        numerator = replace(denominator, frame=frame, index=reference.pdf[frame], weight=mass[frame])
        return cls(numerator, denominator, float(shared.sum()))
