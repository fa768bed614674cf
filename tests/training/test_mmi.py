import numpy as np
import pytest

from asr.acoustic.extended import extended_baum_welch
from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.system.aligning import align, features_of, transcript_graphs
from asr.training.discriminative import Contrast, path_posteriors, weak_graph
from asr.training.mmi import Mmi


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    gmm = Gmm.single(rng.normal(size=(3, 2)), rng.uniform(0.5, 2, (3, 2)))
    return gmm, rng.normal(size=(300, 2)).astype(np.float32), rng.integers(3, size=300)


def test_equal_statistics_change_nothing(case):
    gmm, frames, labels = case
    moments = Posteriors.of_labels(labels, 3).moments(frames)
    updated = extended_baum_welch(gmm, moments, moments, tau=100)
    np.testing.assert_allclose([updated.means, updated.variances], [gmm.means, gmm.variances], atol=1e-12)


def test_with_no_denominator_it_is_the_maximum_likelihood_update(case):
    gmm, frames, labels = case
    moments, nothing = (
        Posteriors.of_labels(chosen, 3).moments(frames) for chosen in (labels, 0 * labels - 1)
    )
    updated = extended_baum_welch(gmm, moments, nothing, tau=0)
    np.testing.assert_allclose(updated.means[1], frames[labels == 1].mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(updated.variances[1], frames[labels == 1].var(axis=0), atol=1e-5)


@pytest.mark.parametrize("step", [1e-6, 20])
def test_variances_stay_positive_and_small_steps_raise_the_objective(case, step):
    gmm, frames, labels = case

    def log_posteriors(gmm):
        scores = gmm.log_likelihoods(frames).astype(float)
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    rivals = Posteriors(*np.indices((300, 3)).reshape(2, -1), np.exp(log_posteriors(gmm)).ravel(), 3)
    numerator = Posteriors.of_labels(labels, 3).moments(frames)
    updated = extended_baum_welch(gmm, numerator, rivals.moments(frames), 0, step)
    assert (updated.variances > 0).all()
    before, after = (log_posteriors(model)[np.arange(300), labels].sum() for model in (gmm, updated))
    assert step < 1 or after > before


def test_shared_posteriors_cancel():
    reference = Alignment(np.array([0, 1, 2]), np.ones(3, bool), np.full(3, -1), np.array([0, 3]), ())
    contrast = Contrast.of(reference, Posteriors([0, 1, 1, 1, 2], [0, 1, 2, 2, 0], [1, 0.5, 0.2, 0.3, 1], 3))
    np.testing.assert_allclose(contrast.numerator.expect(np.eye(3), 3), [[0, 0, 0], [0, 0.5, 0], [0, 0, 1]])
    np.testing.assert_allclose(contrast.denominator.expect(np.eye(3), 3), [[0, 0, 0], [0, 0, 0.5], [1, 0, 0]])


def test_boosting_takes_its_toll_on_each_right_frame(demo_run, demo_data):
    system = demo_run.system
    graph, batch = transcript_graphs(system, demo_data)[0], features_of(system, demo_data)[0]
    one_path = Beam(lm_weight=5, width=100, lattice_width=1e-6)
    reference = search(graph, system.model, batch.frames, batch.bounds, one_path).alignment
    plain, boosted = (
        path_posteriors(graph, system.model, batch, one_path, b, reference)[1] for b in (0, 0.1)
    )
    np.testing.assert_allclose(plain - boosted, 0.1 * np.diff(batch.bounds), rtol=1e-3)


def test_a_subgraph_holds_the_best_paths(demo_run, demo_data):
    system, beam = demo_run.system, Beam(lm_weight=12, width=30, lattice_width=3)
    graph, batch = weak_graph(system, demo_data), features_of(system, demo_data)[0]
    whole = search(graph, system.model, batch.frames, batch.bounds, beam)
    part = search(whole.trellis.subgraph(), system.model, batch.frames, batch.bounds, beam)
    np.testing.assert_allclose(part.scores, whole.scores, rtol=1e-9)
    assert part.alignment.transcripts() == whole.alignment.transcripts()


def test_training_raises_the_posterior_of_the_reference(demo_run, demo_data):
    trained = Mmi(iterations=3).train(demo_run.system, demo_data)
    assert (np.diff(trained.notes[-1].series[0].y) > 0).all()
    assert align(trained, demo_data)[0].found.all()
