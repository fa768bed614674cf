"""Training the classifier behind tandem features, as layers that `network.forward` can run."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.model import AcousticModel
from asr.arrays import Array
from asr.neural.mlp import train_mlp
from asr.neural.network import BLOCK, Activation, forward
from asr.phones.options import ClassifierOptions
from asr.phones.sample import Sample
from asr.phones.tree import phone_tree
from asr.runtime.pool import Pool
from asr.system.notes import Note, Plot, Series

PASSES, MOST_EXAMPLES = 4, 2_000_000
FEW_SPEAKERS, WIDER, LONGER = 8, 1.5, 2
"""With fewer speakers than this, adaptation gains little and a larger network gains more. Unless `units` is
given, it is then this much wider, and trains this much longer."""
ENOUGH_FOR_PCA = 100_000
NEGLIGIBLE = 1e-6
"""A variance under this share of the largest is rounding error."""

Trained = tuple[list[Array], tuple[Note, ...]]


class ScorerOptions(ClassifierOptions):
    classifier: Literal["mlp", "tree"] = Field(
        default="mlp", description="An MLP's bottleneck, or the hierarchical classifier's phone scores."
    )
    kernel: Literal["linear", "random"] = Field(
        default="random", description="The tree classifier's kernel: linear, or Gaussian by random features."
    )
    layers: int = Field(default=2, ge=1, le=8, description="Hidden layers of the MLP.")
    units: int | None = Field(
        default=None, ge=1, le=4096, description="Units in each hidden layer. Left out: sized to the data."
    )
    bottleneck: int = Field(default=47, ge=1, le=500, description="Linear units before the softmax.")
    examples: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000_000,
        description=f"Training examples for the MLP. Left out: {PASSES} passes, up to {MOST_EXAMPLES:,};"
        f" {LONGER} times that for under {FEW_SPEAKERS} speakers, if `units` is left out too.",
    )
    perturbation: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="Random distortion of the MLP's training inputs, in standard deviations.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Random seed of the classifier.")

    @property
    def activation(self) -> Activation:
        return "relu" if self.classifier == "mlp" else "cos"

    def fit_mlp(self, sample: Sample, model: AcousticModel, pool: Pool, speakers: int) -> Trained:
        """Train an MLP on the tied states that label `sample`.

        Returns its layers up to the bottleneck, and a plot of the training loss.
        """
        wider, longer = (WIDER, LONGER) if speakers < FEW_SPEAKERS and not self.units else (1, 1)
        width = self.units or 32 * int(np.clip(round(wider * math.sqrt(len(sample)) / 100), 2, 12)) - 1
        units = (*[width] * self.layers, self.bottleneck, model.tying.n_pdfs)
        examples = self.examples or longer * min(PASSES * len(sample), MOST_EXAMPLES)
        layers, losses = train_mlp(sample, units, examples, self.perturbation, self.seed, pool)
        means = np.array([part.mean() for part in np.array_split(losses, min(len(losses), 50))])
        curve = Series("training", np.linspace(0, examples, len(means) + 1)[1:], means)
        caption = f"Layers of {', '.join(map(str, (sample.dim, *units)))} units; {len(sample):,} frames."
        return layers[:-1], (Plot("tandem: the MLP", "examples", "cross-entropy", (curve,), caption),)

    def fit_tree(self, sample: Sample, model: AcousticModel) -> Trained:
        """Train the hierarchical phone classifier, as layers that output a score for each tree vertex."""
        tree, phones = phone_tree(model, self.tree), np.array(model.tying.phones)
        fitted = self.classifier_for(tree, standardise=False, random_state=self.seed)
        fitted.fit(sample.inputs(), phones[model.tying.pdf_phone][sample.labels])
        if fitted.map_ is None:
            return [np.pad(fitted.coef_.T, (1, 0)).astype(np.float32)], ()
        waves = np.pad(np.vstack([fitted.map_.random_offset_, fitted.map_.random_weights_]), ((0, 0), (1, 0)))
        return [waves.astype(np.float32), np.pad(fitted.coef_.T, (1, 0)).astype(np.float32)], ()


def standardised(sample: Sample) -> tuple[Sample, Array, Array]:
    """Scale the sample's frames in place to zero mean and unit variance.

    Returns the sample, and the mean and standard deviation that were removed, (D,) each.
    """
    some = sample.frames[:: len(sample.frames) // ENOUGH_FOR_PCA + 1].astype(np.float64)
    centre, scale = (
        some.mean(axis=0).astype(np.float32),
        np.maximum(some.std(axis=0), 1e-6).astype(np.float32),
    )
    frames = np.subtract(sample.frames, centre, out=sample.frames)
    return replace(sample, frames=np.divide(frames, scale, out=frames)), centre, scale


def decorrelated(layers: list[Array], activation: Activation, sample: Sample, dim: int) -> list[Array]:
    """Fold a PCA into the last layer, so that it outputs at most `dim` uncorrelated units of variance 1.

    Diagonal Gaussians model such features better than the raw outputs.
    """
    chosen = np.arange(0, len(sample), len(sample) // ENOUGH_FOR_PCA + 1)
    blocks = np.array_split(chosen, math.ceil(len(chosen) / BLOCK))
    scores = np.concatenate([forward(layers, sample.inputs(rows), activation)[-1][:, 1:] for rows in blocks])
    centre = scores.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh((scores - centre).T @ (scores - centre) / len(scores))
    kept = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1][:dim]
    last = layers[-1][:, 1:].astype(np.float64)
    last[0] -= centre
    last = last @ (axes[:, kept] / np.sqrt(variances[kept]))
    return [*layers[:-1], np.pad(last, ((0, 0), (1, 0))).astype(np.float32)]
