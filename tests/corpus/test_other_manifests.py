import json

import pytest

from asr.corpus.read import read_corpus
from asr.errors import AsrError
from asr.language.normaliser import Normaliser


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def texts(path, **options):
    utterances = read_corpus(path, **options)
    assert all(u.audio.path.is_file() for u in utterances)
    return {u.id: " ".join(u.words) for u in utterances}


@pytest.mark.parametrize("name", ["manifest.json", "manifest.jsonl"])
def test_nemo(put, name):
    put("a.wav"), put("b.wav")
    whole = {"audio_filepath": "a.wav", "duration": 0.9, "text": "oui é", "speaker": 7, "lang": "fr"}
    part = {"audio_filepath": "b.wav", "offset": 0.25, "duration": 0.5, "words": [{}], "text": "non"}
    path = put(name, lines(whole, part))
    a, b = read_corpus(path)
    assert (a.id, a.words, a.speaker, a.audio.end) == ("a", ("oui", "é"), "7", None)
    assert (b.recording, b.words, b.audio.start, b.audio.end) == ("b", ("non",), 0.25, 0.75)
    assert read_corpus(path.parent) == [a, b]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.jsonl", lines({"file_name": "data/a.wav", "transcription": "yes"})),
        ("metadata.jsonl", lines({"audio": {"path": "data/a.wav", "bytes": None}, "sentence": "yes"})),
        ("metadata.json", json.dumps([{"file_name": "data/a.wav", "text": "yes"}], indent=1)),
        ("metadata.csv", "file_name,transcription\ndata/a.wav,yes\n"),
    ],
)
def test_hugging_face_folders(put, tmp_path, name, content):
    put("train/data/a.wav"), put("test/b.wav"), put("train/dataset_info.json", '{\n"size": 1}')
    put(f"train/{name}", content)
    assert texts(tmp_path, part="train") == {"a": "yes"}


def test_json_manifests_may_be_named_after_parts(put, tmp_path):
    for part in "train", "test":
        put(f"{part}_manifest.json", lines({"audio_filepath": str(put(f"wav/{part}.wav")), "text": part}))
    assert texts(tmp_path, part="test") == {"test": "test"}


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"text": "no"}, "names no audio"),
        ({"audio_filepath": "b.wav", "text": ["no"]}, "must be text"),
        ({"audio_filepath": "b.wav", "text": "no", "offset": "soon"}, "numbers of seconds"),
    ],
)
def test_bad_entries_name_their_line(put, item, message):
    with pytest.raises(AsrError, match=f"m.jsonl:2: .*{message}"):
        read_corpus(put("m.jsonl", lines({"audio_filepath": "a.wav", "text": "yes"}, item)))


def test_ljspeech(put, tmp_path):
    put("wavs/LJ1-1.wav"), put("wavs/LJ1-2.wav"), put("wavs/LJ1-3.wav")
    path = put("metadata.csv", 'LJ1-1|"In 12, he|"In twelve, he\nLJ1-2|the file, audio, text|\nLJ1-3|no\n')
    expected = {"LJ1-1": '"In twelve, he', "LJ1-2": "the file, audio, text", "LJ1-3": "no"}
    assert texts(path) == texts(tmp_path) == expected
    put("metadata.csv", "LJ1-1|ann|yes\nLJ1-2|ann|no\n")
    assert [(u.speaker, u.words) for u in read_corpus(path)] == [("ann", ("yes",)), ("ann", ("no",))]
    with pytest.raises(AsrError, match=":2: expected"):
        read_corpus(put("metadata.csv", "LJ1-1|yes\nLJ1-2 no\n"))


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ("0 100 sil\n100 900 go -12.5\n900 900 sp\n900 1500 on\n///\n0 1500 no\n", "go on"),
        ("0 9000000 go\n", "go"),
        ("0.0 0.5 sil\n0.5 0.9 go\n", "go"),
        ("0 1 sil -1.0 SENT-START\n1 2 g -2.0 go\n2 3 ow -1.5\n3 4 sp -0.1\n", "go"),
        ("10 20 people\n", "10 20 people"),
        ("sil is a word\n", "sil is a word"),
    ],
)
def test_htk_labels(put, tmp_path, labels, words):
    put("a.wav"), put("a.lab", labels)
    assert texts(tmp_path) == {"a": words}


def test_an_entry_with_no_text_has_no_transcript_as_in_other_layouts(put):
    items = [{"audio_filepath": "a.wav", "text": "yes"}, {"audio_filepath": "b.wav"}]
    path = put("m.jsonl", lines(*items, {"audio_filepath": "c.wav", "text": None}))
    assert [u.words for u in read_corpus(path)] == [("yes",), None, None]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a.lab", "0 100000\n100000 900000 go\n900000 1000000 on\n1000000 2000000 now\n"),
        ("a.lab", "0.0 0.5 go on\n0.5 0.9 sil\n0.9 1.25 now\n"),
    ],
)
def test_timed_labels_may_be_empty_or_phrases(put, tmp_path, name, labels):
    put("a.wav"), put(name, labels)
    assert texts(tmp_path) == {"a": "go on now"}


@pytest.mark.parametrize("names", ["onset,offset", "tmin,tmax", "From,To"])
def test_times_that_are_named_as_a_pair(put, names):
    (found,) = read_corpus(put("m.csv", f"audio,{names},text\na.wav,1.5,3,yes\n"))
    assert (found.audio.start, found.audio.end) == (1.5, 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "audio,startMs,text\na.wav,1500,yes\n"),
        ("m.jsonl", '{"audio": "a.wav", "start_ms": 1500}\n'),
    ],
)
def test_unknown_times_are_not_ignored(put, name, content):
    with pytest.raises(AsrError, match="looks like a time"):
        read_corpus(put(name, content))


def test_what_pandas_and_spreadsheets_put_for_a_missing_value_is_no_word(put):
    items = {"audio": "a.wav", "text": "yes"}, {"audio": "b.wav", "text": float("nan")}
    for path in put("m.jsonl", lines(*items)), put("m.csv", "audio,text\na.wav,yes\nb.wav,#NAME?\n"):
        assert [u.words for u in read_corpus(path)] == [("yes",), None]


def test_each_line_of_a_cell_may_have_a_speaker_label(put):
    (found,) = read_corpus(put("m.csv", 'audio,text\na.wav,"ANNA: yes\nBOB: no"\n'))
    assert Normaliser().words(found.words) == ["yes", "no"]
