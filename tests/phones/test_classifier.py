import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from asr.phones.classifier import HierarchicalClassifier
from asr.phones.learner import Learner
from asr.phones.synthetic import complete_tree, draw

TREE = complete_tree(3, 2)
NAMES = np.array(TREE.names)


def noisy(each=15, deviation=0.4, seed=0):
    random = np.random.default_rng(seed)
    inputs, labels = draw(TREE, each, deviation, random)
    order = random.permutation(len(labels))
    return inputs[order], labels[order]


def dual_scores(gram, labels, unseen_gram, training):
    """The kernel form as published: one stored row for each update."""
    signs = np.zeros((len(labels), len(TREE)))
    for i, label in enumerate(labels):
        scores, margins = TREE.ancestry @ (gram[i] @ signs), np.sqrt(TREE.distances[label])
        rival = np.argmax(scores + margins * (training == "batch"))
        if rival != label:
            loss = max(0, scores[rival] - scores[label] + margins[rival])
            alpha = loss / (TREE.distances[label, rival] * gram[i, i])
            signs[i] = alpha * (TREE.ancestry[label] * 1.0 - TREE.ancestry[rival])
    if training != "online":
        signs *= 1 - np.arange(1, len(labels) + 1)[:, None] / (len(labels) + 1)
    return unseen_gram @ signs @ TREE.ancestry.T


@pytest.mark.parametrize("worst", [False, True])
def test_an_update_leaves_exactly_the_margin_and_moves_only_the_vertices_between(worst):
    learner, updates = Learner(TREE, len(TREE), worst=worst), 0
    for x, label in zip(*noisy(), strict=True):
        before = learner.vectors.copy()
        (rival,) = learner.update(x[None], [label])
        moved, scores = (learner.vectors != before).any(axis=1), learner.prototypes(False) @ x
        assert moved.tolist() == (TREE.ancestry[label] ^ TREE.ancestry[rival]).tolist()
        assert scores[label] - scores[rival] == pytest.approx(np.sqrt(TREE.distances[label, rival]))
        updates += moved.any()
    assert updates > 20


def test_the_loss_bound_holds_on_separable_data():
    tree, random = complete_tree(3, 3), np.random.default_rng(0)
    labels = random.choice(np.setdiff1d(np.arange(len(tree)), tree.parents), 1500)
    inputs, best = tree.ancestry[labels] * 1.0, 2 * np.eye(len(tree))
    scores = inputs @ (tree.ancestry @ best).T
    assert (scores[np.arange(len(labels)), labels, None] - scores >= np.sqrt(tree.distances[labels])).all()
    learner, distance, squares = Learner(tree, len(tree)), 0, 0.0
    for x, label in zip(inputs, labels, strict=True):
        scores = learner.prototypes(False) @ x
        (guess,) = learner.update(x[None], [label])
        distance += tree.distances[label, guess]
        squares += (scores[guess] - scores[label] + np.sqrt(tree.distances[label, guess])) ** 2
    bound = tree.distances.max() * np.square(inputs).sum(axis=1).max() * np.square(best).sum()
    assert 0 < distance <= squares <= bound
    assert distance < len(labels) / 4


def test_the_lazy_average_is_the_mean_of_every_hypothesis():
    inputs, labels = noisy()
    stepwise, whole = Learner(TREE, len(TREE), worst=True), Learner(TREE, len(TREE), worst=True)
    hypotheses = [stepwise.prototypes(False)]
    for x, label in zip(inputs, labels, strict=True):
        stepwise.update(x[None], [label])
        hypotheses.append(stepwise.prototypes(False))
    whole.update(inputs, labels)
    np.testing.assert_allclose(whole.prototypes(True), np.mean(hypotheses, axis=0), atol=1e-12)


def test_a_cap_bounds_the_step_and_a_zero_input_changes_nothing():
    learner = Learner(TREE, 2, cap=0.1)
    learner.update(np.zeros((1, 2)), [2])
    assert not learner.vectors.any()
    learner.update(np.array([[3.0, 4.0]]), [2])
    np.testing.assert_allclose(learner.vectors[2], 0.1 / 25 * np.array([3, 4]))


@pytest.mark.parametrize("training", ["online", "averaged", "batch"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_scores_agree_with_the_kernel_form(kernel, training):
    (inputs, labels), unseen = noisy(), noisy(3, seed=1)[0]
    options = {"kernel": kernel, "training": training, "shuffle": False, "standardise": False}
    fitted = HierarchicalClassifier(TREE, **options).fit(inputs, NAMES[labels])

    def gram(rows):
        if kernel == "linear":
            return rows @ inputs.T
        return np.exp(-fitted.gamma_ * np.square(rows[:, None] - inputs).sum(axis=2))

    expected = dual_scores(gram(inputs), labels, gram(unseen), training)
    np.testing.assert_allclose(fitted.decision_function(unseen), expected, atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "random"])
def test_a_bounded_kernel_separates_what_no_line_can(kernel):
    inputs = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    labels = np.where(inputs.prod(axis=1) > 0, "1.1", "2.1")
    fitted = HierarchicalClassifier(TREE, kernel=kernel, components=60).fit(inputs, labels)
    assert fitted.coef_.shape == (len(TREE), 60)
    assert fitted.score(inputs, labels) > 0.93
    assert HierarchicalClassifier(TREE).fit(inputs, labels).score(inputs, labels) < 0.7


def test_greedy_finds_leaves_and_nothing_else():
    inputs, labels = noisy(40, 0.1)
    found = HierarchicalClassifier(TREE, structure="greedy").fit(inputs, NAMES[labels]).predict(inputs)
    leaves = ~np.isin(labels, TREE.parents)
    assert (found == NAMES[labels])[leaves].mean() > 0.95
    assert not np.isin(TREE.vertices(found), TREE.parents).any()


def test_flat_is_the_classifier_without_a_tree():
    inputs, labels = noisy()
    flat = HierarchicalClassifier(TREE, structure="flat").fit(inputs, NAMES[labels])
    np.testing.assert_allclose(flat.coef_, HierarchicalClassifier().fit(inputs, labels).coef_)


def test_it_follows_scikit_learn():
    results = check_estimator(HierarchicalClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    ("options", "label", "message"),
    [({}, "zz", "lacks the labels .'zz'"), ({"kernel": "poly"}, "1", "kernel"), ({"cap": 0}, "1", "cap")],
)
def test_mistakes_are_named(options, label, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalClassifier(TREE, **options).fit(np.eye(2), ["2", label])
