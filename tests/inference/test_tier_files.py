"""What we write is read back by other programs' readers."""

import csv
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pysubs2
import pytest
import soundfile
from praatio import textgrid
from pympi import Eaf

import asr
from asr.align_api import align
from asr.corpus.read import read_corpus
from asr.report import review
from asr.report.alignment_files import write_alignments
from asr.report.tiers import AudioResults
from asr.scoring.files import score_files

OURS = ("Ann - words", "Ann - phones", "Bö - words", "Bö - phones")


@pytest.fixture
def talk(model, spoken, tmp_path):
    """A folder with one recording of two speakers, and the intervals of each."""
    (folder := tmp_path / "corpus/day 1").mkdir(parents=True)
    turns = [spoken[0], spoken[20], spoken[1]]
    soundfile.write(folder / "take 1.wav", np.concatenate([u.samples for u in turns]), model.rate)
    edges = [int(1000 * n / model.rate) / 1000 for n in np.cumsum([0, *(len(u.samples) for u in turns)])]
    rows = [(edges[i], edges[i + 1], " ".join(u.words)) for i, u in enumerate(turns)]
    tiers = {"Ann": rows[::2], "Bö": rows[1:2], "translation": [(*rows[0][:2], 'le "<mot>"')]}
    grid = textgrid.Textgrid(0, edges[-1])
    for name, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0, edges[-1]))
    grid.addTier(textgrid.PointTier("tones", [(0.5, "H*")], 0, edges[-1]))
    grid.save(str(folder / "take 1.TextGrid"), "short_textgrid", includeBlankSpaces=True)
    return folder.parent, tiers


def said(entries):
    return " ".join(entry[2] for entry in entries)


def test_a_textgrid_has_each_speakers_tiers_and_the_users_own(model, talk, tmp_path):
    corpus, tiers = talk
    align(corpus, tmp_path / "out", model)
    grid = textgrid.openTextgrid(str(tmp_path / "out/day 1/take 1.TextGrid"), includeEmptyIntervals=False)
    assert grid.tierNames == (*OURS, *tiers, "tones")
    assert {name: list(map(tuple, grid.getTier(name).entries)) for name in tiers} == tiers
    assert [said(grid.getTier(f"{who} - words").entries) for who in ("Ann", "Bö")] == [
        said(tiers["Ann"]),
        said(tiers["Bö"]),
    ]
    rows = list(csv.DictReader((tmp_path / "out/intervals.csv").read_text("utf-8").splitlines()))
    for name in OURS:
        own = [row for row in rows if f"{row['speaker']} - {row['level']}s" == name]
        assert [(float(r["start"]), float(r["end"]), r["label"]) for r in own] == [
            (pytest.approx(a, abs=1e-4), pytest.approx(b, abs=1e-4), text)
            for a, b, text in grid.getTier(name).entries
        ]


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_praat_reads_ours_and_we_read_its_utf16(model, talk, tmp_path):
    corpus, _ = talk
    align(corpus, tmp_path / "out", model)
    (script := tmp_path / "again.praat").write_text(
        'Read from file: "out/day 1/take 1.TextGrid"\nSave as text file: "again.TextGrid"\n'
    )
    subprocess.run(["praat", "--no-pref-files", "--run", script], check=True)
    before = [(u.id, u.words, u.audio) for u in read_corpus(corpus)]
    assert (tmp_path / "again.TextGrid").read_bytes().startswith(b"\xfe\xff")
    shutil.move(tmp_path / "again.TextGrid", corpus / "day 1/take 1.TextGrid")
    assert [(u.id, u.words, u.audio) for u in read_corpus(corpus)] == before


def test_an_eaf_keeps_the_users_hierarchy_and_finds_its_audio(model, talk, tmp_path):
    corpus, tiers = talk
    eaf = Eaf()
    eaf.add_linked_file("file:///elsewhere/take 1.wav", "./take 1.wav", "audio/x-wav")
    eaf.add_linguistic_type("same", "Symbolic_Association", timealignable=False)
    eaf.add_tier("words", part="Ann")
    eaf.add_tier("Lingala", "same", "words")
    for start, end, text in tiers["Ann"]:
        eaf.add_annotation("words", round(start * 1000), round(end * 1000), text)
        eaf.add_ref_annotation("Lingala", "words", round(start * 1000) + 1, "mbote")
    eaf.to_file(corpus / "day 1/take 1.eaf")
    align(corpus, tmp_path / "out", model, format="eaf")
    ours = Eaf(tmp_path / "out/day 1/take 1.eaf")
    assert said(ours.get_annotation_data_for_tier("words")) == said(tiers["Ann"])
    assert ours.get_parameters_for_tier("Lingala")["PARENT_REF"] == "words (original)"
    assert ours.get_annotation_data_for_tier("Lingala") == eaf.get_annotation_data_for_tier("Lingala")
    assert ours.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../../corpus/day 1/take 1.wav"


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_subtitles_have_the_words_and_their_times(model, talk, tmp_path, form):
    corpus, tiers = talk
    align(corpus, tmp_path / "out", model, format=form, tiers=["Bö"])
    cues = pysubs2.load(str(tmp_path / f"out/day 1/take 1.{form}"))
    ((start, end, text),) = tiers["Bö"]
    assert " ".join(cue.plaintext for cue in cues).split() == text.split()
    assert start <= cues[0].start / 1000 < cues[-1].end / 1000 <= end + 0.011


def test_overlapping_utterances_of_one_speaker_get_their_own_tiers(model, spoken):
    both = [model.align(u.samples, u.words, model.rate) for u in spoken[:2]]
    assert [tier.name for tier in AudioResults(both).tiers()] == ["words", "phones", "words 2", "phones 2"]


def test_the_page_is_bounded_and_starts_with_the_wrong_transcript(model, demo_test, tmp_path, monkeypatch):
    monkeypatch.setattr(review, "STRETCHES", 3)
    utterances = [replace(u, speaker="<b>") for u in read_corpus(demo_test)[:8]]
    utterances[5] = replace(utterances[5], words=utterances[1].words)
    write_alignments(model.align_all(utterances), utterances, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<audio") == page.count("<img") == 3 and "<b>" not in page
    rows = [r for r in csv.DictReader((tmp_path / "fit.csv").read_text().splitlines()) if r["worst_time"]]
    assert rows[0]["id"] == utterances[5].id
    assert f"&lt;b&gt; · at {float(rows[0]['worst_time']):.2f} s · suspect" in page.partition("<audio")[0]
    table = csv.DictReader((tmp_path / "intervals.csv").read_text().splitlines())
    worst = max((row for row in table if row["level"] == "word"), key=lambda row: float(row["misfit"] or 0))
    assert (worst["utterance"], worst["suspect"]) == (utterances[5].id, "TRUE")


def test_tiers_are_chosen_in_a_config(small_config, talk):
    from asr.config.schema import load_config

    config = load_config(small_config, [("corpus.train.path", talk[0]), ("corpus.train.tiers", "Ann")])
    assert config.corpus.train.tiers == ("Ann",)
    with pytest.raises(asr.AsrError, match="named 'Anne'"):
        asr.run(small_config | {"corpus": {"train": {"path": talk[0], "tiers": ["Anne"]}, "test": talk[0]}})


def test_transcripts_in_several_formats_score_alike(cli, model_file, talk, tmp_path):
    corpus, tiers = talk
    scores = []
    for out in ("x.txt", "x.TextGrid", "folder"):
        form = ["--format", "srt"] * (out == "folder")
        assert cli("transcribe", model_file, corpus, "--out", tmp_path / out, *form).returncode == 0
        scores.append(score_files(read_corpus(corpus), [tmp_path / out])[0])
    assert (tmp_path / "folder/day 1/take 1.srt").is_file()
    assert {score.words for score in scores} == {len(said(tiers["Ann"] + tiers["Bö"]).split())}
    assert len({score.errors for score in scores}) == 1
    shutil.copy(corpus / "day 1/take 1.wav", corpus / "other.wav")
    assert "holds one recording" in cli("transcribe", model_file, corpus, "--out", tmp_path / "y.srt").stderr
