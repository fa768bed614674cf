import re

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from asr.search.lattice.lattice import EDGE, Lattice, renumbered
from asr.search.lattice.risk import Word, consensus
from asr.search.lattice.slf import slf_text
from asr.search.lattice.words import calibrated


def listing(chances, **weights):
    """A lattice with a separate path for each string, of the given probability. Words last 10 frames."""
    words = tuple(dict.fromkeys(word for text in chances for word in text.split()))
    rows, size = [], 2
    for text, chance in chances.items():
        labels = [words.index(word) for word in text.split()]
        nodes, size = [0, *range(size, size + len(labels)), 1], size + len(labels)
        for i, label in enumerate([*labels, -1]):
            rows.append((*nodes[i : i + 2], label, 10 * i, 10 * i + 10, 0, np.log(chance) * (i == 0), 0))
    keys = np.array([0, size, *range(2, size)])
    return Lattice(words, renumbered(np.array(rows, EDGE), keys), **{"lm_weight": 1.0} | weights)


def said(words):
    return [(word.word, round(word.confidence, 3)) for word in words]


def test_mbr_finds_a_string_that_is_on_no_path():
    lattice = listing({"a b c": 0.4, "a d x": 0.3, "a d y": 0.3})
    assert said(consensus([lattice], mbr=False)) == [("a", 1), ("b", 0.4), ("c", 0.4)]
    assert said(consensus([lattice])) == [("a", 1), ("d", 0.6), ("c", 0.4)]
    assert said(consensus([lattice], scale=100)) == [("a", 1), ("b", 1), ("c", 1)]


def test_mbr_inserts_and_deletes():
    assert said(consensus([listing({"x": 0.4, "x a": 0.35, "y a": 0.25})])) == [("x", 0.75), ("a", 0.6)]
    assert said(consensus([listing({"x a": 0.4, "a": 0.35, "a b": 0.25})])) == [("a", 1)]


@pytest.mark.parametrize("seed", range(20))
def test_mbr_never_raises_the_expected_errors(seed):
    rng = np.random.default_rng(seed)
    texts = dict.fromkeys(" ".join(rng.choice(list("abc"), rng.integers(6))) for _ in range(8))
    chances = dict(zip(texts, rng.dirichlet(np.full(len(texts), 3.0)), strict=True))
    lattice = listing(chances)

    def risk(words):
        return sum(p * Levenshtein.distance(list(words), text.split()) for text, p in chances.items())

    assert risk([word.word for word in consensus([lattice])]) <= risk(lattice.best().words) + 1e-9


def test_systems_vote_by_weight_whatever_their_spelling_and_total():
    systems = [listing({"a b": 6, "a c": 4}), listing({"A C": 0.9, "d b": 0.1}), listing({})]
    assert said(consensus(systems)) == [("a", 0.95), ("C", 0.65)]
    assert said(consensus(systems, weights=[9, 1, 5])) == [("a", 0.99), ("b", 0.55)]
    with pytest.raises(ValueError, match="one weight"):
        consensus(systems, weights=[1])


def test_nbest_lists_a_repeated_string_once():
    assert [h.words for h in listing({"a b": 0.5, "a  b": 0.3, "b": 0.2}).nbest(5)] == [("a", "b"), ("b",)]


def test_a_backward_edge_is_refused():
    with pytest.raises(ValueError, match="malformed"):
        Lattice(("a",), np.array([(1, 0, 0, 0, 1, 0, 0, 0)], EDGE), 1.0)


def unescaped(field):
    assert field[0] not in "'\""
    plain = re.sub(rb"\\([0-7]{3}|.)", lambda m: bytes([int(m[1], 8)]) if m[1][1:] else m[1], field.encode())
    return plain.decode()


def test_slf_reads_back_with_the_same_words_and_scores():
    lattice = listing({"'em it's": 0.5, '"a\\101 naïve\0': 0.3, "x=y": 0.2}, lm_weight=12.0, word_penalty=0.5)
    lattice.edges["acoustic"], lattice.edges["lexical"] = -30.0, -0.7
    text = slf_text(lattice, "an id\n", 0.01)
    rows = [dict(field.split("=", 1) for field in line.split()) for line in text.splitlines()]
    header = {key: value for row in rows[:4] for key, value in row.items()}
    times, links = [float(row["t"]) for row in rows if "I" in row], [row for row in rows if "J" in row]
    assert (unescaped(header["UTTERANCE"]), int(header["N"]), times[-1]) == ("an id\n", len(times), 0.3)
    assert int(header["L"]) == len(links)
    for link, edge, score in zip(links, lattice.edges, lattice.scores, strict=True):
        assert unescaped(link["W"]) == (*lattice.words, "!NULL")[edge["word"]]
        assert times[int(link["S"])] <= times[int(link["E"])]
        total = float(link["a"]) + float(header["wdpenalty"]) * (link["W"] != "!NULL")
        total += float(header["lmscale"]) * float(link["l"]) + float(header["prscale"]) * float(link["r"])
        assert total / 12 == pytest.approx(score, abs=1e-3)
    assert "N=2 L=1" in slf_text(listing({}), "silent", 0.01)


def test_confidence_rises_with_a_words_posterior_and_with_its_neighbours():
    def first(*posteriors):
        return calibrated([Word("w", i, i + 1, p) for i, p in enumerate(posteriors)])[0].confidence

    assert 0 < first(0, 0) < first(0.6, 0.4) < first(0.9, 0.4) < first(0.9, 1) < first(1, 1) < 1
    assert first(0.7) == pytest.approx(first(0.7, 0.7))
    assert calibrated([]) == []
