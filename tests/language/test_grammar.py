import itertools
import math
import random
import re

import pytest

from asr.errors import AsrError
from asr.language.grammar import read_jsgf, read_word_list, word_list_graph
from asr.language.read import read_language_model


def test_every_construct(saved):
    text = """#JSGF V1.0 UTF-8 en;
        grammar com.acme.trips; /* a comment;
        on two lines */
        public <trip> = [please] go <trips.cities> {tag \\} ;} | <VOID> fly; // a comment
        <cities> = <city> (<NULL> | and <cities>);
        <city> = /3/ "New York" | /1.0/ Paris | /0/ Rome;
        public <stop> = stop+;
    """
    graph = read_language_model(saved(text))
    graph.validate()
    assert set(graph.words) == {"please", "go", "New", "York", "Paris", "and", "stop"}
    assert graph.score(["go", "new", "york", "and", "paris"]) == pytest.approx(math.log(3 / 16 / 16))
    assert graph.score(["stop"] * 3) == pytest.approx(math.log(1 / 2))
    assert graph.score(["go"]) == -math.inf


def random_expansion(rng, depth):
    """The same language in JSGF and as a regular expression."""
    if not depth:
        return rng.choice([("a", "a"), ("b", "b"), ("a", "a"), ("b", "b"), ("<NULL>", ""), ("<VOID>", "x")])
    forms = [("{} {}", "{}{}"), ("({}|{})", "(?:{}|{})"), ("[{}] {}", "(?:{})?{}"), ("({})* {}", "(?:{})*{}")]
    jsgf, regex = rng.choice([*forms, ("{} ({})+", "{}(?:{})+")])
    left, right = random_expansion(rng, depth - 1), random_expansion(rng, rng.randrange(depth))
    return jsgf.format(left[0], right[0]), regex.format(left[1], right[1])


@pytest.mark.parametrize("seed", range(25))
def test_accepts_what_a_regular_expression_does(saved, seed):
    jsgf, regex = random_expansion(random.Random(seed), 3)
    graph = read_jsgf(saved(f"public <s> = {jsgf} | c;"))
    graph.validate()
    for words in (w for n in range(6) for w in itertools.product("ab", repeat=n)):
        assert (graph.score(words) > -math.inf) == bool(re.fullmatch(regex, "".join(words)))


def test_weights_that_cannot_be_determinised(saved):
    graph = read_jsgf(saved("public <s> = (a | x)* b | a* c;"))
    assert graph.score(["a"] * 30 + ["b"]) == pytest.approx(31 * math.log(0.5))
    assert graph.score(["a"] * 30 + ["c"]) == pytest.approx(math.log(0.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <s> = a\n<t> = b;", ":3: expected ';'"),
        ("public <s> = (a;", ":2: expected '\\)'"),
        ("public <s> = a |", ":2: expected a word"),
        ("public <s> = <citi>;\n<city> = a;", ":2: <citi> is not defined; did you mean 'city'"),
        ("public <s> = a |\n<s> a;", ":3: <s> may refer to itself only"),
        ("public <s> = a;\n<s> = b;", ":3: <s> is already defined"),
        ("public <s> = /2/ a | b;", "every alternative"),
        ("public <s> = /-2/ a;", "must be a number"),
        ("public <s> = a {tag;", "no partner"),
        ("import <other.*>;", "not supported"),
        ("<s> = a;", "no rule is public"),
        ("public <s> = a <s>;", "allows no words"),
        pytest.param("public <s> = " + "(" * 2000, "nested too deeply", id="deep"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(AsrError, match=message):
        read_jsgf(saved("#JSGF V1.0;\n" + text))


def test_size_limit(saved, monkeypatch):
    monkeypatch.setattr("asr.language.grammar.MAX_ARCS", 1000)
    rules = "".join(f"<r{i}> = <r{i + 1}> <r{i + 1}>;" for i in range(40))
    with pytest.raises(AsrError, match="limit of 1,000"):
        read_jsgf(saved(f"public {rules} <r40> = a;"))


def test_word_lists(saved):
    graph = read_word_list(saved("yes\n\nYES\nno\tthanks \nno"))
    assert graph.score(["no", "thanks"]) == graph.score(["yes"]) == pytest.approx(math.log(1 / 3))
    assert graph.score(["yes", "yes"]) == graph.score([]) == -math.inf
    loop = word_list_graph(["a", "b"], loop=True)
    assert loop.score(["a", "b", "b"]) == pytest.approx(3 * math.log(0.5))
    assert len(loop.final) == 2
    with pytest.raises(AsrError, match="no words"):
        read_word_list(saved("\n"))
