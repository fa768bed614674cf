"""Whatever damage a file has, reading it gives a result or an AsrError."""

import gzip
import io
import json
import os
import random
import re

import kaldiio
import numpy as np
import pytest
import soundfile

from asr.config.schema import load_config
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.stored import read_features, write_htk
from asr.corpus.survey import refuse_long, survey
from asr.corpus.utterance import StoredFeatures
from asr.errors import AsrError
from asr.language.estimate import estimate_ngram
from asr.language.grammar import read_word_list
from asr.language.lexicon_file import read_lexicon
from asr.language.read import read_language_model
from asr.language.sentences import read_sentences
from asr.scoring.transcripts import read_folding, read_hypotheses, read_speakers, read_transcripts
from asr.scoring.wer import score

ROUNDS = int(os.environ.get("ASR_FUZZ_ROUNDS", 120))
AWKWARD = [
    *"\n\t\r\\\"'()[]{}<>|*+/=;:,.#&!?~-%\0 \ufeff\u2028²٣",
    *("-1", "0", "1e999", "-1e999", "1e39", "nan", "inf", "1,5", "null", "true", "[]", "{}", "..", "*a"),
    *("&a", "<s>", "</s>", "\\data\\", "\\end\\", "\\ud800", "\\u0000"),
    *("", "9" * 30, "9" * 5000, "x" * 300, "(" * 1200, "[" * 1200),
]
ARPA = (
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99 <s> -0.3\n-0.5 </s>\n-0.5 a -0.2\n-0.7 b\n\n"
    "\\2-grams:\n-0.1 <s> a\n-0.2 a b\n\n\\end\\\n"
)
JSGF = """#JSGF V1.0;
grammar g;
public <a> = /2/ go <b>+ | /0.5/ [now] ("x y" | <NULL>)* {tag};
<b> = up [<b>]; // c
"""
YAML = """extends: demo
corpus:
  train: {path: t, augment: [{speed: {}}]}
  test: {a: x, b: y}
lm: {text: train, order: 2}
frontend: [{mfcc: &a {num_ceps: 12}}, cmn, deltas]
train:
  - monophone: {iterations: 3}
  - triphone
adapt: [fmllr]
decode: {beam: 1e1}
"""
RECORDING = {"id": "r", "duration": 0.1, "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}
SUPERVISION = {"id": "s", "recording_id": "r", "start": 0, "duration": 0.05, "channel": 0, "text": "a b"}
CUT = {"id": "c", "type": "MonoCut", "start": 0, "duration": 0.1, "channel": 0, "recording": RECORDING}
KALDI = {"wav.scp": "r a.wav\n", "segments": "u r 0.0 0.05 0\nv r 0.05 -1\n", "text": "u a b\nv\n"}
CORPORA = {
    "kaldi": KALDI | {"utt2spk": "u s\nv s\n"},
    "features": {"feats.scp": "u a.htk\nv a.ark:2\nw a.npz:x\n", "frame_shift": "0.01\n"},
    "sphinx": {"etc/x_train.fileids": "a\n", "etc/x_train.transcription": "<s> a b(2) </s> (a)\n"},
    "csv": {"x.csv": 'audio,text,speaker,start,end,channel\na.wav,"a, b",s,0,0.05,0\n'},
    "tsv": {"x.tsv": "id\tpath\tsentence\toffset\tduration\nu\ta\ta b\t0,01\t0,05\n"},
    "mlf": {"x.mlf": '#!MLF!#\n"*/a.lab"\n0 100 sil\n100 200 \\303\\251 -1.5\nb\n.\n'},
    "cuts": {"cuts.jsonl": json.dumps(CUT | {"supervisions": [SUPERVISION]})},
    "lhotse": {"recordings.jsonl": json.dumps(RECORDING), "supervisions.jsonl": json.dumps(SUPERVISION)},
    "librispeech": {"1-2.trans.txt": "a A B\n"},
    "timit": {"a.phn": "0 100 h#\n100 200 aa\n", "a.wrd": "100 200 ah\n"},
    "folder": {"a.lab": "0 100 a\n100 200 b\n"},
}
TEXTS = {
    "arpa": (ARPA, lambda path: read_language_model(path).validate()),
    "jsgf": (JSGF, lambda path: read_language_model(path).validate()),
    "words": ("yes\nno thanks\n", lambda path: read_word_list(path, loop=True).validate()),
    "lexicon": (";;; c\nA AH0\nA(2) EY1 # c\n<sil> SIL\n", read_lexicon),
    "probabilities": ("a\t1.0\t0.2\t@ 2\nb\t0.5\t0.3\tb\n", read_lexicon),
    "sentences": (
        "u1 a b\nu2 b <unk> c\n",
        lambda path: estimate_ngram(read_sentences(path, ids=True)).word_graph(),
    ),
    "text": ("u a b\nv\n", lambda path: score(read_transcripts(path), {"u": ("a",)}).wer),
    "trn": ("a b (u)\n<s> c </s> (v -12.5)\n", lambda path: read_hypotheses(path, {"u", "v"})),
    "utt2spk": ("u s\nv s\n", lambda path: read_speakers(path, {"u", "v"})),
    "folding": ("ao aa\nq\n", read_folding),
    "yaml": (YAML, lambda path: load_config(path).as_yaml()),
}


def damaged_text(text, rng):
    tokens = re.findall(r"[\w.]+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(tokens)), rng.choice(tokens)
        tokens[at] = rng.choice([rng.choice(AWKWARD)] * 3 + [tokens[at] + rng.choice(AWKWARD), other, ""])
    content = "".join(tokens).encode()
    return damaged_bytes(content, rng) if content and rng.random() < 0.15 else content


def damaged_bytes(content, rng):
    if rng.random() < 0.3:
        return content[: rng.randrange(len(content))]
    changed = bytearray(content)
    for _ in range(rng.choice([1, 2, 5])):
        changed[rng.randrange(min(len(changed), rng.choice([48, 160, 1 << 20])))] = rng.choice(
            [0, 127, 255, rng.randrange(256)]
        )
    return bytes(changed)


def survive(path, contents, read):
    """The clean file must be read, and the damaged ones read or refused."""
    read()
    clean, refused = path.read_bytes(), 0
    for content in contents:
        path.write_bytes(content)
        try:
            read()
        except AsrError as error:
            refused += bool(str(error))
        except Exception as error:
            error.add_note(f"{path.name} held {re.sub(rb'(.)[9x([]{40,}', rb'...', content)[:600]!r}")
            raise
    path.write_bytes(clean)
    assert refused


def write_features(folder):
    frames = np.arange(24, dtype=np.float32).reshape(8, 3)
    write_htk(folder / "a.htk", frames, 0.01)
    kaldiio.save_ark(str(folder / "a.ark"), {"v": frames})
    kaldiio.save_ark(str(folder / "compressed.ark"), {"v": frames}, compression_method=2)
    kaldiio.save_ark(str(folder / "text.ark"), {"v": frames}, text=True)
    np.savez_compressed(folder / "a.npz", x=frames)
    np.save(folder / "a.npy", frames)


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(name, tmp_path):
    (text, read), rng = TEXTS[name], random.Random(name)
    (path := tmp_path / name).write_text(text)
    survive(path, (damaged_text(text, rng) for _ in range(ROUNDS)), lambda: read(path))


def test_gzipped_files(tmp_path):
    (path := tmp_path / "lm.gz").write_bytes(content := gzip.compress(ARPA.encode(), mtime=0))
    rng = random.Random(0)
    survive(path, (damaged_bytes(content, rng) for _ in range(ROUNDS)), lambda: read_language_model(path))


@pytest.mark.parametrize("layout", CORPORA)
def test_corpora(layout, tmp_path):
    files, rng = CORPORA[layout], random.Random(layout)
    soundfile.write(tmp_path / "a.wav", np.zeros(1600), 16000)
    write_features(tmp_path)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def read():
        for u in survey(read_corpus(tmp_path))[0]:
            " ".join([u.id, u.speaker or "", *(u.words or ())]).encode()
            if not u.audio.absent:
                load_audio(u, 16000)

    for name, text in files.items():
        survive(tmp_path / name, (damaged_text(text, rng) for _ in range(ROUNDS // len(files))), read)


@pytest.mark.parametrize("name", ["a.htk", "a.ark:2", "compressed.ark:2", "text.ark:2", "a.npz:x", "a.npy"])
def test_features(name, tmp_path):
    write_features(tmp_path)
    source, rng = (
        StoredFeatures(tmp_path / name.partition(":")[0], name.partition(":")[2]),
        random.Random(name),
    )
    content = source.path.read_bytes()
    survive(source.path, (damaged_bytes(content, rng) for _ in range(ROUNDS)), lambda: read_features(source))


@pytest.mark.parametrize("form", ["WAV", "FLAC", "NIST", "OGG"])
def test_audio(form, tmp_path):
    soundfile.write(clean := io.BytesIO(), np.sin(np.arange(800)) / 2, 8000, format=form)
    (path := tmp_path / "a.wav").write_bytes(clean.getvalue())
    rng = random.Random(form)

    def read():
        found, skipped = survey(read_corpus(path))
        if skipped:
            raise AsrError(skipped[0].reason)
        refuse_long(found)
        assert np.isfinite(load_audio(found[0], 16000)).all()

    survive(path, (damaged_bytes(clean.getvalue(), rng) for _ in range(ROUNDS // 2)), read)
