import errno
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import asr
from asr.cli.main import main
from asr.config.layers import BUNDLED
from asr.corpus.audio import load_audio
from asr.corpus.utterance import AudioSource, Utterance
from asr.report.outputs import write_run
from asr.report.terminal import print_run
from asr.system.notes import Table


@pytest.mark.parametrize("name", ["config.yaml", "hyp/test.txt", "report.html", "hyp"])
def test_a_users_file_is_refused_before_any_work(project, computed, name):
    Path(name).parent.mkdir(exist_ok=True)
    shutil.copy("tiny.yaml", name)
    with pytest.raises(asr.AsrError, match="choose another --out"):
        asr.run("tiny.yaml", ".")
    assert Path(name).read_text() == Path("tiny.yaml").read_text()
    assert not computed()


def test_a_rerun_replaces_its_own_files_alone(project):
    asr.run("tiny.yaml", "out", ["corpus.test={old: test, edited: test}"], jobs=1)
    Path("out/hyp/edited.txt").write_text("mine")
    Path("out/notes.txt").write_text("mine")
    asr.run("tiny.yaml", "out", jobs=1)
    assert sorted(path.name for path in Path("out/hyp").iterdir()) == ["edited.txt", "test.txt"]
    assert Path("out/notes.txt").read_text() == "mine"
    asr.run("out/config.yaml", "out", jobs=1)
    Path("out/config.yaml").write_text(Path("out/config.yaml").read_text() + "# mine\n")
    with pytest.raises(asr.AsrError, match="has been edited"):
        asr.run("out/config.yaml", "out")


def test_tables_and_skipped_files_are_printed_and_written(project, capsys):
    Path("test/test01-01.wav").write_bytes(b"")
    columns = {"word": np.array(["=a", "b"]), "count": np.array([2, 1])}
    result = asr.run("tiny.yaml", None, ["lm.phones=true"], jobs=1)
    result = replace(result, notes=(Table("Words", columns, file="words.csv", terminal_rows=1),))
    Path("words.csv").write_text("mine")
    write_run(result, Path())
    assert Path("words.csv").read_text() == "mine"
    assert Path("words-2.csv").read_text() == "word,count\n'=a,2\nb,1\n"
    print_run(result, Path())
    printed = capsys.readouterr().out
    assert f"test: PER {result.sets['test'].score.wer:.2f}%" in printed
    assert "test01-01: " in printed
    assert "word  count\n=a        2\n\n" in printed


def test_a_full_disk_is_named_and_loses_nothing(project, monkeypatch, capsys):
    asr.run("tiny.yaml", "out", jobs=1)
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sys, "argv", ["asr", "run", "tiny.yaml", "--out", "out", "--jobs", "1"])
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(SystemExit, match="2"):
        main()
    assert "No space left on device; free some space" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before


def test_a_cache_that_cannot_be_written_is_named(project, monkeypatch):
    monkeypatch.setenv("ASR_CACHE", "tiny.yaml/cache")
    with pytest.raises(asr.AsrError, match="set ASR_CACHE"):
        asr.run("tiny.yaml")


def test_a_segment_at_the_end_of_a_vorbis_file_has_the_right_samples():
    path = BUNDLED / "data/demo/audio/test09.ogg"
    samples, rate = soundfile.read(path, dtype="float32")
    source = AudioSource(path, start=len(samples) / rate - 0.5)
    assert np.array_equal(load_audio(Utterance("end", source), rate), samples[-rate // 2 :])
