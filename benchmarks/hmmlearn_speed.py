"""Baum-Welch and Viterbi on one core, against hmmlearn: `python benchmarks/hmmlearn_speed.py`.

Both get the same model, a ring of left-to-right states, and the same frames, drawn from it. Each time is
the least CPU time of several. The results are compared before the times are.
"""

import copy
from typing import Any

import numpy as np
from hmmlearn.hmm import GMMHMM
from measure import cpu_time
from threadpoolctl import threadpool_limits

from asr.acoustic.estimate import reestimate
from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.search.beam import Beam, search
from asr.search.graph import Graph
from asr.system.frames import Batch
from asr.training.trainer import SOFT, count_all_paths

STATES, MIXTURES, DIM, UTTERANCES, STAY = 16, 4, 39, 100, 0.94


def shared_model(rng: np.random.Generator) -> tuple[GMMHMM, AcousticModel, Graph]:
    """A path may end in any state for free, as in hmmlearn, so final weights refund the cost of leaving."""
    hmm, stay = GMMHMM(STATES, MIXTURES, n_iter=1, init_params=""), np.full(STATES, STAY)
    hmm.startprob_ = np.eye(STATES)[0]
    hmm.transmat_ = STAY * np.eye(STATES) + (1 - STAY) * np.roll(np.eye(STATES), 1, axis=1)
    hmm.weights_ = rng.dirichlet(np.full(MIXTURES, 10.0), STATES)
    hmm.means_ = rng.normal(0, 0.4, (STATES, MIXTURES, DIM))
    hmm.covars_ = rng.uniform(0.7, 1.4, hmm.means_.shape)
    weights, means, variances = (
        hmm.weights_.ravel(),
        hmm.means_.reshape(-1, DIM),
        hmm.covars_.reshape(-1, DIM),
    )
    gmm = Gmm(np.arange(STATES + 1) * MIXTURES, weights, means, variances, weights)
    states = np.arange(STATES + 1)
    arcs, final = (states, states % STATES + 1, np.zeros(STATES + 1)), np.append(-np.inf, -np.log1p(-stay))
    graph = Graph.of_arcs(states - 1, np.full(STATES + 1, -1), final, arcs, np.zeros(1))
    return hmm, AcousticModel(Tying.untied(["a", "b"], [STATES // 2] * 2), gmm, stay), graph


def main() -> None:
    hmm, model, graph = shared_model(np.random.default_rng(0))
    batch = Batch.of([hmm.sample(250, random_state=seed)[0] for seed in range(UTTERANCES)])
    frames, lengths = batch.frames.astype(np.float64), np.diff(batch.bounds)

    def their_iteration() -> Any:
        """`fit` without the k-means that it runs first even when it is given every parameter."""
        trained = copy.deepcopy(hmm)
        trained._do_mstep(trained._do_estep(frames, lengths)[0])
        return trained.means_.reshape(-1, DIM)

    def our_iteration(beam: Beam) -> Any:
        return reestimate(model.gmm, count_all_paths(model, batch, graph, beam).gaussians).means

    hmm._init(frames[:2000])
    hmm._check()
    means, iteration = cpu_time(their_iteration, 3)
    path, viterbi = cpu_time(lambda: hmm.decode(frames, lengths)[1], 3)
    jobs = {
        "Baum-Welch iteration": (lambda: our_iteration(SOFT), means, iteration),
        "Baum-Welch iteration, unpruned": (
            lambda: our_iteration(Beam(lattice_width=np.inf)),
            means,
            iteration,
        ),
        "Viterbi, unpruned": (
            lambda: search(graph, model, batch.frames, batch.bounds, Beam()).alignment.pdf,
            path,
            viterbi,
        ),
    }
    print(f"{len(frames)} frames\n| job | hmmlearn, ms | gmm-asr, ms | ratio |\n|---|---|---|---|")
    for name, (job, expected, theirs) in jobs.items():
        result, ours = cpu_time(job, 10)
        np.testing.assert_allclose(result, expected, atol=1e-3)
        print(f"| {name} | {1000 * theirs:.0f} | {1000 * ours:.1f} | {theirs / ours:.0f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
