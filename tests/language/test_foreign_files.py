import pytest

from asr.errors import AsrError
from asr.language.lexicon_file import read_lexicon


def test_a_latin1_line_is_named(tmp_path):
    (path := tmp_path / "lex.txt").write_bytes("thé T EY\n".encode() * 5000 + b"CAF\xc9 K AE F EY\n")
    with pytest.raises(AsrError, match=r"lex\.txt:5001: this is not UTF-8"):
        read_lexicon(path)
