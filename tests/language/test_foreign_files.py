import pytest

from asr.errors import AsrError
from asr.language.lexicon_file import read_lexicon
from asr.language.read import read_language_model
from asr.search.size import refuse_too_large


def test_a_latin1_line_is_named(tmp_path):
    (path := tmp_path / "lex.txt").write_bytes("thé T EY\n".encode() * 5000 + b"CAF\xc9 K AE F EY\n")
    with pytest.raises(AsrError, match=r"lex\.txt:5001: this is not UTF-8"):
        read_lexicon(path)


ARPA = "\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n-99 <s> -0.3\n-0.3 </s>\n-0.3\t10\u00a0000\t-0.1\n\n"
ARPA += "\\2-grams:\n-0.1 <s> 10\u00a0000\n\n\\end\\\n"


def test_a_no_break_space_is_part_of_an_arpa_word(tmp_path):
    (path := tmp_path / "lm.arpa").write_text(ARPA, encoding="utf-8")
    assert read_language_model(path).words == ("10\u00a0000",)


def test_irstlms_own_format_is_refused(tmp_path):
    (path := tmp_path / "lm.arpa").write_text("iARPA\n\n" + ARPA, encoding="utf-8")
    with pytest.raises(AsrError, match=r"lm\.arpa:1: .*compile-lm"):
        read_language_model(path)


def test_a_short_grammar_with_a_vast_graph_is_refused_before_it_is_compiled(tmp_path):
    words = " | ".join(letter * 90 for letter in "abcdefghijklmnopqrstuvwxyz")
    rules = "".join(f"<r{n + 1}> = <r{n}> <r{n}>;\n" for n in range(10))
    (path := tmp_path / "g.jsgf").write_text(f"#JSGF V1.0;\n<r0> = {words};\n{rules}public <all> = <r10>;")
    with pytest.raises(AsrError, match="expands to 2,393,820 phones, over the limit"):
        refuse_too_large(read_language_model(path))
