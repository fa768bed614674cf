import pickle

import pytest

from asr.corpus.reading import words_of
from asr.errors import AsrError
from asr.language.normaliser import Normaliser
from asr.language.text_rules import TextRules


def words(text, lexicon="", **rules):
    return " ".join(Normaliser(TextRules(**rules), lexicon.split()).words(text))


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("“Nine,” he said… (¿Sí?) – «да»!", "nine he said да"),
        ("ENTER: FIVE, SIX.", "ENTER FIVE SIX"),
        ("yes,no—may\u00adbe \u200band/or\ufeff", "yes no maybe and or"),
        ("'Don’t' ha'e l' ekyembe кто-то", "don't ha'e l ekyembe кто-то"),
        ("ʻokina tʼa tʰa", "ʻokina tʼa tʰa"),
        ("вол+ос +это ˈabə", "волос это abə"),
        ("a [door slams loudly], b (beep) <noise> {cough} ++um++ <unk> <sil> c", "a b c"),
        ("it was (as we all knew then) late", "it was as we all knew then late"),
        ("INTERVIEWER: Go on.\nGUEST 2: Yes\n[00:12] Anna Lee: Well", "go on yes well"),
        ("SPEAKER 1: GO", "GO"),
        ("Он сказал: Да. Note: it", "он сказал да note it"),
        ("Спрашивают: - Зачем", "спрашивают зачем"),
        ("anna: go\n\n张三：你好\nand so", "go 你好 and so"),
        ("İyi Işık", "iyi ışık"),
        ("İYİ", "iyi"),
        ("我们今天去学校，好。", "我 们 今 天 去 学 校 好"),
        ("a ((coughs)) *laughs* ((maybe)) *very* [b [c] d] e", "a maybe very e"),
        ("Ինչպե՞ս ես։ ሰላም፡ዓለም። ジョン・スミス", "ինչպես ես ሰላም ዓለም ジョン スミス"),
        ('"צה"ל"', 'צה"ל'),
        ("at 27, 3.5% & $4.", "at 27 3.5% & $4"),
    ],
)
def test_with_no_settings_and_no_lexicon(typed, spoken):
    assert words(typed) == spoken
    assert words(spoken) == spoken


@pytest.mark.parametrize(
    ("typed", "lexicon", "spoken"),
    [
        ("Twenty-seven, x-ray", "twenty seven x-ray x ray", "twenty seven x-ray"),
        ("l’vin qu'il twenty-odd", "l' vin qu il twenty", "l' vin qu il twenty odd"),
        ("john'x", "john", "john'x"),
        ("“fifti:,” 'em 'so'", "fifti: fifti 'em so", "fifti: 'em so"),
        ("{bn $y} >ab, (ktb) r\\{t", "{bn $y} >ab ktb r\\{t", "{bn $y} >ab ktb r\\{t"),
        ("Straße GROSS", "strasse groß", "strasse groß"),
        ("IŞIK İyi", "ışık iyi", "ışık iyi"),
        ("研究生命，起源x。", "研究 研究生 生命 起源", "研究 生命 起源 x"),
        ("Mr. U.S. 7", "mr. u s 7", "mr. u s 7"),
        ("Come in. a. b.", "come in in. a a. b", "come in a. b"),
        ("Irmak sik ışık", "ırmak sık IŞIK", "ırmak sik IŞIK"),
        ("Zed: go (five) (foo)", "go five", "go five"),
        ("Go: five london", "GO FIVE London", "go five London"),
        ("во́лос", "волос", "волос"),
    ],
)
def test_the_lexicon_decides_what_a_word_is(typed, lexicon, spoken):
    assert words(typed, lexicon) == spoken


@pytest.mark.parametrize(
    ("typed", "language", "spoken"),
    [
        ("27, 1,200 007", "en", "twenty seven one thousand two hundred zero zero seven"),
        (
            "1984 21st 3.5% $1 B12",
            "en-GB",
            "nineteen eighty four twenty first three point five percent one dollar b twelve",
        ),
        ("80 2,5", "fr", "quatre vingts deux virgule cinq"),
        (
            "1 000, 1,000 2\u202f250\u00a0000",
            "en",
            "one thousand one thousand two million two hundred and fifty thousand",
        ),
        ("100 200", "en", "one hundred two hundred"),
        ("1,00,000 1,000th", "en", "one hundred thousand one thousandth"),
        (
            "3.0 2.10 -5 2+2=4",
            "en",
            "three point zero two point one zero minus five two plus two equals four",
        ),
        ("1990s '80s 10:05 9:00", "en", "nineteen nineties eighties ten oh five nine o'clock"),
        ("$5.50 £1.00", "en", "five dollars fifty one pound"),
        ("10 500 en 2019 200", "fr", "dix mille cinq cents en deux mille dix neuf deux cents"),
        ("«1 000 000»", "ru", "один миллион"),
        ("1'000", "de", "eintausend"),
        ("1,000 2,000,000 1.º", "es", "mil dos millones primero"),
        ("1.000", "de", "eintausend"),
        ("٣", "en", "three"),
        ("27", "fry", "27"),
        ("IŞIK", "tr", "ışık"),
        ("во́лос", "ru", "волос"),
    ],
)
def test_a_language_brings_its_numerals_and_letters(typed, language, spoken):
    assert words(typed, language=language) == spoken


def test_a_users_rules():
    assert words("'a fifti:, 7a {t}", keep="':7{}", language="en") == "'a fifti: 7a {t}"
    assert words("ka=ta", drop="=") == "kata"
    assert words("Mr. X & co, mrx", replace={"mr.": "mister", "&": "and"}) == "mister x and co mrx"
    assert words("всё", replace_characters={"ё": "е"}) == "все"
    assert words("a %sic% (b)", notes=("%.*?%",)) == "a b"
    assert words("anna> a b> c\nBOB: d", speaker_labels=(r"\w+>",)) == "a b c bob d"
    assert words("Hb hb", case="keep") == "Hb hb"
    with pytest.raises(AsrError, match="language code"):
        TextRules(language="French")


def test_tokens_keep_the_typed_spelling():
    tokens = Normaliser(TextRules("en"), ["twenty", "seven", "一", "五"]).tokens(
        "A: “Twenty-seven,” 27 一五。 <unk>"
    )
    assert [tuple(token) for token in tokens] == [
        ("“Twenty-seven,”", "twenty"),
        ("", "seven"),
        ("27", "twenty"),
        ("", "seven"),
        ("一", "一"),
        ("五。", "五"),
        ("<unk>", "<unk>"),
    ]


def test_a_readers_words_remember_their_lines():
    read = pickle.loads(pickle.dumps(words_of("ANNA: Go\r\n\r\nBOB: No")))
    assert read == ("ANNA:", "Go", "BOB:", "No")
    assert words(read) == "go no"


def test_changes_are_counted_over_all_the_text():
    normaliser = Normaliser(TextRules("en"))
    for _ in range(3):
        normaliser.words("BOB: One, 2, three. [cough]")
    changes = normaliser.changes
    assert changes.totals() == {"speaker labels": 3, "notes": 3, "punctuation": 9, "numerals": 3}
    assert "removed 9 punctuation marks: , (6)  . (3)" in changes.lines()
