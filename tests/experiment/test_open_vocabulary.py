"""When a vocabulary opens, and what users then get."""

import numpy as np
import pytest

import asr
from asr.config.schema import LmConfig
from asr.corpus.audio import load_audio
from asr.experiment.new_words import Opening
from asr.language.estimate import estimate_ngram
from asr.language.open_vocabulary import HeldOutText
from asr.language.pipeline import TextPipeline
from asr.report.description import describe


def zipf_text(seed, size, exponent=1.3):
    rng = np.random.default_rng(seed)
    return [[f"w{rank}" for rank in rng.zipf(exponent, 8)] for _ in range(size)]


def opens(transcripts, given=None, **options):
    opening = Opening(LmConfig(**options), given, TextPipeline("letters"), None)
    return opening.held_out(transcripts) is not None


@pytest.mark.parametrize("source", ["transcripts", "other text", "the same text", "both"])
def test_held_out_text_foretells_the_rate_of_new_words(source):
    transcripts, other, fresh = (zipf_text(seed, 1000) for seed in range(3))
    text = {"other text": other, "both": transcripts + other}.get(source, transcripts)
    given = (
        None if source == "transcripts" else estimate_ngram(other if source == "both" else text).word_graph()
    )
    held, lm = HeldOutText.of(transcripts, given, source in ("transcripts", "both")), estimate_ngram(text)
    known = set(lm.words)
    assert held.rate == pytest.approx(np.mean([w not in known for words in fresh for w in words]), abs=0.015)
    assert held.rate < held.share(lm.word_graph()) < 0.9


def test_only_estimated_models_of_open_tasks_open_unasked():
    text, given = zipf_text(0, 1000), estimate_ngram(zipf_text(1, 1000)).word_graph()
    assert opens(text) and opens(text, given, text="other.txt") and opens(text, given, open=True)
    assert not opens(text, given) and not opens(text, open=False)
    assert not opens(text * 2) and not opens(zipf_text(0, 1000, exponent=3))


@pytest.fixture(scope="module")
def without_a_word(small_config, tmp_path_factory):
    """The demo in letters, with a language model that lacks its test set's commonest long word."""
    inputs = asr.check(small_config)[1]
    spoken = [word for u in inputs.tests["test"].utterances for word in u.words if len(word) > 3]
    word, path = max(sorted(spoken), key=spoken.count), tmp_path_factory.mktemp("text") / "text.txt"
    kept = ([w for w in u.words if w != word] for u in inputs.train.utterances)
    kin = [[f"o{word}"], [f"{word}s"], [f"{word}ing"]]  # the demo has too few words to teach spelling
    path.write_text("\n".join(map(" ".join, [*kept, *kin])), encoding="utf-8")
    return word, small_config | {"lexicon": "graphemes", "lm": {"text": str(path), "open": True}}


def test_a_saved_model_spells_a_new_word_in_every_kind_of_output(without_a_word, tmp_path):
    word, config = without_a_word
    run = asr.run(config, tmp_path / "run", {"decode.lm_weight": 8}, jobs=1)
    test, model = run.sets["test"], asr.load(tmp_path / "run/model.asr", jobs=1)
    assert word not in model.system.lm.words
    spelt = [u for u in test.utterances if word in u.words and word in test.hypotheses[u.id]]
    audio = np.concatenate([*(load_audio(u, model.rate) for u in spelt), np.zeros(model.rate, np.float32)])
    result = model.transcribe(audio, model.rate, nbest=3, lattice=True)
    assert word in result.text.split()
    assert all(segment.text == segment.alternatives[0].text for segment in result.segments)
    assert all(w.start < w.end and 0 < w.confidence < 1 for w in result.words)
    stream = model.stream(model.rate)
    *_, partial = map(stream.feed, np.array_split(np.resize(audio, 15 * model.rate), 50))
    early = partial.split()[:-4]
    assert word in early and early == stream.finish().text.split()[: len(early)]
    assert model.using(words=["no"], loop=True).system.lm.subwords is None


def test_check_claims_a_floor_only_for_a_closed_vocabulary(without_a_word):
    for is_open in (True, False):
        said = "\n".join(describe(asr.check(without_a_word[1], {"lm.open": is_open})[1]))
        assert ("floor" in said, "subword" in said) == (not is_open, is_open)


def test_what_cannot_open_is_refused(small_config, tmp_path):
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0;\ngrammar g;\npublic <s> = one two;", encoding="utf-8")
    for change, problem in [
        ({"lm": {"path": str(tmp_path / "g.jsgf"), "open": True}}, "grammar"),
        ({"lm": {"phones": True, "open": True}}, "n-gram model of words"),
        ({"lm": {"open": True}, "lexicon": {"g2p": False}}, "g2p is off"),
        ({"lm": {"open": True}, "train": ["whole_word"]}, "whole_word"),
    ]:
        with pytest.raises(asr.AsrError, match=problem):
            asr.check(small_config | change)
