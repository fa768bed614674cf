import csv
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import asr
from asr.corpus.read import read_corpus
from asr.report.alignment_files import write_alignments
from asr.report.transcripts import as_ctm


def inside(words, spans):
    return np.mean(
        [a - 0.05 <= w.start and w.end <= b + 0.05 for w, (a, b) in zip(words, spans, strict=True)]
    )


def test_words_are_tiled_by_their_phones(model, spoken):
    done = model.align(spoken[0].samples, spoken[0].words, model.rate)
    assert tuple(word.text for word in done.words) == spoken[0].words
    for word in done.words:
        phones = [phone for phone in done.phones if word.start <= phone.start < word.end]
        assert (phones[0].start, phones[-1].end) == (word.start, word.end)
        assert tuple(p.text for p in phones) in {p.phones for p in model.system.lexicon.lookup(word.text)}


def test_spelling_and_punctuation_are_kept(model, spoken):
    one = spoken[1]
    written = [f"“{one.words[0].title()},", *one.words[1:-1], f"{one.words[-1].upper()}!”"]
    done = model.align(one.samples, " — <sil> ".join(written), model.rate)
    assert [word.text for word in done.words] == written and not done.missing
    assert done.phones == model.align(one.samples, one.words, model.rate).phones


def test_a_missing_word_leaves_its_neighbours_right(model, demo_test):
    utterances = [u for u in read_corpus(demo_test)[:24] if len(u.words) > 2]
    altered = [replace(u, words=(u.words[0], "xyzzy", *u.words[2:])) for u in utterances]
    shifts, model = [], model.using(g2p=False)
    for right, found in zip(model.align_all(utterances), model.align_all(altered), strict=True):
        assert found.missing == ["xyzzy"]
        shifts += [abs(np.subtract(right.words[i][1:3], found.words[i][1:3])).max() for i in (0, 2)]
    assert np.mean(np.array(shifts) <= 0.1) >= 0.9


def test_too_many_words_are_refused(model, spoken):
    with pytest.raises(asr.AsrError, match="do not fit into the audio"):
        model.align(spoken[0].samples, "seven " * 200, model.rate)


def test_a_long_recording(model, joined):
    done = model.align(joined.path, joined.words)
    assert [word.text for word in done.words] == joined.words and inside(done.words, joined.spans) > 0.99


def test_a_long_recording_whose_transcript_skips_a_passage(model, joined):
    kept = [*range(60), *range(90, len(joined.words))]
    done = model.align(joined.path, [joined.words[i] for i in kept])
    assert inside(done.words, [joined.spans[i] for i in kept]) > 0.95
    assert any(
        part.fit.suspect for part in done.segments if joined.spans[60][0] < part.end < joined.spans[90][0]
    )


def test_the_command_writes_every_file(cli, model, model_file, spoken, joined, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    texts = {"right": spoken[0].words, "wrong": spoken[3].words, "odd": ['=nœw"', *spoken[2].words[1:]]}
    for (name, words), one in zip(texts.items(), spoken, strict=False):
        soundfile.write(corpus / f"{name}.wav", one.samples, model.rate)
        (corpus / f"{name}.lab").write_text(" ".join(words), encoding="utf-8")
    shutil.copy(joined.path, corpus / "long.wav")
    shutil.copy(corpus / "right.wav", corpus / "untranscribed.wav")
    (corpus / "long.txt").write_text("\n".join(joined.words))
    done = cli("align", model_file, corpus, "--out", out := tmp_path / "out")
    assert done.returncode == 2 and "'untranscribed' has no transcript" in done.stderr
    for name, words in (texts | {"long": joined.words}).items():
        grid = textgrid.openTextgrid(str(out / f"{name}.TextGrid"), includeEmptyIntervals=False)
        assert [entry.label for entry in grid.getTier("words").entries] == list(words)
        assert grid.tierNames == ("words", "phones")
        assert grid.maxTimestamp == pytest.approx(soundfile.info(corpus / f"{name}.wav").duration)
    assert (
        "<sil>" not in (out / "words.ctm").read_text("utf-8") and "<sil>" in (out / "phones.ctm").read_text()
    )
    rows = {row["id"]: row for row in csv.DictReader((out / "fit.csv").read_text("utf-8").splitlines())}
    assert [rows[key]["flag"] for key in ("right", "wrong", "untranscribed")] == ["", "suspect", "failed"]
    assert (
        rows["odd"]["text"].startswith("'=") and (out / "missing_words.txt").read_text("utf-8") == "nœw 1\n"
    )
    cut = [u for u in read_corpus(out / "corpus") if u.recording == "long"]
    assert sum(len(u.words) for u in cut) > 0.8 * len(joined.words)


def test_a_corrected_textgrid_is_not_overwritten(model, demo_test, tmp_path):
    utterances = [replace(u, id="../x", recording=None) for u in read_corpus(demo_test)[:1]]
    for _ in range(2):
        write_alignments(model.align_all(utterances), utterances, tmp_path / "out")
    (grid,) = tmp_path.rglob("*.TextGrid")
    grid.write_text("corrected")
    with pytest.raises(asr.AsrError, match="edited"):
        write_alignments(model.align_all(utterances), utterances, tmp_path / "out")
    assert grid.parent.name == "out" and grid.read_text() == "corrected"


@pytest.mark.skipif(not shutil.which("sctk"), reason="sclite is not installed")
def test_sclite_finds_each_word_in_its_segment(model, demo_test, tmp_path):
    utterances = read_corpus(demo_test)[:24]
    (tmp_path / "h.ctm").write_text(as_ctm(model.align_all(utterances)))
    lines = (
        f"{u.recording} 1 {u.speaker} {u.audio.start} {u.audio.end} {' '.join(u.words)}\n" for u in utterances
    )
    (tmp_path / "r.stm").write_text("".join(lines))
    command = ["sctk", "sclite", "-r", "r.stm", "stm", "-h", "h.ctm", "ctm", "-o", "rsum", "stdout"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    total = next(line for line in report.splitlines() if "| Sum" in line).replace("|", " ").split()
    assert total[2:8] == [str(sum(len(u.words) for u in utterances))] * 2 + ["0"] * 4


def test_a_word_in_digital_silence_is_suspect_but_silence_around_one_is_not(model, spoken, monkeypatch):
    for limit in ("STRETCH_GAP", "WHOLE_GAP", "HIGHEST_LIMIT"):
        monkeypatch.setattr(f"asr.acoustic.misfit.{limit}", np.inf)
    zeros, said = np.zeros(2 * model.rate, np.float32), spoken[0]
    assert model.align(zeros, said.words[:1], model.rate).segments[0].fit.suspect
    padded = np.concatenate([zeros, said.samples, zeros])
    assert not model.align(padded, said.words, model.rate).segments[0].fit.suspect
