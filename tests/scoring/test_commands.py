import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from asr.cli.compare import compare
from asr.cli.score import score
from asr.corpus.read import read_corpus
from asr.errors import AsrError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/text").write_text("".join(f"u{k} a [/red] c d\n" for k in range(16)))
    Path("data/utt2spk").write_text("".join(f"u{k} [b]s{k // 2}\n" for k in range(16)))
    Path("hyp").write_text("".join(f"A x c d (u{k})\n" for k in range(1, 17)))
    app = typer.Typer()
    app.command()(score)
    app.command()(compare)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_json_goes_to_stdout_and_warnings_to_stderr(run):
    result = run("score data hyp --json --verbatim")
    values = json.loads(result.stdout)
    keys = ["wer", "errors", "words", "substitutions", "deletions", "insertions", "missing", "extra"]
    assert [values[key] for key in keys] == [100 * 19 / 64, 19, 64, 15, 4, 0, ["u0"], ["u16"]]
    assert values["speakers"]["[b]s0"]["errors"] == 5
    assert "deletions: u0" in result.stderr
    assert "not scored: u16" in result.stderr


def test_aligned_view_keeps_users_text(run):
    output = run("score data/text hyp --show-errors --verbatim").stdout
    assert "u1\n  REF  a [/red] c d\n  HYP  A x      c d\n         S\n" in output
    assert "15  [/red] -> x" in output
    assert "[b]s7" in output
    assert "WER 29.69%" in output


@pytest.mark.parametrize(
    ("options", "errors"),
    [("--case-sensitive", 34), ("--fold map", 4), ("--fold timit39", 19), ("--weights sclite", 19)],
)
def test_options(run, options, errors):
    Path("map").write_text("x [/red]\n")
    assert json.loads(run(f"score data hyp --json --verbatim {options}").stdout)["errors"] == errors


def test_compare(run):
    values = json.loads(run("compare data hyp data/text --json --verbatim").stdout)
    assert (values["difference"], values["p_value"], values["unit"]) == (-100 * 19 / 64, 2 / 2**8, "speaker")
    assert values["a"]["low"] < values["a"]["wer"] < values["a"]["high"]
    assert "B is better" in run("compare data hyp data/text").stdout
    unlabelled = run("compare hyp hyp hyp")
    assert "two outputs, not two methods" in unlabelled.stdout
    assert "could be chance" in unlabelled.stdout
    assert "--utt2spk" in unlabelled.stderr


def test_compare_takes_several_trainings_a_side(run, tmp_path):
    (tmp_path / "again").write_bytes((tmp_path / "hyp").read_bytes())
    command = "compare data hyp again vs data/text hyp --verbatim"
    values = json.loads(run(f"{command} --json").stdout)
    assert (values["compares"], values["trainings"], values["a"]["spread"]) == ("methods", [2, 2], 0)
    assert values["difference"] == -100 * 19 / 128
    assert values["p_value"] > 0.4
    assert "smallest difference" in run(f"{command} --paired").stdout
    for files, problem in (("hyp again hyp", "vs B1"), ("hyp ./hyp vs again hyp", "twice on one side")):
        with pytest.raises(AsrError, match=problem):
            run(f"compare data {files}")


@pytest.mark.parametrize("command", ["score data hyp", "compare data hyp hyp"])
def test_what_was_ignored_is_said(run, command):
    assert "note: data: removed 16 notes: [/red] (16)" in run(command).stderr


def test_scoring_imports_nothing_heavy():
    code = "import sys, asr.cli.compare, asr.scoring.files, asr.scoring.views; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numba", "librosa", "scipy"}.isdisjoint(modules)


def test_references_may_be_a_folder_of_recordings(cli, tmp_path):
    for speaker, words in (("a", "one two"), ("b", "three")):
        (folder := tmp_path / "speech" / speaker).mkdir(parents=True)
        (folder / f"{speaker}1.wav").touch()
        (folder / f"{speaker}1.txt").write_text(words)
    first, second = (u.id for u in read_corpus(tmp_path / "speech"))
    (hyp := tmp_path / "hyp.txt").write_text(f"{first} one\n{second} three\n")
    assert json.loads(cli("score", tmp_path / "speech", hyp, "--json").stdout)["errors"] == 1
    compared = cli("compare", tmp_path / "speech", hyp, hyp)
    assert (compared.returncode, compared.stderr) == (0, "")
