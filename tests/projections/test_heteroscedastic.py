from dataclasses import replace
from functools import partial
from itertools import combinations, islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy.linalg import logm, sqrtm

from frontends.projections import campbell, hda
from frontends.projections.chernoff import Chernoff, directed_distances
from frontends.projections.covariances import Packed
from frontends.projections.estimators import Projector
from frontends.projections.hda import Hda, PowerLda
from frontends.projections.hlda import Hlda, diagonal_sweeps
from frontends.projections.lda import Lda
from frontends.projections.scatter import leading

FORMS = ["diagonal", "full"]
STAGES = [
    Chernoff(),
    campbell.Campbell(),
    *(kind(covariance=c) for kind in (Hda, PowerLda, Hlda) for c in FORMS),
]


def check_gradient(objective, point):
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-6 for step in steps]
    assert_allclose(objective(point)[1].ravel(), slopes, atol=1e-6)


@pytest.mark.parametrize("stage", STAGES, ids=lambda s: f"{s.name}-{getattr(s, 'covariance', '')}")
def test_equal_covariances_give_lda(stage, planted, rng, angle):
    root = rng.normal(size=(5, 5))
    classes = planted(rng.normal(size=(7, 5)), root @ root.T + np.eye(5), rng.uniform(50, 200, 7))
    assert angle(stage.directions(classes, 3), Lda().directions(classes, 3)) < 1e-4


@pytest.mark.parametrize("method", ["chernoff", "campbell", "hda", "power_lda", "hlda"])
def test_full_smoothing_gives_lda_and_none_does_not(method, blobs, angle):
    lda = Projector("lda", 2).fit(*blobs).components_
    smooth, raw = (Projector(method, 2, {"smoothing": s}).fit(*blobs).components_ for s in (1e12, 0))
    assert angle(smooth, lda) < 1e-4 < 0.01 < angle(raw, lda)


@pytest.mark.parametrize(
    "stage", [Chernoff(), Hlda(steps=200), Hlda(covariance="full")], ids=["chernoff", *FORMS]
)
def test_a_difference_in_variance_alone_selects_its_axis(stage, planted, angle):
    classes = planted(
        [[0, 0, 0], [0.002, 0.001, 0.001]], np.array([np.diag([1, 0.2, 1]), np.diag([1, 5, 1])])
    )
    assert angle(stage.directions(classes, 1), [0, 1, 0]) < 0.01


def test_chernoff_is_the_sum_over_pairs_and_its_trace_their_distances(classes):
    p, z, V = classes.priors, classes.means, classes.covariances
    total, trace = 0, 0
    for i, j in combinations(range(8), 2):
        a, b, d = p[i] / (p[i] + p[j]), p[j] / (p[i] + p[j]), z[i] - z[j]
        mixed = a * V[i] + b * V[j]
        u, logs = np.linalg.solve(sqrtm(mixed), d), np.linalg.slogdet([mixed, V[i], V[j]])[1]
        total += p[i] * p[j] * (np.outer(u, u) + (logm(mixed) - a * logm(V[i]) - b * logm(V[j])) / (a * b))
        trace += p[i] * p[j] * (d @ np.linalg.solve(mixed, d) + logs @ [1, -a, -b] / (a * b))
    assert_allclose(directed_distances(classes), total, atol=1e-9)
    assert np.trace(directed_distances(classes)) == pytest.approx(trace)


def test_campbells_gradient(classes, rng):
    objective = partial(campbell.criterion, classes, Packed(classes.covariances), rng.normal(size=(4, 6)))
    check_gradient(objective, rng.normal(size=(1, 4)))


@pytest.mark.parametrize("covariance", FORMS)
@pytest.mark.parametrize("power", [-1, -0.5, 0, 1, 2])
def test_power_mean_gradients(classes, rng, power, covariance):
    check_gradient(hda.criterion(classes, classes.between, power, covariance), rng.normal(size=(3, 6)))


def test_the_full_gradient_holds_at_repeated_eigenvalues(classes):
    round_classes = replace(classes, covariances=np.arange(1, 9)[:, None, None] * np.eye(6))
    check_gradient(hda.criterion(round_classes, classes.between, -0.5, "full"), np.eye(3, 6))


@pytest.mark.parametrize("covariance", FORMS)
def test_power_1_is_lda_and_power_near_0_is_hda(classes, rng, angle, covariance):
    assert (
        angle(PowerLda(power=1, covariance=covariance).directions(classes, 3), Lda().directions(classes, 3))
        < 1e-4
    )
    point = rng.normal(size=(3, 6))
    near, zero = (hda.criterion(classes, classes.between, power, covariance)(point) for power in (1e-4, 0))
    assert near[0] == pytest.approx(zero[0], abs=1e-3)
    assert_allclose(near[1], zero[1], atol=1e-3)


def test_full_hda_ignores_remixing_and_improves_on_lda(classes, rng):
    objective = hda.criterion(classes, classes.between, 0, "full")
    rows = Hda().directions(classes, 3) @ np.linalg.inv(classes.whitener)
    assert objective(rng.normal(size=(3, 3)) @ rows)[0] == pytest.approx(objective(rows)[0])
    assert objective(rows)[0] > objective(leading(classes.between, 3))[0] + 0.01


def test_an_unbounded_criterion_is_refused():
    with pytest.raises(ValidationError, match="no maximum"):
        PowerLda(covariance="full", power=-1.5)


def test_hlda_never_loses_likelihood_and_reports_the_true_one(blobs, classes):
    values, matrices = zip(*islice(diagonal_sweeps(classes, 3), 30), strict=True)
    assert np.diff(values).min() > -1e-12
    assert values[-1] > values[0] + 0.1
    mapped, y = blobs[0] @ (matrices[-1] @ classes.whitener).T, blobs[1]
    variances = np.array([[*mapped[y == c, :3].var(axis=0), *mapped[:, 3:].var(axis=0)] for c in range(8)])
    direct = np.linalg.slogdet(matrices[-1])[1] - np.log(variances[y]).sum(axis=1).mean() / 2
    assert values[-1] == pytest.approx(direct, abs=1e-4)


def test_square_hlda_undoes_a_shared_rotation(planted, rng):
    mixing = rng.normal(size=(4, 4))
    classes = planted(rng.normal(size=(9, 4)), (mixing * rng.uniform(0.1, 4, (9, 1, 4))) @ mixing.T)
    product = abs(Hlda(steps=500).directions(classes, 4) @ mixing)
    product /= product.max(axis=1, keepdims=True)
    assert_allclose(product[np.argsort(product.argmax(axis=1))], np.eye(4), atol=0.01)
