"""Mixtures that can absorb speech for which the transcript or the lexicon has no words."""

from dataclasses import replace

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, SILENCE_ID
from asr.arrays import offsets_of

UNTRANSCRIBED_COST = 0.15
"""The penalty on the filler's log-likelihood within silence, in nats per frame and feature dimension."""


def with_filler(model: AcousticModel) -> AcousticModel:
    """The model with a filler, a broad mixture of all speech sounds, for words that a transcript lacks.

    The filler replaces the garbage phone's mixtures, which most training sets have no unknown words to
    train. It is also added to the silence mixtures, with the penalty UNTRANSCRIBED_COST.
    """
    gmm, phone = model.gmm, model.tying.pdf_phone
    filler, own = _speech_sounds(model), np.flatnonzero(phone[gmm.pdf] != GARBAGE_ID)
    filler_pdfs = np.flatnonzero(phone <= GARBAGE_ID)
    shares = np.where(phone[filler_pdfs] == SILENCE_ID, np.exp(-UNTRANSCRIBED_COST * gmm.dim), 1.0)
    size = len(filler.weights)
    pdf = np.concatenate([gmm.pdf[own], np.repeat(filler_pdfs, size)])
    order = np.argsort(pdf, kind="stable")
    weights = np.concatenate([gmm.weights[own], np.outer(shares, filler.weights).ravel()])[order]
    rows = np.concatenate([own, len(gmm.weights) + np.tile(np.arange(size), len(filler_pdfs))])[order]
    rest = (
        np.concatenate([getattr(gmm, n), getattr(filler, n)])[rows] for n in ("means", "variances", "counts")
    )
    return replace(model, gmm=Gmm(offsets_of(np.bincount(pdf)), weights, *rest))


def _speech_sounds(model: AcousticModel) -> Gmm:
    """One Gaussian for each state of each phone, with the moments of all its contexts."""
    gmm, tying = model.gmm, model.tying
    speech = np.flatnonzero(tying.pdf_phone[gmm.pdf] > GARBAGE_ID)
    _, root = np.unique(tying.pdf_root[gmm.pdf[speech]], return_inverse=True)
    means, sums = gmm.means[speech], np.zeros((root.max() + 1, 2 * gmm.dim + 1))
    moments = np.column_stack([np.ones(len(speech)), means, gmm.variances[speech] + np.square(means)])
    np.add.at(sums, root, (gmm.counts[speech, None] + 1e-3) * moments)
    counts, (mean, square) = sums[:, 0], np.hsplit(sums[:, 1:] / sums[:, :1], 2)
    variances = np.maximum(square - np.square(mean), gmm.variances.min(axis=0))
    return Gmm(np.array([0, len(counts)]), counts / counts.sum(), mean, variances, counts)
