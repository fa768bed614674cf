"""What a confusion-weighted projection reports about pairs of classes and pairs of phones."""

import numpy as np
from scipy.spatial.distance import cdist

from asr.arrays import Array
from asr.system.notes import Plot, Series
from frontends.projections.pairs import Pairs

GROUPS = ("phone-phone", "silence-phone", "silence-silence")
BINS = 40


def class_table(
    names: Array, before: Pairs, after: Pairs, weights: Array, tree_distances: Array
) -> dict[str, Array]:
    """The pairs of classes that were confused under plain LDA (`before`) or `after`, most errors first.

    Confusions between two silence classes cause no word errors, so they come last.
    """
    errors, later = (pairs.confusions + pairs.confusions.T for pairs in (before, after))
    i, j = np.nonzero(np.triu(errors + later, 1))
    order = np.lexsort((-errors[i, j], before.silent[i] & before.silent[j]))
    i, j = i[order], j[order]
    return {
        "class_a": names[i],
        "class_b": names[j],
        "kind": np.array(GROUPS)[before.silent[i].astype(int) + before.silent[j]],
        "frames": (before.frames[i] + before.frames[j]).astype(int),
        "a_as_b": before.confusions[i, j].astype(int),
        "b_as_a": before.confusions[j, i].astype(int),
        "error_rate": before.error_rates[i, j],
        "distance": before.distances[i, j],
        "tree_distance": tree_distances[i, j],
        "weight": (weights[i, j] + weights[j, i]) / 2,
        "error_rate_after": after.error_rates[i, j],
    }


def phone_shares(phone_of: Array, priors: Array, n_phones: int) -> Array:
    """(N, C) each class's share of each phone's frames. A phone with no frames has a row of NaN."""
    masses = (np.arange(n_phones)[:, None] == phone_of) * priors
    with np.errstate(invalid="ignore"):
        return masses / masses.sum(axis=1, keepdims=True)


def phone_mean_distances(shares: Array, means: Array) -> Array:
    """(N, N) between the phones' means, given those of the classes in a whitened space."""
    return cdist(shares @ means, shares @ means)


def phone_weights(shares: Array, weights: Array, rivals: Array) -> Array:
    """(N, N) the mean weight of two phones' pairs of classes, over the mean for all different phones.

    `rivals`, (C, C), is the product of the priors for classes of different speech phones, and otherwise 0.
    """
    usual = (weights * rivals).sum() / (rivals.sum() or 1)
    return shares @ (weights + weights.T) @ shares.T / (2 * usual or 1)


def error_curves(stage: str, pairs: Pairs) -> list[Plot]:
    """Error rate against distance, for phone-phone pairs and for silence-phone pairs."""
    return [_curves(stage, pairs, silences) for silences in (0, 1) if pairs.group(silences).any()]


def _curves(stage: str, pairs: Pairs, silences: int) -> Plot:
    """Pairs are too many to draw, so the points are means over bins of distance."""
    chosen = pairs.group(silences)
    x, y = pairs.distances[chosen], pairs.error_rates[chosen]
    sizes, edges = np.histogram(x, BINS)
    means = [np.histogram(x, edges, weights=v)[0][sizes > 0] / sizes[sizes > 0] for v in (x, y)]
    names = tuple(f"{size:,} pairs" for size in sizes[sizes > 0])
    grid = np.linspace(x.min(), x.max(), 80)
    fits = [Series(f"degree {d}", grid, pairs.curve(silences, d)(grid)) for d in range(1, 6)]
    return Plot(
        f"{stage}: error rate against distance, {GROUPS[silences]} pairs",
        "Mahalanobis distance",
        "pair error rate",
        (Series("pairs", means[0], means[1], "points", names), *fits),
        f"Least-squares polynomials over {len(x):,} pairs of classes under plain LDA, in one training."
        " Points are means of bins.",
    )
