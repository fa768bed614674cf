"""Compiled graphs against an explicit expansion of every word string."""

import numpy as np
import pytest

from asr.acoustic.tying import Tying
from asr.search.beam import Beam, search_scores
from asr.search.compile import decoding_graph, transcript_graph

PHONES = 4


def all_paths(graph, start):
    """The best weight of each (words, pdfs) of at most PHONES two-state phones."""
    paths, stack = {}, [(start, (), (), 0.0)]
    while stack:
        state, words, pdfs, weight = stack.pop()
        words += (graph.words[graph.word[state]].word,) if graph.word[state] >= 0 else ()
        if pdfs and graph.final[state] > -np.inf:
            paths[words, pdfs] = max(paths.get((words, pdfs), -np.inf), weight + graph.final[state])
        for arc in range(*graph.offsets[state : state + 2]) if len(pdfs) < 2 * PHONES else ():
            to = graph.target[arc]
            stack.append((to, words, (*pdfs, int(graph.pdf[to])), weight + graph.logp[arc]))
    return paths


@pytest.mark.parametrize(
    ("order", "cross_word", "splits"),
    [(1, True, 30), (2, True, 60), (3, True, 30), (2, False, 30), (3, True, 0), (4, True, 20)],
)
def test_decoding_graph_has_exactly_the_paths_of_the_language(toy, order, cross_word, splits):
    rng = np.random.default_rng(order + splits)
    tying, lm = toy.random_tying(rng, cross_word, splits), toy.random_lm(rng, order)
    graph = decoding_graph(lm, toy.lexicon, tying)
    expected = {
        (words, pdfs): weight + toy.searched_weight(lm, words)
        for words in toy.strings(PHONES)
        for pdfs, weight in toy.spellings(words, tying, PHONES)
    }
    assert all_paths(graph, graph.starts[0]) == pytest.approx(expected, abs=1e-4)
    assert all((np.diff(arcs) <= 0).all() for arcs in np.split(graph.logp, graph.offsets))


@pytest.mark.parametrize("cross_word", [True, False])
def test_transcript_graphs_have_exactly_the_paths_of_their_words(toy, cross_word):
    tying = toy.random_tying(np.random.default_rng(0), cross_word)
    transcripts = [("ab", "a"), (), ("a", "a", "a"), ("unknown", "ca"), ("ABC",), ()]
    graph = transcript_graph(transcripts, toy.lexicon, tying)
    for words, start in zip(transcripts, graph.starts, strict=True):
        expected = {(words, pdfs): weight for pdfs, weight in toy.spellings(words, tying, PHONES)}
        assert all_paths(graph, start) == pytest.approx(expected, abs=1e-4)


def test_a_batch_of_empty_transcripts_is_all_pause(toy):
    tying = toy.random_tying(np.random.default_rng(0))
    graph = transcript_graph([()], toy.lexicon, tying)
    assert all_paths(graph, graph.starts[0]).keys() == {((), p) for p, _ in toy.spellings((), tying, PHONES)}


def test_alignment_spans_follow_planted_phones(toy):
    tying = Tying.untied(toy.random_tying(np.random.default_rng(0)).phones, [2] * 5)
    phones = [0, 2, 3, 0, 0, 2, 2, 4, 2, 0]
    scores = np.where(
        np.repeat([2 * p + k for p in phones for k in (0, 1)], 2)[:, None] == np.arange(10), 0, -50
    )
    graph = transcript_graph([("ab", "a", "a"), ("a",), ("ca",)], toy.lexicon, tying)
    alignment = search_scores(graph, scores, np.full(10, 0.5), [0, 28, 28, 40], Beam()).alignment
    assert alignment.found.tolist() == [True, False, True]
    assert alignment.transcripts() == [("ab", "a", "a"), (), ("ca",)]
    assert np.column_stack(alignment.phones(tying)).tolist() == [
        [phone, 4 * i, 4 * i + 4, 2 * (i >= 7)] for i, phone in enumerate(phones)
    ]
    assert np.column_stack(alignment.words(tying)[1:]).tolist() == [
        [4, 12, 0],
        [20, 24, 0],
        [24, 28, 0],
        [28, 36, 2],
    ]
    assert alignment.select([2, 0]).transcripts() == [("ca",), ("ab", "a", "a")]
    assert alignment.only(np.array([False, True, True])).words(tying).start.tolist() == [28]


@pytest.mark.parametrize("cross_word", [True, False])
def test_alignment_contexts_lead_back_to_the_aligned_pdfs(toy, cross_word):
    rng = np.random.default_rng(3)
    tying = toy.random_tying(rng, cross_word, 60)
    graph = transcript_graph([("abc", "a", "ab", "ca"), ("a", "unknown", "a", "abb")] * 3, toy.lexicon, tying)
    scores, stay = rng.normal(0, 5, (180, tying.n_pdfs)), np.full(tying.n_pdfs, 0.5)
    alignment = search_scores(graph, scores, stay, np.arange(0, 181, 30), Beam()).alignment
    assert tying.pdfs_in(alignment.contexts(tying, cross_word)).tolist() == alignment.pdf.tolist()
