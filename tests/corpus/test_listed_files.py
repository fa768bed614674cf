"""Which files a list or a folder leads to, and other tools' ways of naming them."""

import json

import kaldiio
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from asr.corpus.read import read_corpus
from asr.corpus.stored import read_features
from asr.corpus.survey import survey
from asr.errors import AsrError
from asr.inference.results import Interval, Segment, Transcript
from asr.report.transcripts import as_ctm

LHOTSE = {"sampling_rate": 16000, "duration": 1}
LISTS = {
    "wav.scp": "a a.wav\nb b.wav\n",
    "list.csv": "audio,text\na.wav,yes\nb.wav,no\n",
    "recordings.jsonl": "\n".join(
        json.dumps({"id": n, "sources": [{"type": "file", "channels": [0], "source": f"{n}.wav"}]} | LHOTSE)
        for n in "ab"
    ),
}
MATRIX = np.arange(40, dtype=np.float32).reshape(10, 4)


@pytest.mark.parametrize("name", LISTS)
def test_one_root_serves_a_whole_list(put, tmp_path, name):
    listing = put(f"corpus/{name}", LISTS[name])
    put("a.wav"), put("b.wav")
    assert {u.audio.path.parent for u in read_corpus(listing)} == {tmp_path}
    put("corpus/a.wav")
    found, (missing,) = survey(read_corpus(listing))
    assert [u.audio.path for u in found] == [tmp_path / "corpus/a.wav"]
    assert "corpus/b.wav: there is no such file" in missing.reason


def test_no_file_of_a_folder_is_passed_over_unnamed(put, tmp_path, caplog):
    put("a.wav"), put("a.txt", "yes")
    read_corpus(tmp_path)
    assert not caplog.text
    put("b.dss", "?"), put("sub/orphan.txt", "no"), put(".c.wav"), put("._a.wav", "?")
    assert [u.id for u in read_corpus(tmp_path)] == ["a"]
    assert all(name in caplog.text for name in ("b.dss", "orphan.txt", ".c.wav"))
    assert "a.txt" not in caplog.text and "._a" not in caplog.text


def test_audio_that_a_folders_manifest_lacks_is_named(put, tmp_path, caplog):
    put("a.wav"), put("b.wav"), put("c.wav"), put("list.csv", LISTS["list.csv"])
    read_corpus(tmp_path)
    assert caplog.messages == [f"{tmp_path}: these files are not read (the corpus's list lacks them): c.wav"]


def test_audio_in_a_kaldi_archive_is_refused_by_its_form(put):
    with pytest.raises(AsrError, match=r"wav\.scp:1: audio in a Kaldi archive"):
        read_corpus(put("wav.scp", "a wav.ark:2\n"))


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("one.mat", MATRIX),
        ("one.mat[0:0]", MATRIX[:1]),
        ("all.ark:2[2:5]", MATRIX[2:6]),
        ("all.ark:2[:,1:2]", MATRIX[:, 1:3]),
        ("all.ark:2[8:11,0:0]", MATRIX[8:, :1]),
        ("all.ark:2[8:20]", "range is not within"),
        ("all.ark", "must give `file:offset`"),
    ],
)
def test_lone_matrices_and_ranges_in_feats_scp(put, tmp_path, place, expected):
    kaldiio.save_mat(str(tmp_path / "one.mat"), MATRIX)
    kaldiio.save_ark(str(tmp_path / "all.ark"), {"a": MATRIX})
    (utterance,) = read_corpus(put("feats.scp", f"a {place}\n"))
    if isinstance(expected, str):
        with pytest.raises(AsrError, match=expected):
            read_features(utterance.features)
    else:
        assert_array_equal(read_features(utterance.features), expected)


def test_reco2file_and_channel_names_ctm_lines(put, tmp_path):
    put("wav.scp", "r1 a.wav\nr2 b.wav\n"), put("segments", "u1 r1 0 1\nu2 r2 0 1\n")
    put("reco2file_and_channel", "r1 call B\nr2 call A\n")
    done = [Transcript(u, (Segment(0, 1, None, (Interval(u.id, 0, 1),)),)) for u in read_corpus(tmp_path)]
    assert as_ctm(done) == "call A 0.000 1.000 u2\ncall B 0.000 1.000 u1\n"
    put("reco2file_and_channel", "r1 call B\n")
    with pytest.raises(AsrError, match="'r2' is not listed"):
        read_corpus(tmp_path)
