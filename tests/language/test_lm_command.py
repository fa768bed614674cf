import pytest
import typer
from typer.testing import CliRunner

from asr.cli.lm import lm
from asr.errors import AsrError
from asr.language.read import read_language_model

KALDI = "utt1 a b\nutt2 b\nutt3\n"


def words_of(text, out, *options):
    app = typer.Typer()
    app.command()(lm)
    result = CliRunner().invoke(app, [str(text), "--out", str(out), *options], catch_exceptions=False)
    assert result.exit_code == 0
    return read_language_model(out).words


def test_options(saved, tmp_path):
    extra = saved("c(2) S IY\n<sil> SIL", "lexicon.txt")
    options = ["--order", "2", "--smoothing", "witten_bell", "--max-words", "1", "--vocabulary", str(extra)]
    assert words_of(saved("a b\n\nb\n"), tmp_path / "lm.gz", *options) == ("b", "c")


def test_ids_never_become_words_unasked(saved, tmp_path):
    out = tmp_path / "lm.arpa"
    with pytest.raises(AsrError, match="--ids"):
        words_of(saved(KALDI, "text"), out)
    assert "utt1" in words_of(tmp_path / "text", out, "--no-ids")
    assert words_of(tmp_path / "text", out, "--ids") == words_of(tmp_path, out) == ("a", "b")
    saved("", "wav.scp")
    assert words_of(tmp_path / "text", out) == ("a", "b")
    assert words_of(saved("<s> a b </s> (u1)\nb (u2)"), out) == ("a", "b")


def test_the_input_is_never_overwritten(saved, tmp_path):
    text = saved(KALDI, "text")
    (tmp_path / "link").symlink_to(text)
    for source, out in [(text, text), (tmp_path, text), (text, tmp_path / "link")]:
        with pytest.raises(AsrError, match="overwrite"):
            words_of(source, out, "--ids")
    assert text.read_text() == KALDI
