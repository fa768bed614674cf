import pytest

from asr.errors import AsrError
from asr.language.coverage import missing_words
from asr.language.lexicon import GARBAGE, SILENCE, graphemes
from asr.language.lexicon_file import read_lexicon
from asr.language.pipeline import TextPipeline


def spoken(lexicon, word):
    return [" ".join(entry.phones) for entry in lexicon.lookup(word)]


def test_cmu_layout(saved):
    path = saved(
        "\ufeff;;; header\r\n# note\r\nTHE  DH AH0\r\nTHE(2)\tDH AH1 # stressed\r\n\r\nthe(3) DH IY0\r\n"
        "#SIGN S AY1 N\r\nIT’S IH1 T S\r\n!SIL SIL\r\n<sil> sil\r\n<unk> SPN\r\n[noise] nsn"
    )
    lexicon = read_lexicon(path)
    assert spoken(lexicon, "The") == ["DH AH", "DH IY"]
    assert spoken(lexicon, "#sign") == ["S AY N"]
    assert spoken(lexicon, "it's") == ["IH T S"]
    assert spoken(lexicon, "!SIL") == spoken(lexicon, "<sil>") == [SILENCE]
    assert spoken(lexicon, "<UNK>") == spoken(lexicon, "[noise]") == [GARBAGE]
    assert spoken(read_lexicon(path, stress="keep"), "the") == ["DH AH0", "DH AH1", "DH IY0"]


@pytest.mark.parametrize(
    ("text", "word", "phones"),
    [
        ("eux 2\noeuf 9 f\nyn 1 n", "yn", "1 n"),
        ("ao ao1\ner er2\nma m a1", "ao", "ao1"),
        ("cafe\u0301 k a f e\u0301\nta tʰ a T", "TA", "tʰ a T"),
        ("cafe\u0301 k a f e\u0301", "CAFÉ", "k a f é"),
        ("실 sil\n교실 gyo sil", "실", "sil"),
        ("eux 1 2\noeuf 0.5 9 f", "eux", "2"),
        ("a 1 AH\nb 1 B IY", "b", "B IY"),
        ("a\t0.99\t0.2\t1.0\t1.1\tə\nb\t1\t0.1\t1.0\t1\tb i", "b", "b i"),
        ("new\tn u\nnew york\tn u j o k\nyork\tj o k", "new", "n u"),
    ],
)
def test_phones_survive(saved, text, word, phones):
    assert spoken(read_lexicon(saved(text)), word) == [phones]


def test_merged_duplicates_keep_the_higher_probability(saved):
    lexicon = read_lexicon(saved("a 0.25 AH0\na 0,5 AH1\na 1e-3 EY1"))
    assert [entry.probability for entry in lexicon.lookup("a")] == [0.5, 0.001]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\t0.9\t0.2\t1.0\t1.3\tA\nb\tB I\nc\t0.5\tS\nd\t1\tD", ["0.9 A", "1.0 B I", "0.5 S", "1.0 D"]),
        ("a 0.5 2 t\nb 9 f\nc 1 t\nd t 1", ["0.5 2 t", "1.0 9 f", "1.0 1 t", "1.0 t 1"]),
    ],
)
def test_only_some_lines_have_probabilities(saved, text, expected):
    lexicon = read_lexicon(saved(text))
    assert [f"{e.probability} {' '.join(e.phones)}" for w in "abcd" for e in lexicon.lookup(w)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a AH\nb", ":2: 'b' has no phones"),
        ("a 1.5 AH", ":1: the probability"),
        (";;; nothing", "no words"),
        ("be,B IY\nsee,S IY", "commas"),
    ],
)
def test_bad_lexicons(saved, text, message):
    with pytest.raises(AsrError, match=message):
        read_lexicon(saved(text))


@pytest.mark.parametrize(
    ("word", "units"),
    [
        ("Cafe\u0301,", "c a f é"),
        ("ọ̀rọ̀", "ọ̀ r ọ̀"),
        ("well-off", "w e l l o f f"),
        ("don’t", "d o n t"),
        ("‘so’", "s o"),
        ("haʼe", "h a ' e"),
        ("'ae", "' a e"),
        ("हिन्दी", "ह ि न् द ी"),
        ("น้ำ", "น \u0e49 ำ"),
        ("한", "\u1112 \u1161 \u11ab"),
        ("ΩΣ", "ω σ"),
        ("می\u200cرو", "م ی ر و"),
        ("[noise]", GARBAGE),
        ("<UNK>", GARBAGE),
        ("<sil>", SILENCE),
        ("…'", ""),
    ],
)
def test_graphemes(word, units):
    assert graphemes(word) == tuple(units.split())


def test_missing_words(saved):
    text = [["A", "Zed"], ["zed", "a", "?"]]
    assert missing_words(read_lexicon(saved("a AH")), text) == {"Zed": 2, "?": 1}


def test_a_word_outside_the_lexicon_is_spelt_only_if_the_pipeline_says_so(saved):
    lexicon, words = read_lexicon(saved("a AH")), ["A", "Zed", "zed", "?"]
    assert TextPipeline().lexicon_for(words, lexicon).phones == ("AH",)
    spelt = TextPipeline(spelling="letters").lexicon_for(words, lexicon)
    assert [entry.phones for entry in spelt.pronunciations] == [("AH",), ("z", "e", "d")]
