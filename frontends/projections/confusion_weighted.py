"""LDA with pairs of classes weighted by the recogniser's errors, after Lee and Chen (2008)."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.phones.tree import phone_distances
from asr.system.dataset import Dataset
from asr.system.projection_record import PhonePairs
from asr.system.system import System
from frontends.projections.class_names import class_names
from frontends.projections.confusions import Counting, Probe, pooled
from frontends.projections.lda import Lda
from frontends.projections.pair_notes import (
    class_table,
    error_curves,
    phone_mean_distances,
    phone_shares,
    phone_weights,
)
from frontends.projections.pairs import Pairs, falling
from frontends.projections.pairwise import distances, weighted_directions
from frontends.projections.projection import Projection
from frontends.projections.subspaces import kept_means


class ConfusionWeighted(Projection, Counting):
    """Weighted pairwise LDA, whose weights come from the confusions that are counted under plain LDA."""

    def weights(self, pairs: Pairs) -> Array:
        """(C, C) a non-negative weight for each pair of classes."""
        raise NotImplementedError

    def train(self, system: System, data: Dataset) -> System:
        classes, tying = self.gather(system, data), system.model.tying
        dim, class_of = self.width(classes), self.class_of(tying)[:-1]
        pdfs = np.unique(class_of, return_index=True)[1][classes.ids]
        phone_of, probe = tying.pdf_phone[pdfs], Probe(system, data, self)

        def by_class(confusions: Array) -> Array:
            return pooled(confusions, class_of, class_of.max() + 1)[np.ix_(classes.ids, classes.ids)]

        lda = Lda().directions(classes, dim)
        under_lda = probe.confusions(self.moved(system, classes, lda))
        before = Pairs(distances(classes), by_class(under_lda), phone_of <= GARBAGE_ID)
        weights = self.weights(before)
        rows = weighted_directions(classes, weights, dim)
        under_own = probe.confusions(self.moved(system, classes, rows))
        after = replace(before, confusions=by_class(under_own))

        shares, spoken = phone_shares(phone_of, classes.priors, len(tying.phones)), ~before.silent
        rivals = np.outer(classes.priors * spoken, classes.priors * spoken) * (phone_of[:, None] != phone_of)
        spaces = classes.means, kept_means(classes, lda), kept_means(classes, rows)
        names, edges = class_names(system, data, self.classes)[pdfs], phone_distances(system.model)
        pairs = PhonePairs(
            tying.phones,
            np.stack(
                [pooled(counts, tying.pdf_phone, len(tying.phones)) for counts in (under_lda, under_own)]
            ),
            np.stack([phone_mean_distances(shares, means) for means in spaces]),
            phone_weights(shares, weights, rivals),
            float(under_lda.sum()) * system.frontend.info.hop_seconds,
            probe.method,
            class_table(names, before, after, weights, edges[np.ix_(phone_of, phone_of)]),
        )
        trained = self.retrain(system, data, classes, rows).noting(*error_curves(self.name, before))
        return self.recorded(trained, classes, rows, pairs)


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
