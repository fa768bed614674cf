from dataclasses import replace

import numpy as np

from asr.runtime.pool import Threads
from asr.system.dataset import MOST_SUMS, Dataset


class Counting:
    def __init__(self, jobs):
        self.pool, self.results = Threads(jobs), 0

    def map(self, function, items):
        for result in self.pool.map(function, items):
            self.results += 1
            yield result


def test_many_shards_come_back_as_few_sums_that_no_number_of_workers_changes(context):
    values = np.random.default_rng(0).normal(size=(1000, 50)) * np.geomspace(1, 1e12, 1000)[:, None]
    pools = [Counting(jobs) for jobs in (1, 3)]
    one, three = (Dataset((), replace(context, pool=pool)).sum(np.copy, values) for pool in pools)
    assert [pool.results for pool in pools] == [MOST_SUMS] * 2
    np.testing.assert_array_equal(one, three)
    np.testing.assert_allclose(one, values.sum(axis=0))
