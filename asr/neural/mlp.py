"""A small multilayer perceptron in float32, trained by Adam on cross-entropy.

Its layers are laid out as in `network`: rectified ones, a linear bottleneck, and then the softmax.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from asr.arrays import Array
from asr.neural.network import forward
from asr.phones.sample import Sample
from asr.runtime.jit import bare_kernel
from asr.runtime.pool import Pool
from asr.runtime.progress import track

HALF_BATCH = 256
"""A step's gradient is always summed from two halves, so two threads give the same result as one."""
RATE, DECAY, WARM_UP = 0.004, 0.1, 50
FIRST_MEMORY, SECOND_MEMORY = 0.9, 0.99


def gradient(layers: Sequence[Array], inputs: Array, labels: Array) -> tuple[list[Array], float]:
    """Of the summed cross-entropy with respect to each layer, and that sum."""
    below, rows = forward(layers[:-1], inputs), np.arange(len(labels))
    error = below[-1] @ layers[-1]
    error -= error.max(axis=1, keepdims=True)
    right = error[rows, labels].sum()
    np.exp(np.maximum(error, -30, out=error), out=error)  # the floor keeps slow denormal numbers out
    totals = error.sum(axis=1, keepdims=True)
    error *= 1 / totals
    error[rows, labels] -= 1
    slopes = []
    for number in reversed(range(len(layers))):
        slopes.append(below[number].T @ error)
        if number:
            error = error @ layers[number].T
            error[:, 0] = 0
            if number < len(layers) - 1:
                error *= below[number] > 0
    return slopes[::-1], float(np.log(totals).sum() - right)


def _perturbed(inputs: Array, dim: int, amount: float, random: np.random.Generator) -> Array:
    """As if from other speakers: a random linear map for every 64 examples, and a random shift for each."""
    maps = random.standard_normal((len(inputs) // 64, dim, dim), np.float32) * (amount / math.sqrt(dim))
    maps += np.eye(dim, dtype=np.float32)
    frames = (inputs.reshape(len(maps), -1, dim) @ maps).reshape(len(inputs), -1, dim)
    frames += amount * random.standard_normal((len(inputs), 1, dim), np.float32)
    return frames.reshape(inputs.shape)


def _halves(size: int, random: np.random.Generator) -> Iterator[Array]:
    """Endless shuffled passes over the examples."""
    waiting = np.zeros(0, np.int64)
    while True:
        while len(waiting) < HALF_BATCH:
            waiting = np.append(waiting, random.permutation(size))
        yield waiting[:HALF_BATCH]
        waiting = waiting[HALF_BATCH:]


def train_mlp(
    sample: Sample, units: Sequence[int], examples: int, perturbation: float, seed: int, pool: Pool
) -> tuple[list[Array], Array]:
    """The layers after seeing about `examples` examples, and the mean cross-entropy at each step.

    The sample's frames are standardised. `units` has the hidden layers, the bottleneck and the labels.
    """
    random = np.random.default_rng(seed)
    sizes = [size + 1 for size in (sample.dim, *units[:-1])] + [units[-1]]
    layers = [random.standard_normal(shape, np.float32) / math.sqrt(shape[0]) for shape in pairwise(sizes)]
    first, second = ([np.zeros_like(matrix) for matrix in layers] for _ in range(2))
    halves, generators = _halves(len(sample), random), random.spawn(2)
    losses = np.zeros(math.ceil(examples / (2 * HALF_BATCH)))

    def work(task: tuple[Array, np.random.Generator]) -> tuple[list[Array], float]:
        inputs = _perturbed(sample.inputs(task[0]), sample.frames.shape[1], perturbation, task[1])
        return gradient(layers, inputs, sample.labels[task[0]])

    for step in track(range(len(losses)), "perceptron"):
        (slopes, loss), (more, other) = pool.map(work, [(next(halves), own) for own in generators])
        losses[step] = (loss + other) / (2 * HALF_BATCH)
        rate = RATE * min((step + 1) / WARM_UP, 1 - step / len(losses))
        unbiased = rate * math.sqrt(1 - SECOND_MEMORY ** (step + 1)) / (1 - FIRST_MEMORY ** (step + 1))
        for arrays in zip(layers, slopes, more, first, second, strict=True):
            _adam(*(array.ravel() for array in arrays), np.float32(unbiased), np.float32(1 - DECAY * rate))
    return layers, losses


@bare_kernel
def _adam(
    weights: Array, slope: Array, more: Array, first: Array, second: Array, rate: float, keep: float
) -> None:
    """Kingma & Ba (2015), with decoupled weight decay. Adding `tiny` keeps denormal numbers out."""
    tiny = np.float32(1e-12)
    for i in range(len(weights)):
        total = slope[i] + more[i] + tiny
        first[i] += np.float32(1 - FIRST_MEMORY) * (total - first[i])
        second[i] += np.float32(1 - SECOND_MEMORY) * (total * total - second[i])
        weights[i] = keep * weights[i] - rate * first[i] / (np.sqrt(second[i]) + np.float32(1e-6))
