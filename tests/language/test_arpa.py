import itertools
import math
import random

import pytest

from asr.errors import AsrError
from asr.language.arpa import read_arpa
from asr.language.read import read_language_model

LN10 = math.log(10)
ODD = r"""Beginning of data mark: \data\
ngram 1=nr
\1-grams:

\data\
ngram  1=     6
ngram 2 = 2
ngram 3=0

\1-grams:
-1 <UNK>
-99 <s> -0.5
-0.7 </s>
-0.6 10 -0.25
-0.8 -2.5
-99 never

\2-grams:
-0.1 <s> 10
-0.2 <UNK> 10

\3-grams:

\end\
"""


def arpa(entries, order):
    levels = [[gram for gram in entries if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(levels, 1))]
    for n, grams in enumerate(levels, 1):
        lines += [f"\\{n}-grams:", *(f"{entries[g][0]} {' '.join(g)} {entries[g][1]}" for g in grams)]
    return "\n".join([*lines, "\\end\\"])


def test_odd_file(saved):
    graph = read_language_model(saved("\ufeff" + ODD.replace("\n", "\r\n")))
    assert graph.words == ("10", "-2.5")
    assert len(graph.final) == 2
    assert graph.score(["10", "-2.5"]) == pytest.approx((-0.1 - 0.25 - 0.8 - 0.7) * LN10)
    assert graph.score([]) == pytest.approx((-0.5 - 0.7) * LN10)
    assert graph.score(["never"]) == -math.inf


@pytest.mark.parametrize("seed", range(16))
def test_randomly_pruned_models_follow_the_back_off_rule(saved, seed):
    rng, order = random.Random(seed), 1 + seed % 4
    entries = {
        gram: (-rng.random(), rng.choice([0, rng.uniform(-1, 0.3)]))
        for n in range(1, order + 1)
        for gram in itertools.product(["<s>", "a", "b", "c", "</s>"], repeat=n)
        if "<s>" not in gram[1:] and "</s>" not in gram[:-1] and (n == 1 or rng.random() < 0.3 / (n - 1))
    }

    def slow(gram):
        return entries[gram][0] if gram in entries else entries.get(gram[:-1], (0, 0))[1] + slow(gram[1:])

    model = read_arpa(saved(arpa(entries, order)))
    graph, order = model.word_graph(), model.order
    graph.validate()
    for _ in range(30):
        tokens = ("<s>", *rng.choices("abc", k=rng.randrange(7)), "</s>")
        expected = sum(slow(tokens[max(0, i - order + 1) : i + 1]) for i in range(1, len(tokens)))
        assert graph.score(tokens[1:-1]) == pytest.approx(expected * LN10, abs=1e-4)


def test_spellings_of_a_word_share_one_arc_with_their_summed_probability(saved):
    grams = {"<s>": (-99, -0.3), "</s>": (-1, 0), "the": (-0.5, 0), "The": (-1, 0), "<s> The": (-0.2, 0)}
    graph = read_language_model(saved(arpa({tuple(g.split()): v for g, v in grams.items()}, 2)))
    graph.validate()
    assert graph.words == ("the",)
    assert graph.step(graph.starts[0], 0) == (0, pytest.approx(math.log(10**-0.2 + 10**-0.8)))
    assert graph.step(0, 0) == (0, pytest.approx(math.log(10**-0.5 + 10**-1)))


def test_a_file_cut_anywhere_is_refused(saved):
    for size in range(0, len(ODD) - 1, 3):
        with pytest.raises(AsrError):
            read_arpa(saved(ODD[:size]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.1 <s> 10", "-0.1 <s> 11", ":19: '11' is not among"),
        ("-0.1 <s> 10", "nan <s> 10", ":19: expected a log10"),
        ("-0.1 <s> 10", "0.4 <s> 10", ":19: expected a log10"),
        ("-0.1 <s> 10\n", "", "promises 2 2-grams but there are 1"),
        ("\\end\\", "", "truncated"),
        ("\n\\data\\", "", "neither an ARPA model"),
    ],
)
def test_faults_are_named(saved, old, new, message):
    with pytest.raises(AsrError, match=message):
        read_language_model(saved(ODD.replace(old, new)))


def test_a_vast_model_is_refused_from_its_header(tmp_path):
    (tmp_path / "lm").write_text("\\data\\\nngram 1=3\nngram 2=50000000000\n\\1-grams:\n")
    with pytest.raises(AsrError, match="50,000,000,003 n-grams, which need about"):
        read_arpa(tmp_path / "lm")
