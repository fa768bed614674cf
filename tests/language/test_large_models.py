import numpy as np
import pytest

from asr.errors import AsrError
from asr.language import counting, ngram, ngram_graph
from asr.language.arpa import read_arpa, write_arpa
from asr.language.estimate import estimate_ngram
from asr.language.interpolation import best_weights, interpolate, weights_for_first
from asr.language.pruning import _losses, with_backoffs


def text(sentences, seed=0, words=40, step=3):
    """Each word depends on the one before."""
    rng = np.random.default_rng(seed)
    walks = (np.cumsum(step * rng.zipf(1.6, rng.integers(1, 9))) for _ in range(sentences))
    return [[f"w{i % words}" for i in walk] for walk in walks]


def distributions(model, length, histories=None):
    """(histories, words) probabilities."""
    size = len(model.words)
    if histories is None:
        histories = model.rows(length, np.arange(len(model.levels[length - 1].keys)))
    rows = np.column_stack([np.repeat(histories, size, 0), np.tile(np.arange(size), len(histories))])
    return np.exp(model.logps(rows)).reshape(-1, size)


def assert_sums_to_one(model):
    assert np.exp(model.levels[0].logp).sum() == pytest.approx(1)
    for length in range(1, model.order):
        np.testing.assert_allclose(distributions(model, length).sum(1), 1, atol=1e-4)


def longer(model):
    return sum(len(level.keys) for level in model.levels[1:])


@pytest.mark.parametrize("smoothing", ["kneser_ney", "witten_bell"])
def test_the_size_of_blocks_changes_nothing(smoothing, monkeypatch, tmp_path):
    def made():
        model = estimate_ngram(text(300), order=4, smoothing=smoothing, max_words=30)
        mixed = interpolate([model, estimate_ngram(text(50, 1), order=2)], [3, 1]).pruned(900)
        write_arpa(mixed, tmp_path / "lm")
        graph = read_arpa(tmp_path / "lm").word_graph()
        arrays = [value for value in vars(graph).values() if isinstance(value, np.ndarray)]
        return [*(array for level in model.levels + mixed.levels for array in level), *arrays]

    whole = made()
    monkeypatch.setattr(counting, "BLOCK", 150)
    monkeypatch.setattr(ngram, "BLOCK", 37)
    for one, other in zip(whole, made(), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-9)


@pytest.mark.parametrize("smoothing", ["kneser_ney", "witten_bell"])
@pytest.mark.parametrize("most", [3000, 600])
def test_a_text_with_too_many_ngrams_loses_the_rarest(smoothing, most, monkeypatch):
    whole, unigram = (estimate_ngram(text(1500), order=order, smoothing=smoothing) for order in (4, 1))
    monkeypatch.setattr(counting, "MOST_NGRAMS", most)
    cut = estimate_ngram(text(1500), order=4, smoothing=smoothing)
    assert most / 2 < longer(cut) <= most < longer(whole)
    assert_sums_to_one(cut)
    full, own, worst = (model.perplexity(text(300, 1)) for model in (whole, cut, unigram))
    assert own < full + 0.2 * (worst - full)


def test_a_loss_is_the_relative_entropy_of_dropping_the_ngram():
    model = estimate_ngram(text(200))
    losses = list(_losses(model, np.ones(len(model.words), bool)))[1]
    top = model.levels[2]
    for i in range(5, len(top.keys), 41):
        tables = [level[:2] for level in model.levels[:2]] + [
            (np.delete(top.keys, i), np.delete(top.logp, i))
        ]
        without = ngram.Ngrams(model.words, with_backoffs(model.words, tables))
        history = model.rows(3, np.array([i]))[:, :2]
        p, q = (distributions(m, 2, history)[0] for m in (model, without))
        first, second = (model.words[w] for w in history[0])
        chance = np.exp(model.logp(first.replace("<s>", "</s>")) + model.logp(second, [first]))
        assert losses[i] == pytest.approx(
            chance * p[p > 0] @ np.log(p[p > 0] / q[p > 0]), rel=1e-3, abs=1e-10
        )


def test_pruning_keeps_to_its_size_and_sums_to_one():
    model = estimate_ngram(text(1000), order=4)
    assert model.pruned(longer(model)).levels is model.levels
    perplexities = []
    for size in (400, 60, 0):
        small = model.pruned(size)
        assert 0.9 * size <= longer(small) <= size
        assert_sums_to_one(small)
        assert_sums_to_one(small.pruned(size // 2))  # which lacks some suffixes
        perplexities.append(small.perplexity(text(300, 1)))
    assert perplexities == sorted(perplexities)
    assert perplexities[0] < 1.1 * model.perplexity(text(300, 1))


def test_only_a_large_model_gets_a_pruned_copy(monkeypatch):
    model = estimate_ngram(text(300))
    plain = model.word_graph()
    assert plain.searched is plain
    monkeypatch.setattr(ngram_graph, "SEARCHED_NGRAMS", 100)
    monkeypatch.setattr(ngram_graph, "SEARCHED_WORDS", 25)
    graph = model.word_graph()
    graph.validate()
    assert sorted(map(model.logp, graph.searched.words)) == sorted(map(model.logp, graph.words))[-25:]
    assert 80 < len(graph.searched.word) <= 125
    assert all(graph.score(words) == plain.score(words) for words in text(20, 1))


def test_a_mixture_has_the_mean_probability_of_each_listed_ngram():
    shouted = [[word.upper() for word in words] for words in text(80, 1, words=50, step=7)]
    models = [estimate_ngram(text(100)), estimate_ngram(shouted, order=2)]
    mixed = interpolate(models, [3, 1])
    assert len(mixed.words) == len({word.lower() for model in models for word in model.words})
    assert_sums_to_one(mixed)
    for first, second, word in (s[:3] for s in text(100) if len(s) > 2):
        own = np.exp([model.logp(word, [first, second]) for model in models])
        assert np.exp(mixed.logp(word, [first, second])) == pytest.approx(own @ [0.75, 0.25])
    with pytest.raises(AsrError, match="weight above 0"):
        interpolate(models, [1, 0])


def test_weights_find_the_share_of_each_source():
    a, b = ([[f"{name}{i % 7}"] * 30 for i in range(300)] for name in "ab")
    models = [estimate_ngram(a), estimate_ngram(b)]
    assert best_weights(models, [*a[:70], *b[:30], ["unknown"]]) == pytest.approx([0.7, 0.3], abs=0.02)
    assert best_weights(models, []) == pytest.approx([0.5, 0.5])


def test_a_text_s_own_weight_comes_from_sentences_that_its_model_has_not_seen():
    little, much = text(60, 1), estimate_ngram(text(5000))
    assert best_weights([estimate_ngram(little), much], little)[0] > 0.5
    assert weights_for_first(little, [much], estimate_ngram)[0] < 0.3
    assert weights_for_first([["a"]], [much], estimate_ngram) == pytest.approx([0.5, 0.5])
