import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose
from scipy.fft import dct
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from frontends.projections.confusion_weighted import ConfusionLda, DeLda
from frontends.projections.estimators import Projector
from frontends.projections.lda import Lda
from frontends.projections.pairs import Pairs, falling, fit_polynomial
from frontends.projections.pairwise import (
    Wlda,
    apac_weights,
    distances,
    weighted_between,
    weighted_directions,
)
from frontends.projections.scatter import ClassStats, whiten


def scatters(X, y):
    means = np.array([X[y == c].mean(axis=0) for c in range(y.max() + 1)])[y]
    return np.cov((X - means).T, bias=True), np.cov(means.T, bias=True)


@pytest.mark.parametrize("covariances", [False, True])
def test_statistics_add_up_and_stay_accurate_in_float32(blobs, covariances):
    X, y = blobs
    X, y, weights = (X + 1000).astype(np.float32), np.where(np.arange(len(y)) % 7, y, -1), np.arange(8) / 7
    halves = [ClassStats.of(X[part::2], y[part::2], weights, covariances) for part in (0, 1)]
    classes, used = whiten(halves[0] + halves[1]), y > 0
    assert classes.ids.tolist() == list(range(1, 8))
    assert_allclose(classes.total, np.cov(X[used].T, aweights=weights[y[used]], bias=True), atol=1e-4)


def test_pca_loses_the_discarded_eigenvalues(blobs):
    X, _ = blobs
    pca = Projector("pca", 2).fit(X)
    lost = ((pca.transform(X) @ pca.components_ + pca.mean_ - X) ** 2).sum(axis=1).mean()
    assert lost == pytest.approx(np.linalg.eigvalsh(np.cov(X.T, bias=True))[:4].sum())
    assert_allclose(Projector("pca", 2, {"unit_variance": True}).fit_transform(X).var(axis=0), 1, 1e-6)


def test_lda_whitens_within_and_diagonalises_between(blobs, classes):
    within, between = scatters(Projector("lda", 4).fit_transform(*blobs), blobs[1])
    assert_allclose(within, np.eye(4), atol=1e-6)
    assert_allclose(between, np.diag(classes.spectrum[:4]), atol=1e-6)


def test_lda_spans_what_scikit_learn_does(blobs, angle):
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(*blobs).scalings_[:, :3].T
    assert angle(Projector("lda", 3).fit(*blobs).components_, theirs) < 1e-6


def test_two_classes_give_fishers_direction(blobs, angle):
    X, y = (a[blobs[1] < 2] for a in blobs)
    fisher = np.linalg.solve(scatters(X, y)[0], X[y == 0].mean(axis=0) - X[y == 1].mean(axis=0))
    assert angle(Projector().fit(X, y).components_, fisher) < 1e-6


@pytest.mark.parametrize(
    "mapped", [dct, lambda X: X * np.logspace(-6, 6, 6), lambda X: np.c_[X, np.diff(X), 0 * X + 7]]
)
def test_lda_ignores_a_change_of_basis_units_and_redundant_columns(blobs, mapped):
    X, y = blobs
    assert_allclose(*(abs(Projector("lda", 3).fit_transform(a, y)) for a in (X, mapped(X))), atol=1e-4)


def test_orthogonal_lda_takes_the_best_row_that_is_left(blobs, angle):
    rows = Projector("lda", 3, {"orthogonal": True}).fit(*blobs).components_
    assert_allclose(np.triu(rows @ rows.T, 1), 0, atol=1e-9)
    for k in range(3):
        free = np.linalg.qr(rows.T[:, :k], mode="complete")[0][:, k:]
        best = LinearDiscriminantAnalysis(solver="eigen").fit(blobs[0] @ free, blobs[1]).scalings_[:, 0]
        assert angle(rows[k], free @ best) < 1e-5


def test_the_laplacian_form_is_the_double_loop(classes, rng):
    weights, p, z = rng.random((8, 8)), classes.priors, classes.means
    loop = sum(p[i] * p[j] * weights[i, j] * np.outer(z[i] - z[j], z[i] - z[j]) for i, j in np.ndindex(8, 8))
    assert_allclose(weighted_between(classes, weights), loop / 2, atol=1e-12)
    assert_allclose(weighted_between(classes, np.ones((8, 8))), classes.between, atol=1e-12)


@pytest.mark.parametrize(("power", "axis"), [(0, [0, 1]), (4, [1, 0])])
def test_power_weights_stop_a_remote_class_from_deciding(planted, angle, power, axis):
    classes = planted([[-1, 0], [0, 0], [1, 0], [0, 20]], np.eye(2))
    assert angle(Wlda(power=power).directions(classes, 1), axis) < 1e-6


def test_apac_adds_up_the_accuracies_of_the_pairs(classes):
    apart = distances(classes)
    accuracies = np.triu(np.outer(classes.priors, classes.priors) * (norm.cdf(apart / 2) - 0.5), 1)
    assert np.trace(weighted_between(classes, apac_weights(apart))) == pytest.approx(accuracies.sum())


def solve(stage, classes, confusions, dim=3, silent=()):
    pairs = Pairs(distances(classes), confusions, np.isin(np.arange(8), silent))
    return weighted_directions(classes, stage.weights(pairs), dim)


@pytest.mark.parametrize(
    ("stage", "errors"),
    [(ConfusionLda(alpha=1), 1), (DeLda(degree=0), 1), (ConfusionLda(alpha=0), 0), (DeLda(), 0)],
)
def test_even_weights_or_no_errors_give_lda(classes, rng, angle, stage, errors):
    confusions = errors * rng.integers(0, 9, (8, 8)) + 50 * np.eye(8)
    assert angle(solve(stage, classes, confusions), Lda().directions(classes, 3)) < 1e-6


def test_one_confused_pair_gives_its_own_direction_and_lda_the_rest(blobs, classes, angle):
    (X, y), confusions = blobs, 50 * np.eye(8)
    confusions[2, 5] = 4
    rows = solve(ConfusionLda(alpha=0), classes, confusions)
    assert angle(rows[0], np.linalg.solve(scatters(X, y)[0], X[y == 2].mean(0) - X[y == 5].mean(0))) < 1e-6
    assert np.linalg.matrix_rank(rows) == 3


def test_de_lda_recovers_a_planted_curve(classes):
    apart = distances(classes)
    truth = 0.01 * (1.1 - apart / apart.max()) ** 2
    confusions = 1000 * truth * (1 - np.eye(8))
    confusions += np.diag(1000 - confusions.sum(axis=1))
    assert_allclose(
        DeLda().weights(Pairs(apart, confusions, np.zeros(8, bool))), truth * (1 - np.eye(8)), 1e-8
    )


def test_de_lda_ignores_silence_unless_told_to_keep_it(classes, rng, angle):
    one = np.round(40 / distances(classes).clip(1) ** 2) + 500 * np.eye(8)
    other = one.copy()
    other[0, 1:] += 30  # silence taken for speech
    other[1:, 0] += 30  # and the reverse, out of the same frames
    other -= 30 * np.eye(8)
    assert angle(*(solve(DeLda(), classes, c, silent=[0]) for c in (one, other))) < 1e-9
    assert angle(*(solve(DeLda(keep_silence=True), classes, c, silent=[0]) for c in (one, other))) > 1e-2


@pytest.mark.parametrize("degree", range(6))
def test_the_fit_is_least_squares_and_its_weights_never_rise(rng, degree):
    x = np.linspace(1, 9, 4000)
    y = np.exp(-2 * x) + 1e-3 * rng.random(len(x))
    curve = fit_polynomial(x, y, degree)
    assert_allclose(curve(x), Polynomial.fit(x, y, degree)(x), atol=1e-10)
    assert_allclose(falling(curve, x), np.minimum.accumulate(curve(x)).clip(0), atol=1e-6)
