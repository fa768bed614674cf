"""Bytes that one training iteration moves on a loopback Dask cluster, and whether results equal local ones.

python benchmarks/cluster.py [CONFIG] [WORKERS]
"""

import os
import sys
import tempfile
from dataclasses import astuple

import numpy as np
from distributed import LocalCluster

import asr
from asr.experiment.evaluation import evaluate
from asr.runtime.cluster import Cluster
from asr.runtime.context import open_context
from asr.system.aligning import align, features_of
from asr.system.dataset import MOST_SUMS, Dataset
from asr.training.trainer import count_best_path

RECIPE = {
    "frontend": ["mfcc", "cmn", "deltas"],
    "train": ["monophone", "triphone"],
    "adapt": [],
    "decode": {"lm_weight": 16, "word_penalty": 0},
}


def main(source: str, address: str) -> None:
    config, inputs, _ = asr.check(source, RECIPE)
    local = asr.run(config, jobs=1, cache=False)
    with open_context(cache=False, scheduler=address) as context:
        pool = context.pool
        assert isinstance(pool, Cluster)
        remote = evaluate(config, inputs, context)
        gmm = remote.system.model.gmm
        same = all(remote.sets[name].hypotheses == found.hypotheses for name, found in local.sets.items())
        print(
            "same hypotheses:", same, "same means:", np.array_equal(gmm.means, local.system.model.gmm.means)
        )
        print("whole run:", pool.traffic)

        data = Dataset.of(inputs.train.utterances, context)
        system = remote.system
        columns = features_of(system, data), align(system, data)
        before = np.array(astuple(pool.traffic))
        data.sum(lambda batch, alignment: count_best_path(gmm, batch, alignment), *columns)
        _, model, tasks, statistics = np.array(astuple(pool.traffic)) - before
    shards, gaussians = min(len(data.shards), MOST_SUMS), len(gmm.weights)
    print(f"one iteration, {gaussians} Gaussians of {gmm.dim} dimensions, {shards} tasks:")
    print(f"  to each worker {model} B ({model / gaussians:.0f} a Gaussian)")
    print(
        f"  for each task {tasks // shards} B out,"
        f" {statistics // shards} B back ({statistics / shards / gaussians:.0f} a Gaussian)"
    )


if __name__ == "__main__":
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = int(sys.argv[2]) if sys.argv[2:] else 2
    with (
        tempfile.TemporaryDirectory() as os.environ["ASR_CACHE"],
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
    ):
        main(sys.argv[1] if sys.argv[1:] else "an4", cluster.scheduler_address)
