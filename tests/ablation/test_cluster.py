"""A real scheduler and worker processes, on loopback."""

import socket
from pathlib import Path

import pytest

import asr
from asr.runtime import cluster

distributed = pytest.importorskip("distributed")

FATAL = """
import os
from pathlib import Path
from asr import FrameStage

class Fatal(FrameStage):
    name = "fatal"

    def apply(self, frames, info, params):
        try:
            Path(__file__).with_name("armed").unlink()
        except FileNotFoundError:
            return frames
        os._exit(1)
"""


@pytest.fixture(scope="module")
def scheduler():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as local:
        yield local.scheduler_address


def outcome(run):
    return run.sets["test"].hypotheses, run.system.model.gmm.means.tobytes(), run.system.decode


def test_results_equal_local_ones_though_a_worker_is_killed(project, scheduler):
    Path("fatal.py").write_text(FATAL)
    overrides = ["plugins=[fatal.py]", "frontend=[mfcc, cmn, fatal]", "decode.lm_weight=null"]
    overrides.append("train=[{monophone: {iterations: 2}}, {triphone: {iterations: 2}}]")
    local = asr.run("tiny.yaml", None, overrides, jobs=1, cache=False)
    Path("armed").touch()
    remote = asr.run("tiny.yaml", None, overrides, scheduler=scheduler, cache=False)
    assert not Path("armed").exists()
    assert outcome(remote) == outcome(local)


def test_variants_run_whole_on_workers(project, scheduler, computed):
    overrides = {"repeats": 2, "drop_misfits": False, "ablate.grid": {"train.monophone.iterations": [2, 3]}}
    remote = asr.ablate("tiny.yaml", None, overrides, scheduler=scheduler)
    assert computed().count("monophone") == 2
    local = asr.ablate("tiny.yaml", None, overrides, jobs=1, cache=False)
    for name, variant in local.variants.items():
        expected = list(map(outcome, variant.run.repeats))
        assert list(map(outcome, remote.variants[name].run.repeats)) == expected
        assert expected[0] != expected[1]


def test_workers_that_cannot_take_part_say_why(scheduler, tmp_path, monkeypatch):
    with cluster.connect(scheduler, tmp_path / "unseen") as pool:
        with pytest.raises(asr.AsrError, match="shared disk"):
            list(pool.map(abs, [1]))
        monkeypatch.setattr(cluster, "_installation", lambda: "another")
        with pytest.raises(asr.AsrError, match="other versions"):
            list(pool.map(abs, [1]))


def test_a_missing_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(asr.AsrError, match="no Dask scheduler"), cluster.connect(address, tmp_path):
            pass


def test_a_pretrained_encoder_gives_local_results(project, scheduler):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    transformers.HubertModel(transformers.HubertConfig(conv_dim=[4] * 7, **sizes)).save_pretrained("encoder")
    overrides = ["frontend=[mfcc, {pretrained: {model: encoder}}, cmn]"]
    overrides.append("train=[{monophone: {iterations: 2}}, {lda: {dim: 9, context: 1, iterations: 1}}]")
    local = asr.run("tiny.yaml", None, overrides, jobs=1, cache=False)
    assert outcome(asr.run("tiny.yaml", None, overrides, scheduler=scheduler, cache=False)) == outcome(local)
