import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import asr
from asr.acoustic.word_fit import logistic
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.language.estimate import estimate_ngram
from asr.language.grammar import word_list_graph
from asr.search.lattice.words import PRIOR_MEAN, fitted_calibration
from asr.search.spotting import BONUS, Spotter
from asr.system.rejection import is_grammar

NOISE = np.random.default_rng(0).normal(0, 0.03, 48000)


def streamed(model, samples):
    stream = model.stream(model.rate)
    stream.feed(samples)
    return stream.finish()


@pytest.fixture(scope="module")
def known(demo_test):
    """Training speech: the small test model is poor on a new voice in one utterance."""
    utterances = read_corpus(demo_test.parent / "train")[:48]
    return [SimpleNamespace(words=u.words, samples=load_audio(u, 16000)) for u in utterances]


@pytest.fixture(scope="module")
def long_ones(known):
    return [u for u in known if len(u.words) >= 3][:10]


def test_only_grammars_and_lists_count_as_grammars():
    assert all(is_grammar(word_list_graph(["a", "b c"], loop=loop)) for loop in (False, True))
    assert not any(is_grammar(estimate_ngram([("a", "b")] * 3, order=n).word_graph()) for n in (1, 2, 3))


def test_sentences_outside_a_list_are_rejected_and_those_in_it_are_not(model, long_ones):
    listed = model.using(words=[" ".join(u.words) for u in long_ones[:5]])
    for recognise in (lambda x: listed.transcribe(x, model.rate, nbest=2), lambda x: streamed(listed, x)):
        found = [recognise(u.samples) for u in long_ones]
        assert [t.text.lower() for t in found[:5]] == [" ".join(u.words).lower() for u in long_ones[:5]]
        assert [t.rejected for t in found] == [""] * 5 + ["out of grammar"] * 5
        assert not any(t.words or t.segments[0].alternatives for t in found[5:])
    assert listed.using(reject=False).transcribe(long_ones[-1].samples, model.rate).words


@pytest.mark.parametrize("mbr", [False, True])
def test_without_rejection_a_result_is_still_a_sentence_or_marked(model, spoken, mbr):
    sentences = [" ".join(w for u in spoken[i : i + 3] for w in u.words) for i in range(6)]
    system = model.using(words=sentences, reject=False).system
    strict = asr.Model(replace(system, decode=system.decode.model_copy(update={"mbr": mbr})))
    legal = {sentence.lower() for sentence in sentences}
    for samples in (spoken[0].samples[:4000], *(u.samples for u in spoken[:4])):
        done = strict.transcribe(samples, model.rate, nbest=3)
        assert {one.text.lower() for one in done.segments[0].alternatives} <= legal
        for one in (
            done,
            streamed(strict, samples),
            strict.transcribe(samples, model.rate, confidence=False),
        ):
            assert (one.text.lower() in legal and not one.rejected) or (one.rejected and not one.words)


def test_rescoring_with_a_grammar_that_has_no_path_rejects(model, long_ones):
    grammar = word_list_graph([" ".join(long_ones[1].words)], loop=False)
    done = model.transcribe(long_ones[0].samples, model.rate, rescore=grammar)
    assert (done.text, done.rejected) == ("", "out of grammar")


def test_noise_and_silence_are_marked_as_no_speech(model, spoken):
    for ready in (model, model.using(words=list(spoken[0].words))):
        for samples in (NOISE, np.zeros(16000), np.zeros(40 * 16000)):
            done = ready.transcribe(samples, model.rate)
            assert (done.text, done.rejected) == ("", "no speech")
        assert streamed(ready, NOISE).rejected == "no speech"
    assert model.stream(model.rate).finish().rejected == "no speech"


def test_a_run_marks_what_it_rejects(small_config, spoken, tmp_path):
    (tmp_path / "words.txt").write_text(" ".join(spoken[0].words) + "\n")
    run = asr.run(small_config | {"lm": {"words": str(tmp_path / "words.txt")}}, jobs=1)
    result = run.sets["test"]
    assert set(result.rejected) == {key for key, words in result.hypotheses.items() if not words}
    assert spoken[0].id not in result.rejected and len(result.rejected) > 0.8 * len(spoken)
    assert run.as_dict()["sets"]["test"]["rejected"] == result.rejected


def test_calibration_recovers_planted_coefficients_and_stays_finite_with_no_errors():
    rng = np.random.default_rng(0)
    rows, planted = rng.normal(0, 0.5, (40000, len(PRIOR_MEAN))), PRIOR_MEAN / 2
    right = rng.random(len(rows)) < logistic(rows @ planted)
    assert fitted_calibration(rows, right) == pytest.approx(planted, abs=0.1)
    assert np.abs(fitted_calibration(np.abs(rows[:50]), np.ones(50, bool))).max() < 10


def test_a_tuned_model_keeps_its_own_calibration(small_config, spoken, tmp_path):
    system = asr.run(small_config | {"decode": {}}, jobs=1).system
    asr.Model(system).save(tmp_path / "model.asr")
    own, plain = asr.load(tmp_path / "model.asr"), asr.Model(replace(system, calibration=None))
    assert np.array_equal(own.system.calibration, system.calibration)
    assert (
        own.transcribe(spoken[0].samples, own.rate).words
        != plain.transcribe(spoken[0].samples, own.rate).words
    )


def test_confidence_falls_in_noise(model, long_ones):
    def mean(level):
        noisy = (
            u.samples + level * u.samples.std() * np.resize(NOISE / 0.03, len(u.samples)) for u in long_ones
        )
        return np.mean([w.confidence for x in noisy for w in model.transcribe(x, model.rate).words])

    assert mean(0.2) < mean(0) - 0.05


def test_the_spotter_finds_a_planted_phrase_with_or_without_its_pause(model):
    tying = model.system.model.tying
    a, b = tying.phones[2:4]
    spotter = Spotter.of([[[a], [b]]], tying)
    _, offsets, pdfs, _ = spotter.chains
    states = pdfs[offsets[:-1]]
    for own in (states, states[tying.pdf_phone[states] != 0]):
        leads, path = np.full((80, tying.n_pdfs), -9.0), np.repeat(own, 3)
        leads[20 + np.arange(len(path)), path] = -BONUS / 2
        (match,) = spotter.matches(leads)
        assert (match.start, match.stop) == (20, 20 + len(path))
        assert match.lead == pytest.approx(-BONUS / 2, abs=0.01)


def test_keywords_are_found_in_long_audio_even_if_the_language_model_lacks_them(model, known):
    audio, edges = (
        np.concatenate([u.samples for u in known]),
        np.cumsum([0, *(len(u.samples) / 16000 for u in known)]),
    )
    words = [w for u in known for w in u.words]
    word = max((w for w in words if len(w) > 5), key=words.count)
    spans = [edges[i : i + 2] for i, u in enumerate(known) for w in u.words if w == word]
    others = estimate_ngram([[w for w in u.words if w != word] for u in known], order=2).word_graph()
    for ready in (model, model.using(lm=others)):
        found = ready.find_keywords(audio, [word.title()], 16000)
        right = [hit for hit in found if any(a <= hit.start < hit.end <= b + 0.02 for a, b in spans)]
        assert len(right) >= 0.7 * max(len(spans), len(found))
        assert all(hit.text == word.title() and 0.5 <= hit.confidence <= 1 for hit in found)
    with pytest.raises(asr.AsrError, match="no phrase"):
        model.find_keywords(audio, [" "], 16000)


def test_the_command_lists_keywords_and_names_rejections(cli, model_file, long_ones, tmp_path):
    phrase = " ".join(long_ones[0].words[:2])
    (tmp_path / "phrases.txt").write_text(f"{phrase}\n")
    soundfile.write(tmp_path / "said.wav", long_ones[0].samples, 16000)
    soundfile.write(tmp_path / "noise.wav", NOISE, 16000)
    given = model_file, tmp_path / "said.wav", tmp_path / "noise.wav", "--keywords", tmp_path / "phrases.txt"
    done = cli("transcribe", *given)
    name, start, end, _, text = done.stdout.strip().split(" ", 4)
    assert (name, text) == ("said", phrase) and float(start) < float(end)
    assert "1 rejected as no speech: noise" in done.stderr
    items = {item["id"]: item for item in json.loads(cli("transcribe", *given, "--format", "json").stdout)}
    assert items["noise"]["rejected"] == "no speech" and items["said"]["keywords"][0]["word"] == phrase
