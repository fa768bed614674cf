"""`asr score --boundaries`, on labels whose errors are known."""

import json

import pytest
from praatio import textgrid
from typer.testing import CliRunner

import asr
from asr.cli.main import app
from asr.scoring.boundaries import END, OFFSET, ONSET, START, counterparts

WORDS = [(0.5, 0.8, "a"), (0.8, 1.2, "dog"), (1.5, 2.0, "barks")]


def grid(path, form="long_textgrid", **tiers):
    path.parent.mkdir(parents=True, exist_ok=True)
    whole = textgrid.Textgrid()
    for name, entries in tiers.items():
        whole.addTier(textgrid.IntervalTier(name, entries, 0, 9))
    whole.save(str(path), form, includeBlankSpaces=True)
    return path


def later(entries, seconds):
    return [(start + seconds, end + seconds, text) for start, end, text in entries]


def test_each_edge_has_its_signed_error_and_its_kind(tmp_path):
    ref = grid(tmp_path / "ref.TextGrid", words=WORDS)
    hyp = [(0.48, 0.81, "A"), (0.81, 1.23, "dog,"), (1.23, 1.5, "<sil>"), (1.5, 1.9, "barks.")]
    hyp = grid(tmp_path / "hyp.TextGrid", "short_textgrid", words=hyp)
    errors = asr.score_boundaries(ref, hyp).levels["words"].errors
    assert errors == {ONSET: [-20, 0], OFFSET: [30, -100], START: [10], END: [10]}
    done = CliRunner().invoke(app, ["score", str(ref), str(hyp), "--boundaries", "--json"])
    whole = json.loads(done.stdout)["words"]["edges"]["all"]
    assert whole["within_ms"] == pytest.approx({"10": 50, "20": 400 / 6, "25": 400 / 6, "50": 500 / 6})
    assert (whole["mean_ms"], whole["signed_mean_ms"]) == pytest.approx((170 / 6, -70 / 6))
    assert "3 of the reference's 3" in str(asr.score_boundaries(ref, hyp))


def test_labels_beside_a_gap_are_paired_only_if_they_match():
    assert list(counterparts("abcde", "axcyze")) == [(0, 0), (1, 1), (2, 2), (4, 5)]


def test_timit_closures_belong_to_their_stops(tmp_path):
    labels = "0 1600 h#\n1600 2400 dcl\n2400 3200 d\n3200 4800 ix\n4800 5600 kcl\n5600 9000 h#\n"
    (tmp_path / "SA1.PHN").write_text(labels)
    phones = [(0.1, 0.2, "D"), (0.2, 0.3, "IH1"), (0.3, 0.35, "K")]
    hyp = grid(tmp_path / "out/sa1.TextGrid", phones=phones)
    found = asr.score_boundaries(tmp_path / "SA1.PHN", hyp.parent).as_dict()["phones"]
    assert (found["labels"], found["paired"], found["edges"]["all"]["mean_ms"]) == (3, 3, 0)


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for speaker, shift in ("ann", 0), ("bob", 3), ("cy", 6):
        grid(tmp_path / f"ref/dr1/{speaker}/s1.TextGrid", words=later(WORDS, shift))
        if speaker != "cy":
            grid(tmp_path / f"hyp/{speaker}/s1.TextGrid", words=later(WORDS, shift + 0.005))
    found = asr.score_boundaries(tmp_path / "ref", tmp_path / "hyp").as_dict()
    assert found["missing"] == ["dr1/cy/s1"]
    assert (found["words"]["labels"], found["words"]["paired"]) == (9, 6)
    assert found["words"]["edges"]["all"]["mean_ms"] == 5


def test_speakers_who_overlap_are_scored_apart(tmp_path):
    ref = grid(tmp_path / "r.TextGrid", **{"A - words": WORDS, "B - words": later(WORDS, 0.01)})
    hyp = grid(tmp_path / "h.TextGrid", **{"B - words": later(WORDS, -0.01), "A - words": WORDS})
    assert asr.score_boundaries(ref, hyp).as_dict()["words"]["edges"]["all"]["signed_mean_ms"] == -10


def test_tiers_of_other_names_can_be_chosen(tmp_path):
    ref, hyp = grid(tmp_path / "r.TextGrid", ORT=WORDS), grid(tmp_path / "h.TextGrid", words=WORDS)
    with pytest.raises(asr.AsrError, match="--word-tier"):
        asr.score_boundaries(ref, hyp)
    assert asr.score_boundaries(ref, hyp, word_tier="ORT").levels["words"].paired == 3


def test_a_broken_label_is_named(tmp_path):
    (tmp_path / "a.wrd").write_text("0 10 a\n0.5 0.9 b\n")
    with pytest.raises(asr.AsrError, match=r"a\.wrd:2"):
        asr.score_boundaries(tmp_path, tmp_path)
