import json

import pytest

import asr
from asr.cli.score import references_at
from asr.errors import AsrError
from asr.scoring.files import score_files

SAID = {"u1": "Hello, world", "u2": "ça va"}
HEARD = {"u1": "hello word", "u2": ""}


@pytest.fixture
def counts(tmp_path):
    def score(*files):
        for name, text in files:
            (tmp_path / name).write_text(text, "utf-8", newline="")
        (found,) = score_files(references_at(tmp_path / files[0][0]), [tmp_path / files[-1][0]])
        return found.errors, found.words

    return score


@pytest.mark.parametrize(
    "reference",
    [("r.txt", "u1 Hello, world\nu2 ça va\n"), ("r.csv", 'id,text\nu1,"Hello, world"\nu2,ça va\n')],
)
@pytest.mark.parametrize(
    "hypotheses",
    [
        ("h.csv", "\ufeffID;Transcript\r\nu2;\r\n;\r\nu1;hello word\r\n"),
        ("h.csv", ",file,prediction\n0,wavs/u1.wav,hello word\n1,wavs/u2.wav,\n"),
        ("h.tsv", "id\ttext\nu1\thello word\nu2\t\n"),
        ("h.tsv", "u1\thello word\nu2\t\n"),
        ("h.json", json.dumps([{"id": id, "words": [], "text": t} for id, t in HEARD.items()], indent=1)),
    ],
)
def test_tables_score_as_kaldi_text_does(counts, reference, hypotheses):
    assert counts(reference, hypotheses) == (3, 4)


def test_one_file_may_hold_both_sides(counts):
    items = [{"audio_filepath": f"{id}.wav", "text": SAID[id], "pred_text": HEARD[id]} for id in SAID]
    assert counts(("nemo.jsonl", "\n".join(map(json.dumps, items)))) == (3, 4)
    assert counts(("both.csv", "id;reference;hypothesis\nu1;Hello, world;hello word\nu2;ça va;\n")) == (3, 4)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("u1,hello\n", "h.csv:1: no header"),
        ("id,said\nu1,hello\n", "no column holds the words"),
        ("id,text\nu1,hello, world\n", "h.csv:2: too many cells"),
        ("id,text\nu1,a\nu1,b\n", "h.csv:3: duplicate id"),
        ("id,text\n,a\n", "h.csv:2: this row has no id"),
    ],
)
def test_a_faulty_table_is_refused(counts, table, message):
    with pytest.raises(AsrError, match=message):
        counts(("r.txt", "u1 hello\n"), ("h.csv", table))


def test_a_program_may_give_text_by_id_or_in_order():
    for sides in (
        (SAID, HEARD),
        (list(SAID.values()), list(HEARD.values())),
        ("Hello, world, ça va", "hello word"),
    ):
        found = asr.score(*sides)
        assert (found.errors, found.words) == (3, 4)
    for sides, message in [
        ((["a", "b"], ["a"]), "1 hypotheses for 2"),
        ((SAID, ["a", "b"]), "only one side"),
        ((SAID, {"u1": None}), "'u1' is a NoneType"),
    ]:
        with pytest.raises(AsrError, match=message):
            asr.score(*sides)
