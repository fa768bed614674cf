"""LDA with pairs of classes weighted by the recogniser's errors, after Lee and Chen (2008)."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.system.dataset import Dataset
from asr.system.system import System
from frontends.projections.confusions import Counting, Probe, pooled
from frontends.projections.lda import Lda
from frontends.projections.pair_notes import Findings
from frontends.projections.pairs import Pairs, falling
from frontends.projections.pairwise import distances, weighted_directions
from frontends.projections.projection import Projection


class ConfusionWeighted(Projection, Counting):
    """Weighted pairwise LDA, whose weights come from the confusions that are counted under plain LDA."""

    def weights(self, pairs: Pairs) -> Array:
        """(C, C) a non-negative weight for each pair of classes."""
        raise NotImplementedError

    def train(self, system: System, data: Dataset) -> System:
        classes, tying = self.gather(system, data), system.model.tying
        dim, class_of, apart = self.width(classes), self.class_of(tying)[:-1], distances(classes)
        first_pdf = np.unique(class_of, return_index=True)[1]
        probe = Probe(system, data, self)

        def by_class(confusions: Array) -> Array:
            return pooled(confusions, class_of, len(first_pdf))[np.ix_(classes.ids, classes.ids)]

        confusions = probe.confusions(self.moved(system, classes, Lda().directions(classes, dim)))
        before = Pairs(apart, by_class(confusions), tying.pdf_phone[first_pdf[classes.ids]] <= GARBAGE_ID)
        weights = self.weights(before)
        rows = weighted_directions(classes, weights, dim)
        after = replace(before, confusions=by_class(probe.confusions(self.moved(system, classes, rows))))
        by_phone = pooled(confusions, tying.pdf_phone, len(tying.phones))
        findings = Findings(
            self.name, system.model, self.classes, first_pdf[classes.ids], before, after, weights
        )
        notes = *findings.notes(by_phone), self.spectrum(classes, dim)
        return self.retrain(system, data, classes, rows).noting(*notes)


class ConfusionLda(ConfusionWeighted):
    """LDA with each pair of classes weighted by how often the recogniser takes one for the other."""

    name = "confusion_lda"
    alpha: float = Field(default=0.01, ge=0, le=1, description="Every pair's least weight. 1 is plain LDA.")

    def weights(self, pairs: Pairs) -> Array:
        return self.alpha + (1 - self.alpha) * pairs.confusions / np.maximum(pairs.frames, 1)[:, None]


class DeLda(ConfusionWeighted):
    """Distance-error coupled LDA: a pair's weight is the error rate to be expected at its distance."""

    name = "de_lda"
    degree: int = Field(default=2, ge=0, le=5, description="Degree of the distance-to-error polynomial.")
    keep_silence: bool = Field(
        default=False, description="Weight silence-phone pairs by a curve of their own, and not by 0."
    )

    def weights(self, pairs: Pairs) -> Array:
        weights = np.zeros_like(pairs.distances)
        silences = pairs.silent[:, None] + pairs.silent.astype(np.int8)
        for group in range(1 + self.keep_silence):
            chosen = np.triu(silences == group, 1)
            weights[chosen] = falling(pairs.curve(group, self.degree), pairs.distances[chosen])
        return weights + weights.T
