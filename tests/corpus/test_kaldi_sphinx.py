import os
from pathlib import Path

import pytest

from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.corpus.utterance import AudioSource
from asr.corpus.write import write_kaldi_text
from asr.errors import AsrError


@pytest.mark.parametrize(
    "save",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n").replace(" ", "\t", 1).rstrip()],
    ids=["clean", "windows"],
)
def test_kaldi_tables_are_joined_by_key(put, tmp_path, save):
    audio = put("my audio/a b.wav")
    put("data/train/wav.scp", save("r my audio/a b.wav\nunused x.wav\n"))
    put("data/train/segments", save("b r 0.5 -1 0\na r 0 0.5\n"))
    put("data/train/text", save("a <s> cafe\u0301 Noir </s>\nb\n"))
    a, b = read_corpus(tmp_path / "data", part="train")
    assert (a.audio, a.words, a.speaker) == (AudioSource(audio, end=0.5), ("café", "Noir"), None)
    assert (b.audio, b.words, b.recording) == (AudioSource(audio, start=0.5, channel=0), (), "r")
    assert a.origin.endswith("text:1")


def test_audio_root_comes_first_and_the_working_folder_last(put, tmp_path, monkeypatch):
    folder = put("d/wav.scp", "a a.wav\nb b.wav\nc c.wav\n").parent
    put("d/utt2spk", "c z\nb y\na x\n")
    for root in "cwd", "d", "root":
        expected = [put(f"{root}/{name}.wav") for name in "abc"]
        (tmp_path / "root").mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / "cwd")
        corpus = read_corpus(folder, audio_root=tmp_path / "root", channel=1)
        assert [u.audio for u in corpus] == [AudioSource(path, channel=1) for path in expected]
    assert [(u.speaker, u.words) for u in corpus] == [("x", None), ("y", None), ("z", None)]


def test_commands_need_the_opt_in(put, tmp_path):
    put("wav.scp", f"a cat '{put('a.wav')}' |\n")
    with pytest.raises(AsrError, match=r"wav\.scp:1.*--allow-commands"):
        read_corpus(tmp_path)
    assert survey(read_corpus(tmp_path, allow_commands=True))[0][0].seconds == 1


def test_every_problem_is_listed_with_its_line(put, tmp_path):
    put("wav.scp", "r a.wav\nr b.wav\n")
    put("segments", "a r 2 1\nb q 0 1\nc r 0\nd r 0 nan\ne r 0 1\n")
    put("text", "a\nb\nc\nd\nz\n")
    with pytest.raises(AsrError) as error:
        read_corpus(tmp_path)
    places = [Path(problem.split(": ")[0]).name for problem in error.value.problems]
    assert places == ["wav.scp:2", *(f"segments:{n}" for n in (1, 2, 3, 4)), "text:5", "segments:5"]


def test_the_list_of_problems_is_capped(put):
    with pytest.raises(AsrError, match=r"and 69 more problems$"):
        read_corpus(put("wav.scp", "a a.wav\n" * 100))


def test_other_encodings_are_named(put, tmp_path):
    put("wav.scp", "a a.wav\n")
    put("text", "a café".encode("latin-1"))
    with pytest.raises(AsrError, match=r"text:\d: this is not UTF-8"):
        read_corpus(tmp_path)


def test_sphinx_parts(put, tmp_path):
    audio = put("wav/ann/a.WAV")
    listing = put("etc/x_train.fileids", "ann/a\nbob/b\n")
    put("etc/x_train.transcription", "NO (b)\n<s> YES(2) <sil> SIR </s> (a)\n")
    put("etc/x_test.fileids", "ann/one\nbob/one\n")
    put("etc/x_test.transcription", "UP (one)\nDOWN (one)\n")
    a, b = read_corpus(tmp_path, part="train")
    assert (a.id, a.words, a.speaker, a.audio.path, b.words) == ("a", ("YES", "SIR"), "ann", audio, ("NO",))
    assert read_corpus(listing.with_suffix(".transcription")) == [a, b]
    test = read_corpus(tmp_path, part="test")
    assert [(u.id, *u.words) for u in test] == [("ann-one", "UP"), ("bob-one", "DOWN")]
    for part, remedy in (None, "name one of its parts"), ("trian", "did you mean 'train'"):
        with pytest.raises(AsrError, match=remedy):
            read_corpus(tmp_path, part=part)


def test_sphinx_lists_must_agree(put):
    put("x.transcription", "NO (b)\nYES\n")
    with pytest.raises(
        AsrError, match=r"(?s)transcription:2: expected.*fileids:1: 'a'.*transcription:1: 'b'"
    ):
        read_corpus(put("x.fileids", "a\n"))


def test_kaldi_text_is_sorted_utf8(tmp_path):
    write_kaldi_text(tmp_path / "hyp/test.txt", {"b": (), "a": ["café", "noir"]})
    assert (tmp_path / "hyp/test.txt").read_bytes() == "a café noir\nb\n".encode()


@pytest.mark.parametrize(
    ("name", "part", "counts"), [("an4", "test", (130, 10, 773)), ("speechocean762", "dev", (1260, 63, 7972))]
)
def test_real_corpora(name, part, counts):
    root = Path(os.environ.get("ASR_DATA", "unset")) / name
    if not root.is_dir():
        pytest.skip(f"needs $ASR_DATA/{name}")
    kept, _ = survey(read_corpus(root, part=part))
    assert (len(kept), len({u.speaker for u in kept}), sum(len(u.words) for u in kept)) == counts
