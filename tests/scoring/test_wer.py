import json
import random
import re
import shutil
import subprocess

import jiwer
import pytest

from asr.errors import AsrError
from asr.scoring import edits
from asr.scoring.folding import TIMIT_48_TO_39, TIMIT_61_TO_39, TIMIT_61_TO_48
from asr.scoring.wer import edit_distance, score


def random_transcripts(seed, count=1500):
    rng = random.Random(seed)
    words = ["a", "b", "cab", "bad", "e"]
    return {f"s-{k}": rng.choices(words[: 2 + k % 4], k=rng.randrange(14)) for k in range(count)}


def one(ref, hyp, **options):
    return score({"u": ref.split()}, {"u": hyp.split()}, **options)


def kinds(counts):
    return counts.substitutions, counts.deletions, counts.insertions


def test_unit_weights_equal_jiwer():
    refs, hyps = random_transcripts(1), random_transcripts(2)
    result = score(refs, hyps)
    for id, counts in result.utterances.items():
        assert kinds(counts) == kinds(jiwer.process_words(" ".join(refs[id]), " ".join(hyps[id])))
        assert edit_distance(refs[id], hyps[id]) == counts.errors
    texts = [[" ".join(words) for words in side.values()] for side in (refs, hyps)]
    assert result.wer == pytest.approx(100 * jiwer.wer(*texts))
    assert result.cer == pytest.approx(100 * jiwer.cer(*texts))


@pytest.mark.skipif(not shutil.which("sctk"), reason="sctk is not installed")
def test_sclite_weights_give_sclites_alignments(tmp_path, monkeypatch):
    monkeypatch.setattr(edits, "_BATCH_CELLS", 20_000)
    refs, hyps = random_transcripts(3), random_transcripts(4)
    for name, side in (("ref", refs), ("hyp", hyps)):
        (tmp_path / name).write_text("".join(f"{' '.join(words)} ({id})\n" for id, words in side.items()))
    command = "sctk sclite -r ref trn -h hyp trn -i spu_id -o sgml stdout"
    output = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    paths = re.findall(r'<PATH id="\((.*?)\)".*?>\n(.*?)</PATH>', output, re.DOTALL)
    expected = {id: "".join(re.findall("([CSDI]),", steps)) for id, steps in paths}
    assert score(refs, hyps, weights="sclite").scripts == expected


@pytest.mark.parametrize("weights", ["unit", "sclite"])
def test_alignments_spell_out_both_sides(weights):
    refs, hyps = random_transcripts(5, 200), random_transcripts(6, 200)
    result = score(refs, hyps, weights=weights)
    for id, script in result.scripts.items():
        pairs = result.alignment(id)
        assert [ref for ref, _ in pairs if ref] == refs[id]
        assert [hyp for _, hyp in pairs if hyp] == hyps[id]
        assert [ref == hyp for ref, hyp in pairs] == [step == "C" for step in script]
    assert result.confusions().total() == result.errors


def test_the_two_weightings_differ():
    assert one("a b c d e", "x y z a b").errors == 5
    assert one("a b c d e", "x y z a b", weights="sclite").errors == 6
    assert kinds(one("a b c", "x y a", weights="sclite")) == (3, 0, 0)


def test_missing_hypotheses_are_deletions_and_extra_ones_do_not_count():
    result = score({"a": ["x", "y"], "b": ["z"]}, {"b": ["z"], "c": ["w"]})
    assert (result.missing, result.extra, kinds(result)) == (("a",), ("c",), (0, 2, 0))
    assert (result.sentence_errors, result.ser) == (1, 50)


@pytest.mark.parametrize("weights", ["unit", "sclite"])
def test_no_reference_words_give_valid_json(weights):
    values = one("", "a b", speakers={"u": "s"}, weights=weights).as_dict()
    assert json.loads(json.dumps(values, allow_nan=False))["wer"] is None
    assert values["insertions"] == 2
    assert one("", "", weights=weights).wer == score({}, {}, weights=weights).wer == 0


def test_words_match_across_case_composition_and_apostrophes():
    result = one("Café DON’T go Go", "cafe\u0301 don't no NO", verbatim=True)
    assert result.alignment("u")[:2] == [("Café", "cafe\u0301"), ("DON’T", "don't")]
    assert result.confusions() == {("go", "no"): 2}
    assert edit_distance(["Café"], ["cafe\u0301"]) == 0
    assert one("S é", "s e\u0301", case_sensitive=True).errors == 1


def test_groups_pool_their_utterances():
    refs = {"a": ["x"], "b": ["x", "y", "z"], "c": ["x"]}
    result = score(refs, refs | {"a": ["q"]}, speakers={"a": "s", "b": "s"})
    assert {name: counts.wer for name, counts in result.by_speaker().items()} == {"s": 25, "c": 0}
    assert {label: counts.words for label, counts in result.by({"b": 1, "c": 1}).items()} == {1: 4}


def test_folding_rewrites_and_drops_on_both_sides():
    result = one("H# Q AX-H ZH", "sil ah q s", folding=TIMIT_61_TO_39)
    assert result.alignment("u") == [("H#", "sil"), ("AX-H", "ah"), ("ZH", "s")]
    assert (result.words, result.confusions()) == (3, {("sh", "s"): 1})


def test_timit_folds_to_48_and_39_phones():
    listing = """aa ae ah ao aw ax ax-h axr ay b bcl ch d dcl dh dx eh el em en eng epi er ey f g gcl h# hh hv
        ih ix iy jh k kcl l m n ng nx ow oy p pau pcl q r s sh t tcl th uh uw ux v w y z zh"""
    phones = listing.split()
    to_48 = {TIMIT_61_TO_48.get(phone, phone) for phone in phones} - {None}
    to_39 = {TIMIT_48_TO_39.get(phone, phone) for phone in to_48}
    assert (len(phones), len(to_48), len(to_39)) == (61, 48, 39)
    assert {TIMIT_61_TO_39.get(phone, phone) for phone in phones} - {None} == to_39


def test_mistakes_are_refused():
    with pytest.raises(AsrError, match="did you mean 'sclite'"):
        one("a", "a", weights="sclit")
    with pytest.raises(AsrError, match="allow 20,000"):
        one("a " * 20_001, "a", weights="sclite")
