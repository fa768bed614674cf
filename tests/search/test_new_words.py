"""Words that are spelt from subword units must behave as if the lexicon had always had them."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.open_vocabulary import opened
from asr.language.subword_learning import learn_subwords
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search_scores
from asr.search.compile import decoding_graph, transcript_graph
from asr.search.lattice.build import word_lattices
from asr.search.lattice.rescore import rescored
from asr.search.lattice.risk import consensus

KNOWN = ("a", "ab", "abc", "ca", "bca", "cc")
BEAM = Beam(1.5, 0.7, lattice_width=5.0)


def spelt(words):
    return Lexicon(tuple(Pronunciation(word, tuple(word)) for word in dict.fromkeys(words)))


def setting(toy, seed, order=2):
    rng = np.random.default_rng(seed)
    tying, lm = toy.random_tying(rng, splits=40), opened(toy.random_lm(rng, order, KNOWN), 0.8, spelt)
    lm.validate()
    scores, stay = 3 * rng.normal(size=(13, tying.n_pdfs)), rng.uniform(0.2, 0.6, tying.n_pdfs)
    scores[:, :2] -= 3

    def search(graph, beam=BEAM):
        return search_scores(graph, scores, stay, np.array([0, len(scores)]), beam)

    return tying, lm, search


def test_the_spellings_of_all_words_sum_to_one():
    model = learn_subwords(spelt(["a", "b", "ab", "ba", "aa"]).pronunciations)
    words = ["".join(letters) for n in range(1, 13) for letters in itertools.product("ab", repeat=n)]
    assert np.exp(model.logps(words)).sum() == pytest.approx(1, abs=2e-3)
    assert model.logps(["abx", ""]).tolist() == [-np.inf] * 2


def test_units_take_their_sounds_from_the_lexicon():
    said = {"phone": "f o n", "photo": "f o t o", "note": "n o t", "tone": "t o n", "ton": "t o n"}
    said |= {"not": "n o t", "pot": "p o t", "top": "t o p", "[noise]": "<spn>"}
    model = learn_subwords([Pronunciation(word, tuple(phones.split())) for word, phones in said.items()])
    assert all(model.phones) and ("<spn>",) not in model.phones
    assert {("o", ("o",)), ("t", ("t",))} <= set(zip(model.letters, model.phones, strict=True))
    assert np.isfinite(model.logps(["phot", "NOPHONE"])).all()


@pytest.mark.parametrize("seed", range(4))
def test_each_string_scores_as_its_forced_alignment_and_the_model(toy, seed):
    """That holds only if positions, contexts, pauses and the word penalty follow true word boundaries."""
    tying, lm, search = setting(toy, seed, order=1)
    found = search(decoding_graph(lm, spelt(KNOWN), tying))
    (lattice,) = word_lattices(found, tying, BEAM)
    best = [one for one in lattice.nbest(30) if one.score > found.scores[0] - BEAM.lattice_width]
    assert any(word not in KNOWN for one in best for word in one.words)
    assert best[0].words == found.alignment.transcripts()[0]
    for one in best:
        forced = search(transcript_graph([one.words], spelt(one.words), tying)).scores[0]
        known = [lm.step(0, lm.index.get(word, -1))[1] for word in one.words]
        language = np.maximum(known, lm.new_word_logp + lm.subwords.logps(one.words)).sum() + lm.final[0]
        assert one.score == pytest.approx(forced + language, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_times_phones_and_confidences_are_of_whole_words(toy, seed):
    tying, lm, search = setting(toy, seed, order=3)
    found = search(decoding_graph(lm, spelt(KNOWN), tying))
    (words,) = found.alignment.transcripts()
    forced = search(transcript_graph([words], spelt(words), tying)).alignment
    assert np.array_equal(found.alignment.contexts(tying, True), forced.contexts(tying, True))
    spans, (lattice,) = forced.words(tying), word_lattices(found, tying, BEAM)
    timed = consensus([lattice], mbr=False)
    assert [word[:3] for word in timed] == list(zip(words, spans.start, spans.stop, strict=True))
    assert all(set(word) <= set("abc") for word in lattice.words)
    assert all(set(word.word) <= set("abc") for word in consensus([lattice]))


def test_rescoring_spells_new_words_only_with_an_open_model(toy):
    tying, lm, search = setting(toy, 1)
    (lattice,) = word_lattices(search(decoding_graph(lm, spelt(KNOWN), tying)), tying, BEAM)
    strings = {one.words for one in lattice.nbest(10**4)}
    new = next(one for one in lattice.nbest(100) if set(one.words).isdisjoint(KNOWN))
    again = {one.words: one.score for one in rescored(lattice, lm).nbest(10**4)}
    assert set(again) == strings and again[new.words] == pytest.approx(new.score, abs=0.01)
    closed = rescored(lattice, replace(lm, subwords=None)).nbest(10**4)
    assert {one.words for one in closed} == {words for words in strings if set(words) <= set(KNOWN)}


def test_a_word_that_is_cut_off_gives_nothing(toy):
    tying, lm, search = setting(toy, 1)
    found = search(graph := decoding_graph(lm, Lexicon(()), tying), Beam(1.0, 20.0))
    stop = np.flatnonzero(graph.word[found.path] < -1)[-1] + 1
    (words,) = Alignment.of_path(graph, found.path[:stop], np.array([0, stop])).transcripts()
    assert words == found.alignment.transcripts()[0][: len(words)] != found.alignment.transcripts()[0]
