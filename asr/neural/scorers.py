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
ENOUGH_FOR_PCA = 100_000
NEGLIGIBLE = 1e-6
"""A variance under this share of the largest is rounding error."""

Trained = tuple[list[Array], tuple[Note, ...]]


class ScorerOptions(ClassifierOptions):
    classifier: Literal["mlp", "tree"] = Field(
        default="mlp", description="A perceptron's bottleneck, or the hierarchical classifier's phone scores."
    )
    kernel: Literal["linear", "random"] = Field(
        default="random", description="Of the tree classifier: linear, or Gaussian by random features."
    )
    layers: int = Field(default=2, ge=1, le=8, description="The perceptron's hidden layers.")
    units: int | None = Field(
        default=None, ge=1, le=4096, description="In each. Left out: sized to the data."
    )
    bottleneck: int = Field(default=47, ge=1, le=500, description="Linear units before the softmax.")
    examples: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000_000,
        description=f"That the perceptron sees. Left out: {PASSES} passes, up to {MOST_EXAMPLES:,}.",
    )
    perturbation: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="Random distortion of its training inputs, in standard deviations.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Of the classifier's random choices.")

    @property
    def activation(self) -> Activation:
        return "relu" if self.classifier == "mlp" else "cos"

    def fit_mlp(self, sample: Sample, model: AcousticModel, pool: Pool) -> Trained:
        """Up to its bottleneck. The targets are the model's tied states, which label `sample`."""
        width = self.units or 32 * int(np.clip(round(math.sqrt(len(sample)) / 100), 2, 12)) - 1
        units = (*[width] * self.layers, self.bottleneck, model.tying.n_pdfs)
        examples = self.examples or min(PASSES * len(sample), MOST_EXAMPLES)
        layers, losses = train_mlp(sample, units, examples, self.perturbation, self.seed, pool)
        means = np.array([part.mean() for part in np.array_split(losses, min(len(losses), 50))])
        curve = Series("training", np.linspace(0, examples, len(means) + 1)[1:], means)
        caption = f"Layers of {', '.join(map(str, (sample.dim, *units)))} units; {len(sample):,} frames."
        return layers[:-1], (Plot("tandem: the perceptron", "examples", "cross-entropy", (curve,), caption),)

    def fit_tree(self, sample: Sample, model: AcousticModel) -> Trained:
        """Up to the score of each vertex."""
        tree, phones = phone_tree(model, self.tree), np.array(model.tying.phones)
        fitted = self.classifier_for(tree, standardise=False, random_state=self.seed)
        fitted.fit(sample.inputs(), phones[model.tying.pdf_phone][sample.labels])
        if fitted.map_ is None:
            return [np.pad(fitted.coef_.T, (1, 0)).astype(np.float32)], ()
        waves = np.pad(np.vstack([fitted.map_.random_offset_, fitted.map_.random_weights_]), ((0, 0), (1, 0)))
        return [waves.astype(np.float32), np.pad(fitted.coef_.T, (1, 0)).astype(np.float32)], ()


def standardised(sample: Sample) -> tuple[Sample, Array, Array]:
    """With the centre and scale of its frames, which are changed in place."""
    some = sample.frames[:: len(sample.frames) // ENOUGH_FOR_PCA + 1].astype(np.float64)
    centre, scale = (
        some.mean(axis=0).astype(np.float32),
        np.maximum(some.std(axis=0), 1e-6).astype(np.float32),
    )
    frames = np.subtract(sample.frames, centre, out=sample.frames)
    return replace(sample, frames=np.divide(frames, scale, out=frames)), centre, scale


def decorrelated(layers: list[Array], activation: Activation, sample: Sample, dim: int) -> list[Array]:
    """The layers, with the last giving at most `dim` principal components of its units, at unit variance."""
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
