import pytest
import typer
from typer.testing import CliRunner

from asr.cli.lm import lm
from asr.errors import AsrError
from asr.language.arpa import read_arpa
from asr.language.read import read_language_model

KALDI = "utt1 a b\nutt2 b\nutt3\n"


def printed(*arguments):
    app = typer.Typer()
    app.command()(lm)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def words_of(text, out, *options):
    printed(text, "--out", out, *options)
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


def test_perplexity_of_a_text_s_model_and_of_its_file(saved, tmp_path):
    text, test, out = saved("a b\n"), saved("A, zebra!\n", "test.txt"), tmp_path / "lm.arpa"
    expected = "perplexity 3.00 on 2 words, 1 of them unknown"
    assert expected in printed(text, "--order", 1, "--out", out, "--perplexity", test)
    assert expected in printed(out, "--perplexity", test)
    with pytest.raises(AsrError, match="--out FILE"):
        printed(text)
    with pytest.raises(AsrError, match=r"marks.txt.*no words"):
        printed(out, "--perplexity", saved("...", "marks.txt"))


def test_interpolating_and_pruning(saved, tmp_path):
    near, far = saved("a b c\nb a\n" * 30, "near.txt"), saved("x y z\nz a\n" * 30, "far.txt")
    out, small = tmp_path / "lm.arpa", tmp_path / "small.arpa"
    assert "near.txt: weight 0.9" in printed(near, far, "--out", out)
    assert "far.txt: weight 0.9" in printed(near, far, "--out", out, "--held-out", far)
    assert words_of(out, small, "--prune", "3") == ("a", "b", "c", "x", "y", "z")
    assert 0 < sum(len(level.keys) for level in read_arpa(small).levels[1:]) <= 3
    with pytest.raises(AsrError, match="--held-out"):
        printed(out, near, "--out", small)
