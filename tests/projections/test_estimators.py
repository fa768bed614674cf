import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from asr.errors import AsrError
from frontends.projections import STAGES
from frontends.projections.estimators import ClassPca, Projector

METHODS = [key.removeprefix("train.") for key in STAGES]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_works_in_a_pipeline_with_any_labels(method, blobs):
    X, y = blobs[0], np.array(list("abcdefgh"))[blobs[1]]
    pipeline = clone(make_pipeline(Projector(method, 4), GaussianNB())).fit(X, y)
    assert pipeline.score(X, y) > 0.45
    assert len(pipeline[0].get_feature_names_out()) == 4


def test_a_grid_search_can_set_method_and_options(blobs):
    grid = {"projector__dim": [1, 5], "projector__options": [{"power": 1}, {"power": 3}]}
    search = GridSearchCV(make_pipeline(Projector("wlda"), GaussianNB()), grid, cv=2, error_score="raise")
    assert search.fit(*blobs).best_params_["projector__dim"] == 5


def test_class_pca_is_a_full_covariance_classifier(blobs):
    ours, theirs = (
        model.fit(*blobs).predict(blobs[0]) for model in (ClassPca(0), QuadraticDiscriminantAnalysis())
    )
    assert (ours == theirs).mean() > 0.995


def awkward(rng):
    X, y = rng.normal(size=(60, 5)), np.arange(60) % 6
    return {
        "fewer frames than dimensions": (rng.normal(size=(12, 30)), y[:12]),
        "constant and repeated columns": (np.c_[X, X[:, :2], np.full(60, 3.3), np.zeros(60)], y),
        "a column that is the label": (np.c_[X, y], y),
        "no scatter within classes": (X[y], y),
        "a class of one frame": (X, np.r_[y[1:], 6]),
        "two classes in one place": (np.r_[X, X[y == 0]], np.r_[y, [6] * 10]),
        "all classes in one place": (np.tile(X[:10], (6, 1)), np.arange(60) // 10),
        "one class": (X, 0 * y),
        "two classes": (X, y % 2),
        "a class for each frame": (X[:6], y[:6]),
        "identical frames": (np.full((60, 5), 0.1), y),
    }


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dim", [None, 2])
def test_awkward_data_gets_a_result_or_advice(method, dim, rng):
    options, refused = {"smoothing": 0} if dim and "hd" in method.replace("l", "") else {}, set()
    for name, (X, y) in awkward(rng).items():
        try:
            projected = Projector(method, dim, options).fit_transform(X, y)
        except AsrError as error:
            assert ";" in str(error), name
            refused.add(name)
        else:
            assert np.isfinite(projected).all(), name
            assert np.linalg.matrix_rank(projected) == projected.shape[1], name
    assert "identical frames" in refused
    assert not refused & {
        "fewer frames than dimensions",
        "constant and repeated columns",
        "a class of one frame",
    }


@pytest.mark.parametrize(
    ("projector", "message"),
    [
        (Projector("lda", 7), "varies in only 6"),
        (Projector("lda", 4), "at least 5 classes"),
        (Projector("ldaa"), "lda"),
        (Projector("triphone"), "not a projection"),
    ],
)
def test_refusals_say_what_is_needed(projector, message, blobs):
    with pytest.raises(AsrError, match=message):
        projector.fit(blobs[0], blobs[1] % 3)


def test_given_confusions_are_used_and_checked(blobs, angle):
    confusions = np.eye(8) + np.eye(8, k=6)
    given, own = (Projector("confusion_lda", 2).fit(*blobs, confusions=c) for c in (confusions, None))
    assert angle(given.components_, own.components_) > 0.05
    with pytest.raises(AsrError, match="8 by 8"):
        Projector("de_lda").fit(*blobs, confusions=np.eye(3))
