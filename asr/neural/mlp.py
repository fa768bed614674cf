"""A small multilayer perceptron (MLP) in float32, trained by Adam on cross-entropy.

It has ReLU layers, a linear bottleneck and a softmax. The weight matrices are laid out as in `network`, with
the bias in row 0.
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
LEARNING_RATE, DECAY, WARM_UP_STEPS = 0.004, 0.1, 50
BETA1, BETA2 = 0.9, 0.99
"""Adam's decay rates for the first and second moments of the gradient."""


def gradient(layers: Sequence[Array], inputs: Array, labels: Array) -> tuple[list[Array], float]:
    """Backpropagate a batch of `inputs`, (N, D), with target `labels`, (N,).

    Returns the gradient of the summed cross-entropy for each weight matrix, and that cross-entropy.
    """
    activations, rows = forward(layers[:-1], inputs), np.arange(len(labels))
    error = activations[-1] @ layers[-1]
    error -= error.max(axis=1, keepdims=True)
    target_logits = error[rows, labels].sum()
    np.exp(np.maximum(error, -30, out=error), out=error)  # the floor keeps slow denormal numbers out
    totals = error.sum(axis=1, keepdims=True)
    error *= 1 / totals
    error[rows, labels] -= 1
    gradients = []
    for number in reversed(range(len(layers))):
        gradients.append(activations[number].T @ error)
        if number:
            error = error @ layers[number].T
            error[:, 0] = 0
            if number < len(layers) - 1:
                error *= activations[number] > 0
    return gradients[::-1], float(np.log(totals).sum() - target_logits)


def _perturbed(inputs: Array, dim: int, amount: float, random: np.random.Generator) -> Array:
    """Distort the inputs to imitate other speakers.

    Every 64 examples share a random linear map of their `dim`-dimensional frames, and each example gets its
    own random shift. `amount` is the size of both, in standard deviations.
    """
    maps = random.standard_normal((len(inputs) // 64, dim, dim), np.float32) * (amount / math.sqrt(dim))
    maps += np.eye(dim, dtype=np.float32)
    frames = (inputs.reshape(len(maps), -1, dim) @ maps).reshape(len(inputs), -1, dim)
    frames += amount * random.standard_normal((len(inputs), 1, dim), np.float32)
    return frames.reshape(inputs.shape)


def _half_batches(size: int, random: np.random.Generator) -> Iterator[Array]:
    """Yield the indices of HALF_BATCH examples at a time, without end, reshuffling for each epoch."""
    queue = np.zeros(0, np.int64)
    while True:
        while len(queue) < HALF_BATCH:
            queue = np.append(queue, random.permutation(size))
        yield queue[:HALF_BATCH]
        queue = queue[HALF_BATCH:]


def train_mlp(
    sample: Sample, units: Sequence[int], examples: int, perturbation: float, seed: int, pool: Pool
) -> tuple[list[Array], Array]:
    """Train on about `examples` examples. Returns the weight matrices and each step's mean cross-entropy.

    The sample's frames must be standardised. `units` lists the sizes of the hidden layers, the bottleneck and
    the output. The learning rate warms up and then falls linearly to zero.
    """
    random = np.random.default_rng(seed)
    sizes = [size + 1 for size in (sample.dim, *units[:-1])] + [units[-1]]
    layers = [random.standard_normal(shape, np.float32) / math.sqrt(shape[0]) for shape in pairwise(sizes)]
    moment1, moment2 = ([np.zeros_like(matrix) for matrix in layers] for _ in range(2))
    halves, generators = _half_batches(len(sample), random), random.spawn(2)
    losses = np.zeros(math.ceil(examples / (2 * HALF_BATCH)))

    def work(task: tuple[Array, np.random.Generator]) -> tuple[list[Array], float]:
        inputs = _perturbed(sample.inputs(task[0]), sample.frames.shape[1], perturbation, task[1])
        return gradient(layers, inputs, sample.labels[task[0]])

    for step in track(range(len(losses)), "MLP"):
        (gradients, loss), (grads2, loss2) = pool.map(work, [(next(halves), own) for own in generators])
        losses[step] = (loss + loss2) / (2 * HALF_BATCH)
        rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(losses))
        unbiased = rate * math.sqrt(1 - BETA2 ** (step + 1)) / (1 - BETA1 ** (step + 1))
        for arrays in zip(layers, gradients, grads2, moment1, moment2, strict=True):
            _adam(*(array.ravel() for array in arrays), np.float32(unbiased), np.float32(1 - DECAY * rate))
    return layers, losses


@bare_kernel
def _adam(
    weights: Array, grad: Array, grad2: Array, moment1: Array, moment2: Array, rate: float, keep: float
) -> None:
    """One Adam step (Kingma & Ba 2015) with decoupled weight decay, in place on flat arrays.

    `grad` and `grad2` are the gradients of the two half batches, `rate` includes the bias correction, and
    `keep` is the weight decay factor. Adding `tiny` avoids slow denormal numbers.
    """
    tiny = np.float32(1e-12)
    for i in range(len(weights)):
        total = grad[i] + grad2[i] + tiny
        moment1[i] += np.float32(1 - BETA1) * (total - moment1[i])
        moment2[i] += np.float32(1 - BETA2) * (total * total - moment2[i])
        weights[i] = keep * weights[i] - rate * moment1[i] / (np.sqrt(moment2[i]) + np.float32(1e-6))
