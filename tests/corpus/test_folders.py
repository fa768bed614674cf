import pytest

from asr.corpus.read import read_corpus
from asr.errors import AsrError


def summary(corpus):
    return [(u.id, u.speaker, u.words and " ".join(u.words)) for u in corpus]


def test_folder_with_speakers(put, tmp_path):
    put("Ann Lee/take 1.WAV")
    put("Ann Lee/take 1.TXT", "\ufeffgo\r\non")
    put("Ann Lee/._take 1.WAV", b"junk")
    single = put("bob/take 1.flac")
    put("bob/take 1.lab", "0 10 stop\n10 20 now\n")
    (tmp_path / "bob/loop").symlink_to(tmp_path)
    expected = [("Ann_Lee-take_1", "Ann_Lee", "go on"), ("bob-take_1", "bob", "stop now")]
    assert summary(read_corpus(tmp_path)) == expected
    assert summary(read_corpus(single)) == [("take_1", None, "stop now")]


def test_files_of_a_folder_may_lack_a_transcript(put, tmp_path):
    put("a.wav")
    put("b.wav")
    put("ages.csv", "name,age\n")
    assert summary(read_corpus(tmp_path)) == [("a", None, None), ("b", None, None)]
    put("list.csv", "audio,text\na.wav,yes\n")
    assert summary(read_corpus(tmp_path)) == [("a", None, "yes")]
    put("a.txt", "yes")
    assert summary(read_corpus(tmp_path)) == [("a", None, "yes"), ("b", None, None)]


def test_what_is_no_corpus(put, tmp_path):
    for path, message in (
        (tmp_path / "x", "no such"),
        (put("a.doc", ""), "not a corpus"),
        (tmp_path, "no utt"),
    ):
        with pytest.raises(AsrError, match=message):
            read_corpus(path)


def test_librispeech(put, tmp_path):
    audio = put("train-clean-5/19/198/19-198-0001.flac")
    put("train-clean-5/19/198/19-198.trans.txt", "19-198-0001 CHAPTER ONE\n")
    put("dev-clean/1/2/1-2.trans.txt", "1-2-0001 NO\n")
    corpus = read_corpus(tmp_path, part="train")
    assert summary(corpus) == [("19-198-0001", "19", "CHAPTER ONE")]
    assert corpus[0].audio.path == audio
    for part in None, "test":
        with pytest.raises(AsrError, match="name one of its parts"):
            read_corpus(tmp_path, part=part)


def test_timit(put, tmp_path):
    for name in "SA1", "SX3":
        audio = put(f"TRAIN/DR1/FABC0/{name}.WAV", format="NIST")
        put(f"TRAIN/DR1/FABC0/{name}.TXT", "0 16000 Oh.\n")
        put(f"TRAIN/DR1/FABC0/{name}.WRD", "4000 16000 oh\n")
        put(f"TRAIN/DR1/FABC0/{name}.PHN", "0 4000 h#\n4000 16000 ow\n")
    (u,) = read_corpus(tmp_path, part="train")
    assert (u.id, u.speaker, u.words, u.audio.path) == ("fabc0_sx3", "fabc0", ("oh",), audio)
    assert u.phones == ((0, 0.25, "h#"), (0.25, 1, "ow"))


def test_mlf(put, tmp_path):
    audio = put("sound/ann/a.wav")
    labels = '"*/a.lab"\n0 100 sil\n100 900 caf\\303\\251 -12.5\n\\\'EM\n42\n///\nother\n.\n"b.lab"\n.\n'
    path = put("labels/words.mlf", "#!MLF!#\n" + labels)
    corpus = read_corpus(path, audio_root=tmp_path / "sound")
    assert summary(corpus) == [("a", "ann", "café 'EM 42"), ("b", None, ())]
    assert corpus[0].audio.path == audio


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"*/a.lab"\n.\n', ":1: .*must start"),
        ('#!MLF!#\n"*/a.lab"\nyes\n', ":2: .*cut short"),
        ('#!MLF!#\n"*/a.lab"\nyes\n"*/b.lab"\n.\n', ":4: .*full stop"),
        ('#!MLF!#\n"*/a.lab"\nyes sir\n.\n', ":3: .*one word a line"),
        ('#!MLF!#\n"*" -> labels\n', ":2: .*one file"),
    ],
)
def test_bad_mlf(put, text, message):
    with pytest.raises(AsrError, match=message):
        read_corpus(put("words.mlf", text))
