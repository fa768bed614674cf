import gzip
import json

import pytest

from asr.corpus.read import read_corpus
from asr.corpus.utterance import AudioSource
from asr.errors import AsrError


@pytest.mark.parametrize(
    "table",
    [
        'audio,text,speaker,start,end\na b.wav,"yes, sir",Ann Lee,0.5,1.25\n',
        "\ufeffMy corpus;;\r\n\r\nFile Name;TEXT;Speaker ID;Start (s);End (s)\r\n;;;;\r\n"
        "a b.wav;yes, sir;Ann Lee;0,5;1,250",
        'path\tsentence\tclient_id\toffset\tduration\na b\t"yes, sir"\tAnn Lee\t0,5\t0,75\n',
        'audio, text, speaker, start, end,\na b.wav, "yes,\nsir", Ann Lee, 0.5, 1.25,\n',
        'audio\ttext\tspeaker\tstart\tend\na b.wav\t"yes,\nsir"\tAnn Lee\t0.5\t1.25\n',
    ],
    ids=["clean", "spreadsheet", "tabs", "typed", "two-line cell"],
)
def test_tables_as_people_save_them(put, table):
    audio = put("a b.wav")
    (u,) = read_corpus(put("list.CSV", table))
    assert (u.id, u.words, u.speaker, u.recording) == ("a_b-00000500", ("yes,", "sir"), "Ann_Lee", "a_b")
    assert u.audio == AudioSource(audio, start=0.5, end=1.25)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a.wav,yes\n", "no header"),
        ("audio,text\na.wav,yes, sir\n", ":2: too many cells"),
        ("audio,text,\na.wav,yes, sir\n", ":2: too many cells"),
        ('audio,text\na.wav,"yes\nb.wav,no\n', ":2: a quote"),
        ("audio,text\n,yes\n", ":2: this row names no audio"),
        ("audio,text\na.wav,yes\na.wav,no\n", ":3: the id 'a' is already used"),
        ('audio,start\na.wav,"1,250"\n', ":2: .*ambiguous"),
        ("audio,start\na.wav,0:01\n", ":2: .*seconds"),
        ("audio,start_ms\na.wav,10\n", "'start_ms' looks like a time"),
        ("audio,text,sentence\na.wav,a,b\n", "could both be the text"),
        ("audio,Transcipt\na.wav,yes\n", "'Transcipt'.*'transcript'"),
        ("audio,channel\na.wav,left\n", "channel 'left'"),
        ("audio,text\nTotal\n", ":2: this row ends before"),
        ("audio,text\n", "no utterances"),
    ],
)
def test_bad_tables_name_the_cause(put, table, message):
    with pytest.raises(AsrError, match=message):
        read_corpus(put("list.csv", table))


def test_common_voice_keeps_its_quotes(put, tmp_path):
    audio = put("clips/a.mp3")
    put("train.tsv", 'path\tsentence\na.mp3\t"Go on\nb.mp3\tnow" he said\n')
    put("test.tsv", "path\tsentence\n")
    a, b = read_corpus(tmp_path, part="train")
    assert (a.audio.path, a.words, b.words) == (audio, ('"Go', "on"), ('now"', "he", "said"))


SOURCE = {"type": "file", "channels": [0, 1], "source": "r.wav"}
RECORDING = {"id": "r", "sources": [SOURCE], "duration": 9.0}
SUPERVISION = {"id": "s", "recording_id": "r", "start": 1, "duration": 2, "channel": 1, "text": "go on"}
CUT = {"id": "c", "start": 3, "channel": 1, "recording": RECORDING, "type": "MonoCut", "duration": 4}


def jsonl(*items):
    return gzip.compress("".join(json.dumps(item) + "\n" for item in items).encode())


def test_lhotse_recordings_with_supervisions(put, tmp_path):
    audio = put("r.wav")
    recordings = put("x_recordings_dev.jsonl.gz", jsonl(RECORDING))
    assert [(u.audio, u.words) for u in read_corpus(recordings)] == [(AudioSource(audio), None)]
    supervisions = put("x_supervisions_dev.jsonl.gz", jsonl({**SUPERVISION, "speaker": "ann"}))
    (u,) = read_corpus(tmp_path, part="dev")
    assert (u.id, u.words, u.speaker, u.recording) == ("s", ("go", "on"), "ann", "r")
    assert u.audio == AudioSource(audio, start=1, end=3, channel=1)
    assert read_corpus(recordings) == read_corpus(supervisions) == [u]


def test_lhotse_supervisions_are_timed_from_their_cut(put):
    first = {**CUT, "supervisions": [SUPERVISION]}
    second = {**CUT, "id": "d", "start": 5, "supervisions": [{**SUPERVISION, "start": -1}]}
    (u,) = read_corpus(put("cuts.jsonl.gz", jsonl(first, second)))
    assert (u.audio.start, u.audio.end) == (4, 6)


def test_lhotse_supervisions_keep_their_channel_in_a_multi_cut(put):
    cut = {**CUT, "type": "MultiCut", "channel": [0, 1], "supervisions": [SUPERVISION]}
    assert read_corpus(put("cuts.jsonl.gz", jsonl(cut)))[0].audio.channel == 1


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({**RECORDING, "transforms": [{"name": "Speed"}]}, "has transforms"),
        ({**RECORDING, "sources": [{**SOURCE, "type": "command"}]}, "--allow-commands"),
        ({**RECORDING, "sources": [{**SOURCE, "type": "url"}]}, "type 'url'"),
        ({**RECORDING, "sources": []}, "wrong type"),
        ({**CUT, "type": "MixedCut"}, "not plain audio"),
        ({**CUT, "start": "soon"}, "wrong type"),
        ({"sound": "a.wav"}, "not a lhotse"),
    ],
)
def test_lhotse_refusals(put, item, message):
    with pytest.raises(AsrError, match=f"gz:1: .*{message}"):
        read_corpus(put("cuts.jsonl.gz", jsonl(item)))
