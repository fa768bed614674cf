"""Corrections that depend on each frame's signal-to-noise ratio (Acero & Stern 1990, 1991)."""

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments, Posteriors
from asr.arrays import Array, Params
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import environments, fit_environments, hardened, restored, soft_labels, stored
from compensation.mismatch import clean_codebook
from compensation.quiet import log_powers, noise_means
from compensation.stereo import StereoStage, gap_moments, shrunk_means

BINS = 30
"""The number of SNR bins, each 1 dB wide, from 0 dB."""
ENVIRONMENT_CODEWORDS = 16
VARIANCE_FLOOR = 0.01
"""The floor of FCDCN's variances, as a share of the clean codewords' own."""


def frame_snr(batch: Batch, info: FrameInfo) -> Array:
    """(T,) decibels above the utterance's noise, averaged over the mel bands."""
    level = np.linalg.pinv(log_powers(info, "sdcn")).mean(axis=0)
    return (batch.frames - noise_means(batch, info))[:, : info.static] @ level * (10 / np.log(10))


def bin_means(moments: Moments) -> Array:
    """The mean correction in each SNR bin of each environment. An empty bin copies the nearest filled one."""
    counts = moments.counts.reshape(-1, BINS)
    distance = np.abs(np.subtract.outer(np.arange(BINS), np.arange(BINS))) + BINS * (counts[:, None] == 0)
    nearest = (distance.argmin(axis=2) + BINS * np.arange(len(counts))[:, None]).ravel()
    return moments.sums[nearest] / np.maximum(moments.counts[nearest, None], 1)


class Sdcn(StereoStage):
    """SNR-dependent cepstral normalisation (Acero & Stern 1990): a correction for each decibel of SNR."""

    name = "sdcn"

    environments: int = Field(
        default=8, ge=1, le=64, description="Clusters of noise. An utterance uses the likeliest one's table."
    )

    def describe(self, info: FrameInfo) -> FrameInfo:
        log_powers(info, self.name)
        return info

    def cells(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        """Each frame's pair of environment and SNR bin."""
        codebook = restored(params)
        bins = np.clip(frame_snr(batch, info), 0, BINS - 1).round().astype(np.int32)
        cell = BINS * environments(codebook, batch.frames, batch.bounds) + bins
        return Posteriors.of_labels(cell, BINS * codebook.n_pdfs)

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return self.cells(batch, info, params)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        params = stored(fit_environments(data, upstream, self.environments, ENVIRONMENT_CODEWORDS))
        moments = gap_moments(data, upstream, lambda noisy: self.cells(noisy, upstream.info, params))
        return params | {"table": bin_means(moments)}


class Fcdcn(Sdcn):
    """Fixed codeword-dependent cepstral normalisation (Acero & Stern 1991): `sdcn` for each codeword."""

    name = "fcdcn"

    codewords: int = Field(default=32, ge=1, le=512, description="Size of the codebook of clean speech.")
    iterations: int = Field(default=4, ge=1, le=50, description="EM iterations.")
    hard: bool = Field(
        default=True, description="Use the correction that lands nearest its codeword, and not their mean."
    )

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        posteriors = self._posteriors(batch, info, params)
        return hardened(posteriors, len(batch.frames)) if self.hard else posteriors

    def _posteriors(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return soft_labels(restored(params, "cell_"), batch.frames, self.cells(batch, info, params).index)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        plain, clean = dict(super().fit(data, upstream)), clean_codebook(data, upstream, self.codewords)
        size, least = len(clean.weights), VARIANCE_FLOOR * clean.variances.mean()
        prior = table = np.repeat(plain["table"], size, axis=0)
        params = plain | _shifted(clean, table, np.full(len(plain["table"]), clean.variances.mean()))
        for _ in range(self.iterations):
            moments = gap_moments(data, upstream, lambda y, p=params: self._posteriors(y, upstream.info, p))  # type: ignore[misc]
            table = shrunk_means(moments, prior)
            scatter = moments.squares - 2 * table * moments.sums + moments.counts[:, None] * table**2
            counts, scatter = (
                a.reshape(-1, size).sum(axis=1) for a in (moments.counts, scatter.mean(axis=1))
            )
            params = plain | _shifted(clean, table, np.maximum(scatter / np.maximum(counts, 1), least))
        return params


def _shifted(clean: Gmm, table: Array, spreads: Array) -> dict[str, Array]:
    """FCDCN's params: the corrections r_k in `table`, and a GMM for each pair of environment and SNR bin.

    A codeword c_k scores exp(-|y + r_k - c_k|^2 / 2 s), which is stored as a Gaussian with mean c_k - r_k and
    variance s, from `spreads`.
    """
    size, ones = len(clean.weights), np.ones(len(table))
    means = np.tile(clean.means, (len(spreads), 1)) - table
    variances = np.repeat(spreads, size)[:, None] * np.ones(clean.dim)
    cells = Gmm(size * np.arange(len(spreads) + 1), ones / size, means, variances, ones)
    return stored(cells, "cell_") | {"table": table}
