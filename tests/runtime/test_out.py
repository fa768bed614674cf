"""What each command does with its --out. Commands run in this process, which keeps them quick."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import asr
from asr.cli.main import app
from asr.config.layers import BUNDLED
from asr.corpus.read import read_corpus
from asr.corpus.utterance import AudioSource, Utterance
from asr.corpus.write import kaldi_tables
from asr.report import html
from asr.report.outputs import write_run
from asr.runtime.out_folder import OutFolder
from asr.runtime.reservation import reserved

COMMANDS = {
    "lm": ["lm", "text.txt", "--out", "lm.arpa.gz"],
    "transcribe": ["transcribe", "model.asr", "corpus", "--out", "hyp.txt"],
    "align": ["align", "model.asr", "corpus", "--out", "aligned"],
    "features": ["features", "model.asr", "corpus", "--out", "feats"],
    "adapt": ["adapt", "model.asr", "corpus", "--out", "me.asr"],
    "g2p": ["g2p", "model.asr", "text.txt", "--out", "lexicon.txt"],
    "run": ["run", "demo", "--out", "run"],
    "ablate": ["ablate", "demo", "--set", "ablate={grid: {decode.beam: [9, 10]}}", "--out", "ablation"],
    "classify": ["classify", "demo", "--out", "classes"],
}


def command(*arguments):
    app(list(arguments), standalone_mode=False)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch, demo_run):
    monkeypatch.chdir(tmp_path)
    asr.Model(demo_run.system).save("model.asr")
    Path("text.txt").write_text("one two\ntwo three\n")
    Path("corpus").mkdir()
    for name, text in kaldi_tables(read_corpus(BUNDLED / "data/demo/test")[:2]).items():
        Path("corpus", name).write_text(text)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_format_that_is_not_written_is_refused(name):
    before = snapshot()
    with pytest.raises(asr.AsrError, match=r"writes no \.docx file"):
        command(*COMMANDS[name][:-1], "out.docx")
    assert snapshot() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_two_commands_cannot_share_an_out(name):
    out = COMMANDS[name][-1]
    with reserved(out, is_file="." in out), ThreadPoolExecutor() as other:
        assert "another asr command is writing here" in str(
            other.submit(command, *COMMANDS[name]).exception()
        )
    assert not list(Path().rglob(".asr-lock*"))


@pytest.mark.parametrize("name", ["lm", "transcribe"])
def test_a_command_replaces_only_its_own_file(name):
    other = COMMANDS["transcribe" if name == "lm" else "lm"]
    Path("notes.txt").write_text("mine")
    command(*other[:-1], "theirs.txt")
    for _ in range(2):
        command(*COMMANDS[name])
    before = snapshot()
    for out, why in ("notes.txt", "did not write"), ("theirs.txt", "another of"), ("model.asr", "writes no"):
        with pytest.raises(asr.AsrError, match=why):
            command(*COMMANDS[name][:-1], out)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["lm", "transcribe", "align", "features"])
def test_a_command_that_fails_leaves_earlier_output_whole(name):
    command(*COMMANDS[name])
    Path("text.txt").write_bytes(b"one\n\xff\n")
    Path("corpus/wav.scp").write_text(Path("corpus/wav.scp").read_text().replace(".ogg", "-gone.ogg"))
    before = snapshot()
    with pytest.raises(asr.AsrError):
        command(*COMMANDS[name])
    assert snapshot() == before


def test_a_run_that_fails_on_its_last_file_changes_none(demo_run, small_config, monkeypatch):
    write_run(demo_run, Path("run"))
    before = snapshot()
    monkeypatch.setattr(html, "render_run", lambda result: sys.exit("interrupted"))
    with pytest.raises(SystemExit):
        asr.run(small_config, "run", ["decode.lm_weight=15"], jobs=1)
    assert snapshot() == before


def test_a_file_that_is_edited_while_a_command_runs_is_kept():
    OutFolder(Path("out"), "align").write_text("a.TextGrid", "old")
    with reserved("out"):
        OutFolder(Path("out"), "align").write_text("a.TextGrid", "new")
        Path("out/a.TextGrid").write_text("corrected")
    assert [Path("out", name).read_text() for name in ("a.TextGrid", "a-2.TextGrid")] == ["corrected", "new"]


@pytest.mark.parametrize("speakers", [("b", "a", "b"), ("a+", "a", "a"), (None, None, None)])
def test_kaldi_directories_meet_the_rules_of_validate_data_dir(speakers):
    source = AudioSource(Path("x.wav"))
    utterances = [
        Utterance(f"u{n}", source, ("yes",), name, "x", seconds=1) for n, name in enumerate(speakers)
    ]
    tables = {
        name: [line.split() for line in text.splitlines()] for name, text in kaldi_tables(utterances).items()
    }
    pairs = tables["utt2spk"]
    assert len(pairs) == 3
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    assert pairs == [[key, speaker] for speaker, *keys in tables["spk2utt"] for key in keys]
    assert (
        [row[0] for row in tables["text"]] == [row[0] for row in tables["segments"]] == [p[0] for p in pairs]
    )
    assert all(len(row) == 4 and float(row[2]) < float(row[3]) for row in tables["segments"])


def test_redirected_output_is_utf8_under_any_code_page(cli):
    Path("ref").write_text("a да\n", encoding="utf-8")
    Path("hyp").write_text("a нет\n", encoding="utf-8")
    done = cli("score", "ref", "hyp", "--show-errors", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0
    assert "нет" in done.stdout.lower()
