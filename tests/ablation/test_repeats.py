"""Seeds, and trainings side by side."""

import threading
from dataclasses import replace

import pytest

import asr
from asr.experiment.evaluation import training_data
from asr.runtime.pool import Threads
from asr.runtime.side_by_side import side_by_side
from asr.system.held_out import HeldOut


def means(run):
    return run.system.model.gmm.means.tobytes()


def test_each_repeat_is_the_run_of_its_seed_whatever_the_workers(project):
    together = asr.run("tiny.yaml", None, ["seed=4", "repeats=3"], jobs=3, cache=False)
    assert [run.config.seed for run in together.repeats] == [4, 5, 6]
    alone = [asr.run("tiny.yaml", None, {"seed": seed}, jobs=1) for seed in (4, 5, 6)]
    assert list(map(means, together.repeats)) == list(map(means, alone))
    assert len(set(map(means, alone))) == 3


def test_a_run_trains_once_and_an_ablation_three_times_on_shared_stages(project, computed):
    assert len(asr.run("tiny.yaml", None, ["repeats=null"], cache=False).repeats) == 1
    once = computed()
    result = asr.ablate("tiny.yaml", None, {"repeats": None, "ablate.grid": {"decode.beam": [6, 7]}}, jobs=1)
    assert [len(variant.run.repeats) for variant in result.variants.values()] == [3, 3]
    thrice = computed()
    assert (thrice.count("monophone"), thrice.count("frames")) == (3, once.count("frames"))


def test_the_seed_varies_subsets_and_noise_in_training_but_never_the_test_speech(project, context):
    noise = [{"noise": {"source": ["white"], "snr_db": [10]}}]
    overrides = {"corpus.train": {"path": "train", "augment": noise}}
    overrides["corpus.test"] = {"path": "test", "augment": noise}
    inputs = asr.check("tiny.yaml", overrides).inputs
    sets = [training_data(inputs, replace(context, seed=seed)) for seed in range(3)]
    assert len({data.audio_key for data in sets}) == 3
    assert len({HeldOut.of(data).ids for data in sets}) > 1
    run = asr.run("tiny.yaml", None, overrides | {"repeats": 2}, jobs=1)
    first, second = ([u.effects for u in one.sets["test"].utterances] for one in run.repeats)
    assert first == second
    assert all(first)


def test_lanes_overlap_and_each_keeps_its_order():
    both, done = threading.Barrier(2, timeout=20), []

    def work(item, pool):
        if item in ("a1", "b1"):
            both.wait()
        done.append(item)
        return item

    items = ["a1", "b1", "a2", "b2", "a3"]
    assert list(side_by_side(work, items, [item[0] for item in items], 4, Threads())) == items
    assert [item for item in done if item[0] == "a"] == ["a1", "a2", "a3"]


def test_a_failure_stops_the_other_lanes_at_their_next_pass():
    started = threading.Event()

    def work(item, pool):
        if item == "fails":
            started.wait(20)
            raise KeyError(item)
        while True:
            list(pool.map(lambda _: started.set(), [0]))

    with pytest.raises(KeyError):
        list(side_by_side(work, ["fails", "endless"], [0, 1], 2, Threads()))
