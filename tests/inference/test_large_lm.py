"""A model whose search uses a pruned language model gives the whole model's words, by every route."""

from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.language import ngram_graph
from asr.language.arpa import write_arpa
from asr.language.estimate import estimate_ngram
from asr.language.word_graph import WordGraph
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech


@pytest.fixture
def tiny_search(monkeypatch):
    monkeypatch.setattr(ngram_graph, "SEARCHED_NGRAMS", 0)


@pytest.fixture(scope="module")
def homophones(demo_run, tmp_path_factory):
    """Each word has a twin that sounds the same and is likelier alone. Only longer n-grams can tell."""
    folder, system = tmp_path_factory.mktemp("twins"), demo_run.system
    said = [u.words for u in demo_run.sets["test"].utterances]
    words = sorted({word for sentence in said for word in sentence})
    twins = [["filler", f"{word}x", "filler"] for sentence in said for word in sentence]
    write_arpa(estimate_ngram(said * 4 + twins * 5, smoothing="witten_bell"), folder / "lm.arpa")
    entries = system.lexicon_for(words).pronunciations
    lines = [f"{p.word}{end} {' '.join(p.phones)}\n" for p in entries for end in ("", "x")]
    (folder / "lexicon.txt").write_text("".join(lines))
    return {"lm": folder / "lm.arpa", "lexicon": folder / "lexicon.txt", "g2p": False}


def twins_in(words):
    return sum(word.endswith("x") and word not in ("x", "six") for word in words)


def test_transcripts_alternatives_and_saved_models(demo_run, spoken, homophones, tiny_search, tmp_path):
    asr.Model(demo_run.system).using(**homophones).save(tmp_path / "model.asr")
    model = asr.load(tmp_path / "model.asr")
    whole, samples = model.system.lm, spoken[1].samples
    alone = model.using(lm=whole.pruned).transcribe(samples, model.rate)
    assert twins_in(alone.text.split()) == len(spoken[1].words)
    mbr = asr.Model(replace(model.system, decode=model.system.decode.model_copy(update={"mbr": True})))
    for one, options in [(model, {"confidence": False}), (model, {}), (mbr, {})]:
        assert tuple(one.transcribe(samples, model.rate, **options).text.split()) == spoken[1].words
    (segment,) = model.transcribe(samples, model.rate, nbest=3, lattice=True).segments
    assert tuple(segment.alternatives[0].text.split()) == spoken[1].words
    assert min(word.confidence for word in segment.words) > 0.5
    edges = segment.lattice.edges
    ending = edges[(edges["source"] == segment.lattice.best().edges["target"][-1]) & (edges["word"] < 0)]
    language = segment.lattice.best().edges["language"].sum() + ending["language"][0]
    assert language == pytest.approx(whole.score(spoken[1].words), abs=1e-3)
    stream = model.stream(model.rate)
    stream.feed(samples)
    assert twins_in(stream.finish().text.split()) == len(spoken[1].words)


def test_a_damaged_pruned_model_is_refused():
    graph = WordGraph.of_transcripts([["a"]])
    with pytest.raises(ValueError, match="target is out of range"):
        replace(graph, pruned=replace(graph, target=np.array([7], np.int32))).validate()


def test_an_experiment_decodes_and_tunes_with_the_whole_model(demo_run, homophones, tiny_search, context):
    from asr.experiment.tuning import error_surface
    from asr.system.dataset import Dataset

    system = asr.Model(demo_run.system).using(**homophones).system
    speakers = Dataset.of(demo_run.sets["test"].utterances, context).speakers[:1]
    recogniser, count = Recogniser.of(system), sum(len(u.words) for u in speakers[0].utterances)
    recognition = recogniser.recognise(Speech(speakers[0]))
    assert sum(map(twins_in, recognition.passes[-1][0].alignment.transcripts())) > 0.8 * count
    assert sum(map(twins_in, recognition.transcripts())) < 0.1 * count
    language = asr.check(demo_run.config)[1].language
    errors = error_surface(
        recogniser, speakers, context, language, system.lexicon, np.array([16.0]), np.zeros(1)
    )
    assert errors.item() < 0.2 * count


def test_a_config_interpolates_its_texts(demo_run, small_config, tmp_path):
    _, inputs, _ = asr.check(small_config)
    train = inputs.train.utterances
    (near := tmp_path / "near.txt").write_text("".join(" ".join(u.words) + "\n" for u in train[::2]))
    write_arpa(estimate_ngram([["open", "zebra"]]), far := tmp_path / "far.arpa")
    for texts, best in ([far, near], "near.txt"), ([far, "train"], "training transcripts"):
        result = asr.run(small_config | {"lm": {"text": texts}}, jobs=1)
        (table,) = (note for note in result.notes if getattr(note, "title", "") == "Language model")
        assert table.columns["text"][table.columns["weight"] > 0.9].tolist() == [best]
        assert "zebra" in result.system.lm.words
    with pytest.raises(asr.AsrError, match=r"missing\.txt"):
        asr.check(small_config | {"lm": {"text": [near, tmp_path / "missing.txt"]}})
