import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import soundfile

import asr
from asr.runtime import cache, store
from asr.runtime.context import open_context

TRAINING = {"cmn", "deltas", "monophone", "decoding"}
GAIN = """
from pathlib import Path
from asr import FrameStage
import {helper}

class Gain(FrameStage):
    name = "gain"
    file: Path | None = None

    def apply(self, frames, info, params):
        return frames * {gain}
"""


def hypotheses(*overrides, **options):
    return asr.run("tiny.yaml", None, overrides, jobs=1, **options).sets["test"].hypotheses


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def quieten(path):
    """Keeps the file's size and time."""
    before, (samples, rate) = Path(path).stat(), soundfile.read(path)
    soundfile.write(path, samples / 2, rate)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_change_recomputes_just_what_depends_on_it(project, computed, monkeypatch):
    def redone(*overrides):
        hypotheses(*overrides)
        return set(computed())

    assert redone() == TRAINING | {"frames"}
    assert redone() == set()
    assert redone("decode.beam=5") == redone("lm.order=2") == {"decoding"}
    assert redone("train.monophone.iterations=2") == {"monophone", "decoding"}
    assert redone("frontend=[mfcc, cmn]") == {"monophone", "decoding"}
    assert redone("frontend.mfcc.num_ceps=12") == TRAINING | {"frames"}
    edit("test/text", "\n", " one\n")
    assert redone() == set()
    edit("train/text", "seven", "one")
    assert redone() == TRAINING
    Path("lexicon.txt").write_text(Path("lexicon.txt").read_text() + "seven S EH N\n")
    assert redone() == TRAINING
    edit("train/utt2spk", " train01", " train02")
    assert redone() == TRAINING | {"frames"}
    for part, expected in (("test", {"decoding"}), ("train", TRAINING)):
        quieten(f"{part}/{part}01-02.wav")
        hypotheses()
        assert Counter(computed()) == dict.fromkeys(expected | {"frames"}, 1)
    monkeypatch.chdir(project.rename(project.with_name("moved")))
    assert redone() == set()
    monkeypatch.setattr(store, "library_digest", lambda: "upgraded")
    assert redone() == TRAINING | {"frames"}


def test_a_changed_implementation_or_data_file_recomputes_its_stage(project, computed):
    def redone():
        hypotheses("plugins=[gain.py]", "frontend=[mfcc, cmn, {gain: {file: table.txt}}]")
        return set(computed())

    Path("gain.py").write_text(GAIN.format(helper="math", gain=1))
    Path("table.txt").write_text("1")
    redone()
    assert redone() == set()
    Path("gain.py").write_text(GAIN.format(helper="math", gain=2))
    assert redone() == {"gain", "monophone", "decoding"}
    Path("table.txt").write_text("2")
    assert redone() == {"gain", "monophone", "decoding"}


def test_two_plug_ins_with_one_stage_name_are_not_confused(project):
    for gain in (1, 2):
        Path(f"gain{gain}.py").write_text(GAIN.format(helper="math", gain=gain))
    section = {"variants": {"two": {"plugins": ["gain2.py"]}}}
    overrides = {"plugins": ["gain1.py"], "frontend": ["mfcc", "gain"], "ablate": section}
    for _ in ("computed", "cached"):
        runs = [v.run for v in asr.ablate("tiny.yaml", None, overrides, jobs=1).variants.values()]
        assert [run.system.frontend.steps[0].stage.apply(1, None, {}) for run in runs] == [1, 2]


def test_damaged_entries_are_made_again(project, computed, caplog):
    expected, _ = hypotheses(), computed()
    entries = sorted(cache.cache_folder().rglob("*.entry"))
    contents = [path.read_bytes() for path in entries]
    for number, (path, data) in enumerate(zip(entries, contents, strict=True)):
        middle = len(data) // 2
        flipped = (
            data[:middle] + bytes(255 - byte for byte in data[middle : middle + 99]) + data[middle + 99 :]
        )
        path.write_bytes([b"", data[:middle], flipped, contents[number - 1]][number % 4])
    assert hypotheses() == expected
    assert len(computed(other=True)) == caplog.text.count("is damaged") == len(entries)


@pytest.mark.parametrize("survivors", [1, 9])
def test_an_interrupted_run_resumes(project, computed, monkeypatch, survivors):
    expected, whole, write = hypotheses(cache=False), computed(other=True), store.write_archive
    allowed = iter(range(survivors))

    def interrupt(path, value, codec):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(path, value, codec)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(store, "write_archive", interrupt)
        hypotheses()
    assert hypotheses() == expected
    assert computed(other=True) == whole


def test_two_runs_share_a_cache_while_it_is_cleared(project, monkeypatch):
    expected, write = hypotheses(cache=False), store.write_archive
    assert cache.usage()["results"] == (0, 0)
    monkeypatch.setattr(store, "write_archive", lambda *entry: (write(*entry), cache.clear()))
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda _: hypotheses(), range(2))) == [expected] * 2


def test_clearing_removes_only_results_and_abandoned_scratch(project, cli):
    hypotheses()
    root = cache.cache_folder()
    mine = [root / "notes.txt", root / "results/ab/mine.entry", root / "scratch/run-1/lock"]
    for path in [*mine, root / "scratch/run-dead/gmm-asr.lock"]:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert f"in {cache.usage()['results'][0]} files" in cli("cache").stdout
    with open_context(1) as running:
        assert cli("cache", "clear").returncode == 0
        assert running.scratch.is_dir()
    assert cache.usage()["results"] == (0, 0)
    assert all(path.exists() for path in mine)
    assert not (root / "scratch/run-dead").exists()


def test_a_run_killed_while_it_writes_resumes(project, cli):
    Path("die.py").write_text(
        "import itertools, os, numpy\ncalls, write = itertools.count(), numpy.lib.format.write_array\n"
        "numpy.lib.format.write_array = lambda *a, **k: os._exit(9) if next(calls) == 9 else write(*a, **k)\n"
    )
    assert cli("run", "tiny.yaml", "--set", "plugins=[die.py]", "--jobs", 1).returncode == 9
    assert list(cache.cache_folder().rglob("*.part"))
    assert hypotheses() == hypotheses(cache=False)
    assert cache.usage()["scratch"] == (0, 0)


def test_variants_that_differ_in_their_adapters_share_the_first_pass(project, computed):
    hypotheses("adapt=[fmllr]")
    assert "first pass" in computed()
    for adapters in ("[mllr]", "[map, {fmllr: {scope: utterance}}]"):
        cached = hypotheses(f"adapt={adapters}")
        assert "first pass" not in computed()
    assert cached == asr.run("tiny.yaml", None, [f"adapt={adapters}"], cache=False).sets["test"].hypotheses
