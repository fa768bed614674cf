from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logsumexp

from asr.language.estimate import estimate_ngram
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.word_graph import WordGraph
from asr.search.beam import Beam, search_scores
from asr.search.compile import decoding_graph
from asr.search.lattice.build import word_lattices
from asr.search.lattice.rescore import rescored
from asr.search.lattice.words import best_words

FRAMES = 8


@pytest.fixture(scope="module", params=[(0, 0.0, 2), (1, 0.7, 3), (2, -1.5, 1)])
def case(request, toy):
    """One short utterance, with the score of every word string found by explicit expansion."""
    seed, penalty, order = request.param
    rng = np.random.default_rng(seed)
    tying, lm = toy.random_tying(rng), toy.random_lm(rng, order)
    scores, stay = rng.normal(0, 3, (FRAMES, tying.n_pdfs)), rng.uniform(0.2, 0.8, tying.n_pdfs)
    beam, graph = Beam(2.0, penalty, lattice_width=np.inf), decoding_graph(lm, toy.lexicon, tying)
    sounds = {}
    for words in toy.strings(FRAMES // 2):
        ways = [toy.chain_score(p, scores, stay) / 2 + w for p, w in toy.spellings(words, tying, FRAMES // 2)]
        if ways:
            sounds[words] = max(ways) - penalty * len(words)
    found = search_scores(graph, scores, stay, [0, FRAMES], beam)
    truth = {words: score + toy.searched_weight(lm, words) for words, score in sounds.items()}
    lattice = word_lattices(found, tying, beam)[0]
    return SimpleNamespace(found=found, tying=tying, beam=beam, sounds=sounds, truth=truth, lattice=lattice)


@pytest.fixture(scope="module")
def batch(toy):
    """Longer utterances, with an empty one and one too short for any phone."""
    rng = np.random.default_rng(5)
    tying, bounds, beam = toy.random_tying(rng), [0, 60, 60, 61, 150], Beam(3.0, 0.3, 20.0, lattice_width=4.0)
    graph = decoding_graph(toy.random_lm(rng, 3), toy.lexicon, tying)
    scores, stay = rng.normal(0, 6, (150, tying.n_pdfs)), np.full(tying.n_pdfs, 0.6)

    def run(beam=beam):
        return search_scores(graph, scores, stay, bounds, beam), tying, beam

    return run


def test_unpruned_lattice_holds_every_string_once_with_its_best_score(case):
    listed = case.lattice.nbest(10_000)
    assert {h.words: h.score for h in listed} == pytest.approx(case.truth, abs=3e-3)
    assert [h.score for h in listed] == sorted((h.score for h in listed), reverse=True)
    assert case.lattice.total() == pytest.approx(logsumexp(list(case.truth.values())), abs=1e-3)
    assert case.lattice.best().score == pytest.approx(case.found.scores[0], abs=1e-4)


def test_posteriors_give_the_expected_count_of_each_word(case):
    chances = np.exp(0.5 * np.array(list(case.truth.values())))
    posteriors = case.lattice.posteriors(0.5)
    for i, word in enumerate(case.lattice.words):
        expected = chances @ [words.count(word) for words in case.truth] / chances.sum()
        assert posteriors[case.lattice.edges["word"] == i].sum() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("width", [0.5, 2.0, 4.0])
def test_pruning_keeps_all_strings_within_the_width(case, width):
    floor = max(case.truth.values()) - width
    wanted = {words: score for words, score in case.truth.items() if score > floor}
    narrow = word_lattices(case.found, case.tying, replace(case.beam, lattice_width=width))[0]
    for lattice in (narrow, case.lattice.pruned(width)):
        kept = {h.words: h.score for h in lattice.nbest(10_000) if h.score > floor}
        assert kept == pytest.approx(wanted, abs=3e-3)
        assert len(lattice.edges) < len(case.lattice.edges)


def test_narrow_lattices_of_long_utterances_agree_with_wide_ones(batch):
    narrow, wide = word_lattices(*batch()), word_lattices(*batch(Beam(3.0, 0.3, 20.0, lattice_width=6.0)))
    for a, b in zip(narrow[::3], wide[::3], strict=True):
        floor = a.best().score - 3.0
        first, second = ({h.words: h.score for h in x.nbest(3000) if h.score > floor} for x in (a, b))
        assert 10 < len(first) < 3000
        assert first == pytest.approx(second, abs=1e-2)


def test_best_words_have_the_times_of_the_best_path(batch):
    found, tying, beam = batch()
    spans = found.alignment.words(tying)
    expected = [
        (u, found.graph.words[label].word, start - found.bounds[u], stop - found.bounds[u])
        for label, start, stop, u in zip(*spans, strict=True)
    ]
    words = best_words(found, tying, beam, mbr=False)
    assert [(u, *word[:3]) for u, each in enumerate(words) for word in each] == expected
    assert words[1] == words[2] == []


def test_homophones_that_tie_fall_as_in_the_search(toy):
    rng = np.random.default_rng(0)
    tying, beam = toy.random_tying(rng), Beam(lattice_width=3.0)
    words = ("o", "oh", "owe", "see", "sea")
    lexicon = Lexicon(tuple(Pronunciation(w, ("a",) if w[0] == "o" else ("b", "c")) for w in words))
    graph = decoding_graph(estimate_ngram([words], order=1).word_graph(), lexicon, tying)
    scores, stay = rng.normal(0, 6, (200, tying.n_pdfs)), np.full(tying.n_pdfs, 0.6)
    found = search_scores(graph, scores, stay, [0, 100, 200], beam)
    assert [x.best().words for x in word_lattices(found, tying, beam)] == found.alignment.transcripts()


def test_a_lattice_that_is_too_dense_keeps_its_best_strings(batch, monkeypatch):
    full = word_lattices(*batch())[0]
    monkeypatch.setattr("asr.search.lattice.build.EDGES_PER_FRAME", 0)
    monkeypatch.setattr("asr.search.lattice.build.SPARE_EDGES", 30)
    cut = word_lattices(*batch())[0]
    assert 30 < len(cut.edges) == len(cut.pruned(np.inf).edges) < 40 < len(full.edges)
    assert [h.words for h in cut.nbest(3)] == [h.words for h in full.nbest(3)]


def test_mbr_words_follow_one_another(batch):
    for words, length in zip(best_words(*batch(), mbr=True), [60, 0, 1, 89], strict=True):
        times = [0, *(t for word in words for t in (word.start, word.stop)), length]
        assert times == sorted(times)
        assert all(word.start < word.stop and 0 < word.confidence <= 1 for word in words)


def test_a_search_without_a_trellis_is_refused(batch):
    with pytest.raises(ValueError, match="lattice_width"):
        word_lattices(*batch(Beam()))


@pytest.mark.parametrize("words", [("a", "ab", "abb", "abc", "ca"), ("AB", "CA", "other")])
def test_rescoring_replaces_the_language_model_exactly(case, toy, words):
    lm = toy.random_lm(np.random.default_rng(9), 3, words)
    expected = {s: score + lm.score(s) for s, score in case.sounds.items() if lm.score(s) > -np.inf}
    lattice = rescored(case.lattice, lm)
    assert {h.words: h.score for h in lattice.nbest(10_000)} == pytest.approx(expected, abs=3e-3)
    assert lattice.total() == pytest.approx(logsumexp(list(expected.values())), abs=1e-3)


def test_rescoring_with_a_grammar_keeps_only_its_strings(case):
    lattice = rescored(case.lattice, WordGraph.of_transcripts([("ca", "a")]))
    assert [h.words for h in lattice.nbest(5)] == [("ca", "a")]
    assert rescored(case.lattice, WordGraph.of_transcripts([("a",) * 9])).best().score == -np.inf
