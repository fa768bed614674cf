import pytest

from asr.errors import AsrError
from asr.scoring.transcripts import read_folding, read_hypotheses, read_speakers, read_transcripts


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "text").write_bytes(text.encode())
        return tmp_path / "text"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "u1 a b\nu2\n",
        "\ufeffu1\ta  b \r\n\r\nu2",
        "a b (u1)\n(u2)\n",
        ";; a comment\na b(u1) \r\n (u2)",
        "<s> a b </s> (u1 -5120)\n<s> </s> (u2 0)\n",
    ],
)
def test_formats_read_alike(saved, text):
    path = saved(text)
    assert read_transcripts(path) == read_transcripts(path.parent) == {"u1": ("a", "b"), "u2": ()}


def test_brackets_in_kaldi_text_stay_words(saved):
    assert read_transcripts(saved("u1 so (laughs)\nu2 no\n")) == {"u1": ("so", "(laughs)"), "u2": ("no",)}
    assert read_transcripts(saved("u1 the(2)\n")) == {"u1": ("the(2)",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u1 a\n\nu1 b\n", "text:3: duplicate id 'u1'"),
        ("a (u1)\nb (u1)\n", "text:2: duplicate trn id 'u1'"),
        ("a (u1)\nb\nc (u3)\n", "text:2: most lines end in"),
        ("{ a / b (u1)\n", "text:1: a { is not closed"),
    ],
)
def test_bad_transcripts_name_their_line(saved, text, message):
    with pytest.raises(AsrError, match=message):
        read_transcripts(saved(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("U1 a", "letter case"),
        ("wav/u1.wav a", "extension"),
        ("a b", "'a' here, 'u1' there"),
    ],
)
def test_no_common_id_names_the_cause(saved, text, cause):
    with pytest.raises(AsrError, match=cause):
        read_hypotheses(saved(text), ["u1"])


def test_speakers_must_cover_the_reference(saved):
    assert read_speakers(saved("u1 s\n"), ["u1"]) == {"u1": "s"}
    with pytest.raises(AsrError, match="such as 'u2'"):
        read_speakers(saved("u1 s\n"), ["u1", "u2"])


def test_folding_files(saved):
    assert read_folding(saved("ao\taa\n\nq\nh# sil")) == {"ao": "aa", "q": None, "h#": "sil"}
    with pytest.raises(AsrError, match="text:1: this line has 3"):
        read_folding(saved("ao ao aa\n"))
    with pytest.raises(AsrError, match="is empty"):
        read_folding(saved(""))
