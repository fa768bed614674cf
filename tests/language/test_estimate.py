import math
from collections import Counter

import numpy as np
import pytest

from asr.errors import AsrError
from asr.language.arpa import read_arpa, write_arpa
from asr.language.estimate import estimate_ngram


def zipf_text(sentences, seed=0):
    rng = np.random.default_rng(seed)
    return [[f"w{i % 300}" for i in rng.zipf(1.4, rng.integers(0, 9))] for _ in range(sentences)]


TEXTS = {"one": [["a"]], "repeated": [["a", "b", "a"], ["b"]] * 200, "zipf": zipf_text(600)}


def slow_model(text, order, smoothing, vocabulary):
    """P(word | history) straight from the definitions."""
    padded = [("<s>", *words, "</s>") for words in text]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    del raw["<s>",]
    preceded = Counter(gram[1:] for gram in raw)
    adjusted = {g: c if len(g) == order or g[0] == "<s>" else preceded[g] for g, c in raw.items()}

    def discounts(length):
        n = Counter(c for gram, c in adjusted.items() if len(gram) == length)
        if min(n[1], n[2], n[3], n[4]) >= 5:
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) >= 0.1:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(word, history):
        lower = probability(word, history[1:]) if history else 1 / len(vocabulary)
        counts = raw if smoothing == "witten_bell" else adjusted
        after = Counter({gram[-1]: c for gram, c in counts.items() if gram[:-1] == history})
        if not after:
            return lower
        if smoothing == "witten_bell":
            return (after[word] + len(after) * lower) / (after.total() + len(after))
        d = discounts(len(history) + 1)
        spare = sum(d[min(c, 3)] for c in after.values())
        return (after[word] - d[min(after[word], 3)] + spare * lower) / after.total()

    return probability


@pytest.mark.parametrize("smoothing", ["kneser_ney", "witten_bell"])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("name", TEXTS)
def test_equals_the_definition_and_sums_to_one(name, order, smoothing):
    text = TEXTS[name]
    model = estimate_ngram(iter(text), order=order, smoothing=smoothing, vocabulary=["unseen"])
    slow = slow_model(text, order, smoothing, {w for s in text for w in s} | {"</s>", "unseen"})
    for words in [*text[:2], ["unseen", *text[0]]]:
        tokens = ("<s>", *words, "</s>")
        for i in range(1, len(tokens)):
            expected = slow(tokens[i], tokens[max(0, i - order + 1) : i])
            assert math.exp(model.logp(tokens[i], tokens[:i])) == pytest.approx(expected)
    size = len(model.words)
    for length in range(1, order):
        histories = model.rows(length, np.arange(len(model.levels[length - 1].keys))[:60])
        rows = np.column_stack([np.repeat(histories, size, 0), np.tile(np.arange(size), len(histories))])
        np.testing.assert_allclose(np.exp(model.logps(rows)).reshape(-1, size).sum(1), 1)
    assert np.exp(model.levels[0].logp).sum() == pytest.approx(1)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_graph_and_file_give_the_model_s_scores(order, tmp_path):
    model = estimate_ngram(TEXTS["zipf"], order=order, max_words=40 if order % 2 else None)
    write_arpa(model, tmp_path / "lm.arpa.gz")
    graph = read_arpa(tmp_path / "lm.arpa.gz").word_graph()
    graph.validate()
    assert not {"<s>", "</s>", "<unk>"} & set(graph.words)
    text = [[w for w in words if w in graph.words] for words in zipf_text(60, seed=1)]
    for words in text:
        assert graph.score(words) == pytest.approx(
            -math.log(model.perplexity([words])) * (len(words) + 1), abs=1e-3
        )


def test_spellings_markers_and_vocabulary():
    text = [["<s>", "The", "cat", "</s>"], ["the", "cat"], ["the", "dog"]]
    model = estimate_ngram(text, max_words=2, vocabulary=["CAT", "emu"])
    assert model.words == ("<s>", "</s>", "<unk>", "cat", "emu", "the")
    assert model.logp("dog", ["the"]) == model.logp("<unk>", ["THE"]) > model.logp("emu", ["the"]) > -np.inf


def test_closed_vocabulary_perplexity_leaves_out_unknown_words():
    model = estimate_ngram([["a", "b"]], order=1)
    assert model.logp("zebra") == -np.inf
    assert model.perplexity([["a", "zebra"]]) == pytest.approx(3)


@pytest.mark.parametrize(("text", "options"), [([], {}), ([[]], {}), ([["a"]], {"order": 0})])
def test_refusals(text, options):
    with pytest.raises(AsrError):
        estimate_ngram(text, **options)
