"""Viterbi and forward-backward against brute force and hmmlearn."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.language.lexicon import Pronunciation
from asr.search import beam as beam_module
from asr.search.beam import Beam, search, search_scores
from asr.search.graph import Graph
from asr.system.frames import Batch
from asr.training.trainer import count_all_paths

STATES, PDFS = 5, 4


def random_graph(rng, lift=0.0):
    """State 0 is the start. A `lift` makes some weights positive, as back-off weights can be."""
    linked = (rng.random((STATES + 1, STATES + 1)) < 0.6) & ~np.eye(STATES + 1, dtype=bool)
    linked[:, 0], linked[0, 1] = False, True
    source, target = np.nonzero(linked)
    final = np.where(rng.random(STATES + 1) < 0.6, rng.uniform(-2, lift, STATES + 1), -np.inf)
    final[1] = -1.0
    pdf, word = np.append(-1, rng.integers(PDFS, size=STATES)), np.append(-1, rng.integers(-1, 1, STATES))
    arcs = source, target, rng.uniform(-3, lift, len(source))
    return Graph.of_arcs(pdf, word, final, arcs, np.zeros(1), (Pronunciation("w", ("a",)),))


def brute_force(graph, scores, stay, beam):
    """Every sequence of states, and its score."""
    scale, penalty = beam.weights
    leave = np.append(0, scale * np.log1p(-stay[graph.pdf[1:]]) - penalty * (graph.word[1:] >= 0))
    move = np.full((STATES + 1, STATES + 1), -np.inf)
    move[np.repeat(np.arange(STATES + 1), np.diff(graph.offsets)), graph.target] = graph.logp
    move += leave[:, None]
    np.fill_diagonal(move, scale * np.log(stay[graph.pdf]))
    paths = 1 + np.indices([STATES] * len(scores)).reshape(len(scores), -1).T
    totals = move[0, paths[:, 0]] + move[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    totals += scale * scores[np.arange(len(scores)), graph.pdf[paths]].sum(axis=1)
    return paths, totals + (leave + graph.final)[paths[:, -1]]


def random_case(seed, n_frames=6, lift=0.0):
    rng = np.random.default_rng(seed)
    return random_graph(rng, lift), rng.normal(-2, 3, (n_frames, PDFS)), rng.uniform(0.1, 0.9, PDFS)


@pytest.mark.parametrize("penalty", [0.0, 1.5, -2.5])
@pytest.mark.parametrize("seed", range(8))
def test_viterbi_and_forward_backward_equal_brute_force(seed, penalty):
    graph, scores, stay = random_case(seed, 11, lift=seed % 2)
    bounds, beam = [0, 6, 7, 7, 11], Beam(1.7, penalty, lattice_width=np.inf)
    found = search_scores(graph, scores, stay, bounds, beam)
    trellis = found.trellis
    nodes, links, totals = trellis.forward_backward(trellis.scores(1.7, penalty))
    occupancy = trellis.pdf_posteriors(nodes, PDFS, 0).expect(np.eye(PDFS), 11)
    departures = np.zeros(PDFS)
    for u in (0, 1, 3):
        own = slice(*bounds[u : u + 2])
        paths, truth = brute_force(graph, scores[own], stay, beam)
        assert found.scores[u] == pytest.approx(truth.max(), abs=1e-4)
        assert truth[(paths == found.path[own]).all(axis=1)] == pytest.approx(truth.max(), abs=1e-4)
        assert totals[u] == pytest.approx(logsumexp(truth), abs=1e-4)
        weighted = np.exp(truth - logsumexp(truth))[:, None, None] * np.eye(PDFS)[graph.pdf[paths]]
        assert_allclose(occupancy[own], weighted.sum(axis=0), atol=1e-4)
        departures += weighted[np.diff(paths, append=0) != 0].sum(axis=0)
    assert_allclose(trellis.departures(links, PDFS), departures, atol=1e-4)
    assert (found.scores[2], totals[2], found.complete.tolist()) == (
        -np.inf,
        -np.inf,
        [True, True, False, True],
    )
    other = search_scores(graph, scores, stay, bounds, Beam(0.6, 1 - penalty))
    assert_array_equal(trellis.best(trellis.scores(0.6, 1 - penalty)).pdf, other.alignment.pdf)


@pytest.mark.parametrize("lift", [0.0, 3.0])
@pytest.mark.parametrize("penalty", [0.0, 1.5, -2.5])
def test_a_pruned_trellis_has_the_nodes_of_exactly_the_paths_within_its_width(penalty, lift):
    for seed in range(15):
        graph, scores, stay = random_case(seed, lift=lift)
        beam = Beam(1.7, penalty, lattice_width=1.0)
        trellis = search_scores(graph, scores, stay, [0, 6], beam).trellis
        paths, truth = brute_force(graph, scores, stay, beam)
        expected = {pair for path in paths[truth >= truth.max() - 1].tolist() for pair in enumerate(path)}
        assert set(zip(trellis.frame[1:-1].tolist(), trellis.state[1:-1].tolist(), strict=True)) == expected


def test_buffers_that_overflow_are_regrown(monkeypatch):
    graph, scores, stay = random_case(0, 90)
    task = graph, scores, stay, [0, 20, 25, 90], Beam(2.0, 0.5, lattice_width=8.0)
    expected = search_scores(*task)
    make_tokens, make_links = beam_module.make_tokens, beam_module._make_links
    rooms = {"tokens": [3], "links": [2]}
    monkeypatch.setattr(
        beam_module, "make_tokens", lambda g, n, room: make_tokens(g, n, (rooms["tokens"] or [room]).pop())
    )
    monkeypatch.setattr(
        beam_module, "_make_links", lambda room, old=None: make_links((rooms["links"] or [room]).pop(), old)
    )
    found = search_scores(*task)
    assert rooms == {"tokens": [], "links": []}
    assert_array_equal(found.path, expected.path)
    for name in ("source", "target", "acoustic", "logp", "state", "frame", "link_bounds"):
        assert_array_equal(getattr(found.trellis, name), getattr(expected.trellis, name))


def chain(size):
    final = np.append(np.full(size, -np.inf), 0)
    arcs = np.arange(size), np.arange(size) + 1, np.zeros(size)
    return Graph.of_arcs(np.arange(-1, size), np.full(size + 1, -1), final, arcs, np.zeros(1))


def test_retries_widen_the_beam_until_a_final_state_is_reached():
    task = chain(4), np.tile([0.0, -10, -10, -10], (8, 1)), np.full(4, 0.5), [0, 8]
    narrow, retried = (search_scores(*task, Beam(width=2.0, retries=n)) for n in (0, 2))
    assert (narrow.complete[0], narrow.path.tolist()) == (False, [1] * 8)
    assert (retried.complete[0], retried.path.tolist()) == (True, [1, 1, 1, 1, 1, 2, 3, 4])


def test_max_active_narrows_the_beam():
    graph, scores, stay = random_case(1, 40)
    beam = Beam(width=10.0, lattice_width=np.inf)
    wide, narrow = (search_scores(graph, scores, stay, [0, 40], replace(beam, max_active=n)) for n in (99, 2))
    assert len(narrow.trellis.state) < 0.7 * len(wide.trellis.state)
    assert -np.inf < narrow.scores[0] <= wide.scores[0]


def test_viterbi_and_baum_welch_equal_hmmlearn():
    GMMHMM = pytest.importorskip("hmmlearn.hmm").GMMHMM

    rng, size, mix, dim = np.random.default_rng(0), 4, 3, 5
    hmm = GMMHMM(size, mix, n_iter=1, init_params="")
    hmm.startprob_, hmm.transmat_ = rng.dirichlet(np.ones(size)), rng.dirichlet(np.full(size, 2.0), size)
    hmm.weights_, hmm.means_ = rng.dirichlet(np.ones(mix), size), rng.normal(size=(size, mix, dim))
    hmm.covars_ = rng.uniform(0.5, 2, (size, mix, dim))
    frames, bounds = rng.normal(size=(100, dim)).astype(np.float32), np.array([0, 37, 100])

    # hmmlearn ends anywhere for free, so the final weight refunds the cost of leaving.
    stay = np.diag(hmm.transmat_)
    moves = np.vstack([hmm.startprob_, (hmm.transmat_ - np.diag(stay)) / (1 - stay[:, None])])
    source, target = np.nonzero(moves)
    arcs, final = (source, target + 1, np.log(moves[source, target])), np.append(-np.inf, -np.log1p(-stay))
    graph = Graph.of_arcs(np.arange(-1, size), np.full(size + 1, -1), final, arcs, np.zeros(1))
    means, variances, weights = (
        hmm.means_.reshape(-1, dim),
        hmm.covars_.reshape(-1, dim),
        hmm.weights_.ravel(),
    )
    gmm = Gmm(np.arange(size + 1) * mix, weights, means, variances, weights)
    model = AcousticModel(Tying.untied(["a", "b"], [2, 2]), gmm, stay)

    found, (best, path) = search(graph, model, frames, bounds, Beam()), hmm.decode(frames, np.diff(bounds))
    assert_array_equal(found.alignment.pdf, path)
    assert found.scores.sum() == pytest.approx(best, abs=1e-2)

    counts = count_all_paths(model, Batch(frames, bounds), graph, Beam(lattice_width=np.inf))
    stats, total = hmm._do_estep(frames, np.diff(bounds))
    assert counts.log_likelihood == pytest.approx(total, abs=1e-2)
    assert_allclose(counts.gaussians.counts, stats["post_mix_sum"].ravel(), atol=5e-3)
    assert_allclose(counts.visits, stats["post_sum"] - np.diag(stats["trans"]), atol=5e-3)
    assert_allclose(counts.gaussians.sums, stats["m_n"].reshape(-1, dim), atol=1e-2)
    moments = counts.gaussians
    scatter = moments.squares - 2 * means * moments.sums + moments.counts[:, None] * means**2
    assert_allclose(scatter, stats["c_n"].reshape(-1, dim), atol=3e-2)
