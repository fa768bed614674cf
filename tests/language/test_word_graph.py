from dataclasses import replace

import numpy as np
import pytest

from asr.language.estimate import estimate_ngram
from asr.language.word_graph import WordGraph


def test_transcript_chains():
    graph = WordGraph.of_transcripts([["a", "b"], [], ["b"]])
    graph.validate()
    assert graph.score(["A", "b"]) == 0
    assert graph.score(["a"]) == graph.score(["c"]) == -np.inf
    assert graph.step(0, 1) == (-1, -np.inf)


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("word", lambda a: a + 1),
        ("word", lambda a: a[::-1]),
        ("word", lambda a: a.astype(float)),
        ("target", lambda a: a - 99),
        ("target", lambda a: a[:-1]),
        ("starts", lambda a: a + 99),
        ("starts", lambda a: a[:0]),
        ("offsets", lambda a: a + 1),
        ("offsets", lambda a: np.where(a == a[1], 10**6, a)),
        ("backoff", lambda a: np.maximum(a, 0)),
        ("backoff", lambda a: np.roll(np.arange(len(a), dtype=a.dtype), 1)),
        ("final", lambda a: a[None]),
        ("logp", lambda a: a * np.nan),
    ],
)
def test_altered_graphs_are_refused(name, alter):
    graph = estimate_ngram([["a", "b", "c"], ["b", "a"]]).word_graph()
    graph.validate()
    with pytest.raises(ValueError, match="invalid word graph"):
        replace(graph, **{name: alter(getattr(graph, name))}).validate()
