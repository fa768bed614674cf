import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

import asr
from asr.acoustic.gmm import Gmm
from asr.errors import AsrError
from asr.experiment.projection_notes import projection_notes
from asr.system.aligning import features_of
from asr.system.notes import Curve
from asr.system.speaker_state import SpeakerState
from asr.training.first_pass import with_first_pass
from frontends.deltas import Deltas
from frontends.projections.confusion_weighted import ConfusionLda, DeLda
from frontends.projections.confusions import _folds
from frontends.projections.hlda import Hlda
from frontends.projections.lda import Lda
from frontends.projections.mllt import Mllt, Residuals
from frontends.projections.subspaces import canonical_correlations

QUICK = {"iterations": 2, "alignments": 0}


@pytest.fixture(scope="module")
def data(demo_data):
    return demo_data.where(lambda speaker: speaker in demo_data.speakers[:6])


@pytest.fixture(scope="module")
def lda(demo_run, data):
    return Lda(dim=20, **QUICK).train(demo_run.system, data)


def first_frames(system, data):
    return next(data.map(lambda batch: batch.frames, features_of(system, data)))


def test_mllt_statistics_are_the_plain_sum(rng):
    gmm = Gmm.single(rng.normal(size=(400, 3)), rng.uniform(0.5, 2, (400, 3)))
    gaussians = rng.integers(0, 400, 5000) ** 2 // 400
    frames = rng.normal(size=(5000, 3)).astype(np.float32)
    residuals = frames - gmm.means[gaussians]
    plain = np.einsum("ti,tj,tk->ijk", 1 / gmm.variances[gaussians], residuals, residuals)
    assert_allclose(Residuals.of(gmm, frames, gaussians).scatters, plain, atol=0.05)


def test_mllt_finds_the_axes_of_the_gaussians(rng):
    gmm = Gmm.single(np.zeros((20, 3)), rng.uniform(0.1, 4, (20, 3)))
    gaussians, mixing = rng.integers(0, 20, 40_000), np.eye(3) + 0.2 * rng.normal(size=(3, 3))
    frames = rng.normal(size=(40_000, 3)) * np.sqrt(gmm.variances[gaussians]) @ mixing.T
    matrix = Residuals.of(gmm, frames.astype(np.float32), gaussians).transform(gmm)
    assert_allclose(matrix @ mixing, np.eye(3), atol=0.04)


def test_lda_replaces_the_deltas_and_mllt_joins_it(demo_run, lda, data):
    mllt = Mllt(**QUICK).train(lda, data)
    for system in (lda, mllt):
        assert [step.stage.name for step in system.frontend.steps][-2:] == [
            demo_run.config.frontend[-2].name,
            "affine",
        ]
        assert system.model.gmm.dim == 20
    before, after = ([n for n in s.notes if isinstance(n, Curve)][-1].log_likelihood[-1] for s in (lda, mllt))
    assert after > before + 0.3


def with_speakers(system, data, warp, matrix):
    frontend, label = system.frontend.ending_in_transform()
    states = {speaker.key: SpeakerState(warp, {label: matrix}) for speaker in data.speakers}
    return replace(system, frontend=frontend, speakers=states)


def test_mllt_comes_after_speakers_transforms(demo_run, data, rng):
    dim = demo_run.system.model.gmm.dim
    adapted = with_speakers(
        demo_run.system, data, 1.0, np.eye(dim, dim + 1) + 0.01 * rng.normal(size=(dim, dim + 1))
    )
    turned = with_first_pass(Mllt(**QUICK).train(adapted, data), data)
    matrix = turned.frontend.steps[-1].params["matrix"][:, :-1]
    assert_allclose(first_frames(turned, data), first_frames(adapted, data) @ matrix.T, atol=0.01)
    gmm, plain = turned.first_pass["plain"], data.sample_frames(turned.frontend, 10**6)
    assert_allclose(gmm.counts @ gmm.means / gmm.counts.sum(), plain.mean(axis=0), atol=0.1)


def test_a_projection_keeps_warps_and_drops_what_belongs_to_the_old_space(lda, data):
    again = Lda(dim=12, **QUICK).train(with_speakers(lda, data, 1.02, np.eye(20, 21)), data)
    assert {(state.warp, state.level) for state in again.speakers.values()} == {(1.02, "warped")}
    assert len(again.frontend.steps) == len(lda.frontend.steps)


def test_a_projection_will_not_drop_a_learnt_step(lda, data):
    frontend = lda.frontend.then(Deltas(), {"learnt": np.ones(1)})
    flat = Gmm.single(*np.ones((2, lda.model.gmm.n_pdfs, frontend.info.dim)))
    with pytest.raises(AsrError, match="would drop what 'deltas' has learnt"):
        Lda().train(replace(lda, frontend=frontend, acoustic=replace(lda.model, gmm=flat)), data)


def test_covariances_that_would_not_fit_are_refused(lda, data):
    with pytest.raises(AsrError, match="too large"):
        Hlda(context=50).train(lda, data)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train": ["monophone", {"lda": {"context": 0, "dim": 14}}]}, "only 13 dimensions"),
        ({"train": ["monophone", "hlda"], "frontend": ["mfcc", "deltas", "cmvn"]}, "normalisation"),
    ],
)
def test_plans_that_cannot_work_are_refused_before_training(small_config, changes, message):
    with pytest.raises(AsrError, match=message):
        asr.check(small_config | changes)


def test_folds_hold_whole_speakers_and_keep_to_the_budget(demo_data):
    speaker_of = {u.id: u.speaker for u in demo_data.utterances}
    folds = _folds(demo_data, 600)
    assert sorted(id for fold in folds for id in fold) == sorted(speaker_of)
    assert sum(len({speaker_of[id] for id in fold}) for fold in folds) == len(demo_data.speakers)
    assert sum(map(len, _folds(demo_data, demo_data.seconds / 600))) < len(speaker_of) / 6


@pytest.mark.parametrize(
    "stage",
    [DeLda(rivals="phones", classes="phones", dim=10, **QUICK), ConfusionLda(held_out=False, dim=3, **QUICK)],
    ids=lambda stage: stage.name,
)
def test_confusions_are_reported_pair_by_pair(stage, lda, data):
    record = stage.train(lda, data).projection
    pairs = record.pairs.classes
    errors = pairs["a_as_b"] + pairs["b_as_a"]
    assert errors[0] == errors[pairs["kind"] != "silence-silence"].max() > 0
    assert_allclose(pairs["error_rate"] * pairs["frames"], errors)
    assert (errors + pairs["error_rate_after"] > 0).all()
    assert len(set(zip(pairs["class_a"], pairs["class_b"], strict=True))) == len(errors)

    table = projection_notes([record])[0].columns
    assert table["lda_errors"].tolist() == sorted(table["lda_a_as_b"] + table["lda_b_as_a"], reverse=True)
    count = len({*table["phone_a"], *table["phone_b"]})
    assert len(table["weight"]) == count * (count - 1) // 2
    assert np.median(table["distance"][table["lda_errors"] > 0]) < np.median(table["distance"])
    assert (table[f"{stage.name}_distance"] <= table["distance"] + 1e-9).all()

    def phone(name):
        return re.sub(r"^.*-|[+.].*$", "", name)

    top = {table["phone_a"][0], table["phone_b"][0]}
    own = [{phone(a), phone(b)} == top for a, b in zip(pairs["class_a"], pairs["class_b"], strict=True)]
    assert errors[own].sum() == table["lda_errors"][0]


def test_equal_weights_are_plain_lda(lda, data):
    record = ConfusionLda(alpha=1, held_out=False, dim=8, **QUICK).train(lda, data).projection
    table = projection_notes([record])[0].columns
    assert_allclose(record.correlations, np.ones(8), atol=1e-6)
    assert_allclose(table["weight"], 1)
    assert_allclose(table["confusion_lda_distance"], table["lda_distance"], rtol=1e-5)


def test_canonical_correlations_are_those_of_the_features(rng):
    x = rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6))
    a, b = rng.normal(size=(3, 6)), rng.normal(size=(2, 6))
    x -= x.mean(axis=0)
    angles = subspace_angles(x @ a.T, x @ b.T)
    assert_allclose(canonical_correlations(a, b, np.cov(x.T)), np.cos(angles)[::-1])
