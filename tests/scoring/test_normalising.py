from types import SimpleNamespace

import pytest

from asr.errors import AsrError
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.pipeline import TextPipeline
from asr.language.text_rules import TextRules
from asr.scoring.folding import FOLDINGS
from asr.scoring.markup import marked_words
from asr.scoring.significance import compare
from asr.scoring.wer import score


def one(ref, hyp, **options):
    return score({"u": marked_words(ref)}, {"u": hyp.split()}, **options)


def test_what_is_not_speech_is_ignored_and_counted():
    ref, hyp = "ANNA: <unk> “Turn left,” [door slams] she said.", "turn left she said <unk>"
    result = one(ref, hyp)
    assert (result.errors, result.words, result.cer) == (0, 4, 0)
    assert result.as_dict()["normalised"] == {
        "references": {"speaker labels": 1, "notes": 2, "punctuation": 4},
        "hypotheses": {"notes": 1},
    }
    assert one(ref, hyp, verbatim=True).words == 8


def test_the_language_spells_numerals_on_both_sides():
    assert one("room 12", "room twelve").errors == 1
    assert one("room 12 or ten", "room twelve or 10", language="en").errors == 0
    with pytest.raises(AsrError, match="verbatim"):
        one("a", "a", language="en", verbatim=True)


def test_a_model_brings_its_rules_and_lexicon():
    lexicon = Lexicon(tuple(Pronunciation(word, ("a",)) for word in ("twenty", "seven", "fifti:", "okay")))
    system = SimpleNamespace(text=TextPipeline(rules=TextRules(replace={"ok": "okay"})), lexicon=lexicon)
    result = one("OK, twenty-seven fifti:", "okay twenty seven fifti", model=SimpleNamespace(system=system))
    assert result.scripts == {"u": "CCCS"}


def test_phones_and_folded_symbols_keep_their_marks():
    assert one("a: @ {", "a @ {", case_sensitive=True).scripts == {"u": "SCC"}
    assert one("h# ax-h", "sil ah", folding=FOLDINGS["timit39"]).scripts == {"u": "CC"}
    assert one("h# so,", "pause so", folding={"h#": "pause"}).scripts == {"u": "CC"}


@pytest.mark.parametrize(
    ("ref", "hyp"), [("我 喜欢 北京", "我喜欢北 京"), ("ฉัน รัก", "ฉันรัก"), ("コー ヒー", "コーヒー")]
)
def test_spacing_is_no_character_error_in_unspaced_scripts(ref, hyp):
    assert one(ref, hyp).cer == 0 < one(ref, hyp, verbatim=True).cer


def test_spacing_counts_elsewhere():
    assert one("我 爱 new york", "我爱newyork").cer == 10


def test_systems_may_choose_different_alternatives():
    ref = "{ all right / alright } (uh) then"
    assert compare(one(ref, "all right then"), one(ref, "alright uh than")).difference > 0
