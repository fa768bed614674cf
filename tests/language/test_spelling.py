import pytest

from asr.errors import AsrError
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.pipeline import TextPipeline
from asr.language.spelling import Speller
from asr.language.spelling_table import read_spelling_table
from asr.language.text_rules import TextRules

TABLE = """# a comment
V = a e i o u
n    n
ng   ŋ
ngw  ŋʷ
aa   aː
x    k s
'    ʔ
c    k
c -> s / _ [ei]
s -> z / V _ V
h -> ∅ / # _
e→-/ _ #
""".replace("-/", "- /")


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("Ngwanga", "ŋʷ a ŋ a"),
        ("cica", "s i k a"),
        ("sasás", "s a z á s"),
        ("haha", "a h a"),
        ("'axe", "ʔ a k s"),
        ("baá", "b aː\u0301"),
        ("ña-n", "ñ a n"),
    ],
)
def test_a_table_of_digraphs_and_rules(saved, word, phones):
    rules = TextRules(sounds=read_spelling_table(saved(TABLE)))
    assert Speller(rules).phones(word) == tuple(phones.split())


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\ufeffGrapheme\tIPA\r\nng\tŋ\r\n\r\nx\tk s", "t.tsv"),
        ("My table\nIPA;Notes;Letters\nŋ;rare;ng\nk s;;x", "t.csv"),
        ('Orth,Phon\nng,ŋ\n,\nx,"k s"\n', "t.csv"),
    ],
)
def test_tables_as_spreadsheets_save_them(saved, text, name):
    assert read_spelling_table(saved(text, name)) == (("ng", "ŋ", "", ""), ("x", "k s", "", ""))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a a\nb", ":2: 'b' has no phones"),
        ("c s / V _", "not a class"),
        ("c s / e", "one _"),
        ("a a\na b", "line 1"),
    ],
)
def test_a_bad_table_names_its_line(saved, text, problem):
    with pytest.raises(AsrError, match=problem):
        read_spelling_table(saved(text))


@pytest.mark.parametrize(
    ("word", "keep", "phones"),
    [
        ("27", "", ""),
        ("ma1", "", "m a"),
        ("7a", "7", "7 a"),
        ("ti:", ":", "t i:"),
        ("a=b", "", "a b"),
        ("aß", "", "a s s"),
    ],
)
def test_only_letters_are_phones(word, keep, phones):
    assert Speller(TextRules(keep=keep)).phones(word) == tuple(phones.split())


def test_an_older_model_spells_digits_as_it_was_trained_to():
    assert TextPipeline("letters", rules=None).phones_of(["a2+"], Lexicon(())) == ("a", "2", "+")


def test_a_grammars_numerals_and_compounds_are_pronounced_by_their_parts():
    lexicon = Lexicon((Pronunciation("twenty", ("T",)), Pronunciation("one", ("W", "N"))))
    text = TextPipeline().in_language("en")
    assert text.phones_of(["21", "Twenty-one,", "22"], lexicon) == ("T", "W", "N", "T", "W", "N", "<spn>")
