from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from asr.search.beam import Beam
from asr.search.compile import transcript_graph
from asr.system.aligning import force
from asr.system.dataset import Shard
from asr.system.speech import Speaker, Speech
from asr.training.discriminative import path_posteriors
from compensation.codebook import stored, train_codebook
from compensation.discriminative import bias_gradient
from compensation.mapping import VectorMapping
from compensation.mce_svm import Strings, classification, smoothed_accuracy
from compensation.mmi_splice import mutual_information

WHOLE = Beam(lm_weight=50.0, width=1e4, lattice_width=12.0)


@pytest.fixture(scope="module")
def task(demo_run, demo_data):
    """Two utterances, a mapping of two regions, and a function for the graph of any transcripts."""
    system, speaker = demo_run.system, Speaker("s", demo_data.speakers[0].utterances[:2])
    batch = Speech(speaker).features(system.frontend)
    params = stored(train_codebook(batch.frames, 2))
    params["table"] = np.zeros_like(params["means"])
    return (
        system,
        Shard((speaker,)),
        batch,
        params,
        partial(transcript_graph, lexicon=system.lexicon, tying=system.model.tying),
    )


def stats_at(task, criterion, table, *items):
    system, _, batch, params, _ = task
    return bias_gradient(
        criterion,
        system.model,
        VectorMapping(),
        system.frontend.info,
        params | {"table": table},
        batch,
        *items,
    )


def test_the_mmi_gradient_is_that_of_the_log_posterior(task):
    system, shard, batch, params, graph_of = task
    graph, zero = graph_of(shard.transcripts), params["table"]
    reference = force(graph, system.model, batch)

    def exact(model, mapped):
        own = reference.posteriors(model.gmm.n_pdfs).of_gaussians(model.gmm, mapped.frames)
        return (
            own.log_likelihood / WHOLE.lm_weight - path_posteriors(graph, model, mapped, WHOLE)[1].sum(),
            2,
            reference.posteriors(model.gmm.n_pdfs),
        )

    gradient = stats_at(task, partial(mutual_information, WHOLE), zero, shard, reference, [graph]).gradient
    step = 0.02 * gradient / np.abs(gradient).max()
    up, down = (stats_at(task, exact, sign * step).objective for sign in (1, -1))
    assert (up - down) / 2 == pytest.approx(np.sum(step * gradient), rel=0.05)


def test_with_no_competitor_there_is_no_gradient(task):
    system, shard, batch, params, graph_of = task
    graph, narrow = graph_of(shard.transcripts), replace(WHOLE, lm_weight=5.0, lattice_width=1e-3)
    items = shard, force(graph, system.model, batch), [graph]
    assert (
        np.abs(stats_at(task, partial(mutual_information, narrow), params["table"], *items).gradient).max()
        < 1e-6
    )


def test_the_smoothed_accuracy_has_the_gradient_that_it_gives(rng):
    scores = rng.normal(size=(4, 3))
    scores[3, 1] = scores[1:, 2] = -np.inf
    right, gradient = smoothed_accuracy(scores, 0.7)
    assert right[2] == 1
    for step in 1e-6 * np.eye(12).reshape(12, 4, 3):
        up, down = (smoothed_accuracy(scores + sign * step, 0.7)[0].sum() for sign in (1, -1))
        assert (up - down) / 2 == pytest.approx(np.sum(step * gradient), abs=1e-11)


def test_the_mce_gradient_is_that_of_its_objective(task):
    _, shard, _, params, graph_of = task
    swapped = [(*words[:-1], "two" if words[-1] == "one" else "one") for words in shard.transcripts]
    strings, criterion = (
        Strings([graph_of(shard.transcripts), graph_of(swapped)], np.zeros((2, 2))),
        partial(classification, 0.01),
    )
    gradient = stats_at(task, criterion, params["table"], strings).gradient
    step = 2e-4 * gradient / np.abs(gradient).max()  # small, so that the best paths stay the same
    up, down = (stats_at(task, criterion, sign * step, strings).objective for sign in (1, -1))
    assert up > down
    assert (up - down) / 2 == pytest.approx(np.sum(step * gradient), rel=0.05)
