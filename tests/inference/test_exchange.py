import struct
from dataclasses import replace

import kaldiio
import numpy as np
import pytest

import asr
from asr.corpus.read import read_corpus
from asr.corpus.stored import read_features
from asr.corpus.survey import refuse_long, survey
from asr.corpus.utterance import StoredFeatures
from asr.experiment.frontend import frontend_of
from asr.inference.feature_files import FeatureFiles
from asr.inference.features import extract
from asr.inference.transcriber import Wanted
from asr.search.beam import Beam, search
from asr.search.graph import Graph
from asr.system.options import Step
from frontends.cepstra import Mfcc

MONOPHONE = {"monophone": {"iterations": 4, "alignments": 2}}


@pytest.fixture(scope="module")
def exported(demo_test, context):
    utterances = survey(read_corpus(demo_test))[0]
    frontend = frontend_of("demo", ["frontend=[mfcc]"], utterances, context)
    return list(extract(frontend, utterances, context.pool, []))


def write(path, form, pairs):
    FeatureFiles(path, form, [u for u, _ in pairs]).write(iter(pairs), 0.01)
    return path


def test_the_command_writes_what_kaldiio_reads(cli, model_file, model, demo_test, tmp_path):
    assert cli("features", model_file, demo_test, "--out", tmp_path / "x.ark").returncode == 0
    by_script, by_archive = (
        kaldiio.load_scp(str(tmp_path / "x.scp")),
        dict(kaldiio.load_ark(str(tmp_path / "x.ark"))),
    )
    assert set(by_archive) == {u.id for u in read_corpus(demo_test)}
    assert all(np.array_equal(by_script[key], frames) for key, frames in by_archive.items())
    assert by_script["test01-01"].shape == (210, model.system.frontend.info.dim)


@pytest.mark.parametrize("form", ["kaldi", "htk", "npz"])
def test_a_folder_of_features_is_a_corpus(exported, tmp_path, form):
    pairs = [(replace(exported[0][0], id="../odd:1"), exported[0][1]), *exported[1:3]]
    read = survey(read_corpus(write(tmp_path / "f", form, pairs)))[0]
    for found, (u, frames) in zip(read, pairs, strict=True):
        assert (found.id, found.words, found.speaker) == (u.id, u.words, u.speaker)
        assert np.array_equal(read_features(found.features), frames) and found.seconds == len(frames) * 0.01
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


def test_htk_and_npz_layouts(exported, tmp_path):
    u, frames = exported[0]
    content = (write(tmp_path / "htk", "htk", exported[:1]) / f"{u.id}.htk").read_bytes()
    assert struct.unpack(">iihH", content[:12]) == (len(frames), 100_000, 52, 9)
    assert np.array_equal(np.load(write(tmp_path / "x.npz", None, exported[:1]))[u.id], frames)


def test_compressed_features_are_read(exported, tmp_path):
    frames = exported[0][1]
    kaldiio.save_ark(str(tmp_path / "c.ark"), {"a": frames}, compression_method=2)
    assert np.allclose(read_features(StoredFeatures(tmp_path / "c.ark", "2")), frames, atol=1)
    scale = 2 * 32767 / np.ptp(frames, axis=0)  # the HTK Book's A and B
    shift = (frames.max(axis=0) + frames.min(axis=0)) * 32767 / np.ptp(frames, axis=0)
    parts = scale.astype(">f4"), shift.astype(">f4"), np.round(scale * frames - shift).astype(">i2")
    header = struct.pack(">iihH", len(frames) + 4, 100_000, 26, 6 | 0o2000 | 0o10000)
    (tmp_path / "c.mfc").write_bytes(header + b"".join(part.tobytes() for part in parts) + b"\0\0")
    assert np.allclose(read_features(StoredFeatures(tmp_path / "c.mfc")), frames, atol=0.01)


def test_pickles_in_archives_are_refused(tmp_path):
    kaldiio.save_ark(str(tmp_path / "p.ark"), {"a": np.ones((2, 2))}, write_function="pickle")
    with pytest.raises(asr.AsrError, match="no whole Kaldi"):
        read_features(StoredFeatures(tmp_path / "p.ark", "2"))


def test_precomputed_features_train_as_audio_does(exported, small_config, demo_test, tmp_path):
    def run(path, head):
        sets = {"name": "demo", "train": str(path), "test": str(path)}
        changes = {"corpus": sets, "frontend": [head, "cmn", "deltas"], "train": [MONOPHONE]}
        return asr.run(small_config | changes, jobs=1)

    folder = write(tmp_path / "f", None, exported)
    result = run(folder, "precomputed")
    hearing = replace(result.system, frontend=replace(result.system.frontend, source=Step(Mfcc())))
    for system, corpus in (result.system, folder), (hearing, demo_test):
        found = asr.Model(system).transcribe_all(read_corpus(corpus), Wanted(confidence=False))
        assert {done.id: tuple(done.text.split()) for done in found} == result.sets["test"].hypotheses
    assert result.sets["test"].score.wer < 30
    for path, head, message in [
        (folder, "mfcc", "features but no audio"),
        (folder, {"precomputed": {"dim": 12}}, "dim: 13"),
        (demo_test, "precomputed", "feats.scp"),
    ]:
        with pytest.raises(asr.AsrError, match=message):
            run(path, head)


def test_overlong_utterances_are_refused(exported):
    refuse_long([replace(exported[0][0], seconds=300)])
    with pytest.raises(asr.AsrError, match=r"text:1: 'test01-01' lasts 301 s"):
        refuse_long([replace(exported[0][0], seconds=301)])


def test_hmmlearn_finds_the_same_likelihood(whole_words, spoken):
    pytest.importorskip("hmmlearn")
    word = whole_words.align(spoken[1].samples, spoken[1].words, whole_words.rate).words[0]
    frames = whole_words.features(spoken[1].samples, whole_words.rate)[
        round(word.start * 100) : round(word.end * 100)
    ]
    acoustic, hmm = whole_words.system.model, whole_words.to_hmmlearn()[word.text]
    pdfs = np.flatnonzero(acoustic.tying.pdf_phone == acoustic.tying.phones.index(word.text))
    states = np.arange(len(pdfs) + 1)
    arcs, final = (states[:-1], states[1:], np.zeros(len(pdfs))), np.where(states == states[-1], 0, -np.inf)
    chain = Graph.of_arcs(np.append(-1, pdfs), np.full(len(states), -1), final, arcs, states[:1])
    ours = search(chain, acoustic, frames, [0, len(frames)], Beam())
    theirs, path = hmm.decode(frames)
    assert np.array_equal(path + 1, ours.path)
    assert theirs + np.log(hmm.transmat_[-1, 0]) == pytest.approx(ours.scores[0], rel=1e-5)


def test_models_come_back_from_hmmlearn(whole_words, model, spoken, tmp_path):
    pytest.importorskip("hmmlearn")
    hmms, rate = whole_words.to_hmmlearn(), whole_words.rate
    whole_words.from_hmmlearn(hmms).save(tmp_path / "back.asr")
    back = asr.load(tmp_path / "back.asr")
    assert np.array_equal(back.system.model.gmm.packed, whole_words.system.model.gmm.packed)
    assert (
        back.transcribe(spoken[1].samples, rate).words
        == whole_words.transcribe(spoken[1].samples, rate).words
    )
    few = {word: hmms[word] for word in spoken[1].words}
    assert (
        set()
        < set(whole_words.from_hmmlearn(few).transcribe(spoken[1].samples, rate).text.split())
        <= set(few)
    )
    hmms["yes"].transmat_[:] = 1 / hmms["yes"].n_components
    with pytest.raises(asr.AsrError, match="'yes' must run left to right"):
        whole_words.from_hmmlearn(hmms)
    with pytest.raises(asr.AsrError, match="context-dependent"):
        model.to_hmmlearn()
