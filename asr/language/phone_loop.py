"""Phone recognition: a lexicon and an n-gram model in which each phone stands as a word."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from asr.language.estimate import estimate_ngram
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.word_graph import WordGraph

_PAUSES = (0.01, 0.01, 0.3, 0.3)
"""After a phone that is inside, begins, ends or is a whole word."""


def phone_lexicon(phones: Sequence[str]) -> Lexicon:
    """Each phone in each position that it can have in a word."""
    places = list(enumerate(_PAUSES))
    return Lexicon(
        tuple(Pronunciation(p, (p,), 1.0, pause, place) for p in phones for place, pause in places)
    )


def phone_model(
    sentences: Iterable[Sequence[str]],
    phones: Sequence[str],
    order: int,
    smoothing: Literal["kneser_ney", "witten_bell"] = "kneser_ney",
) -> WordGraph:
    """Phones are estimated under numbers, since words that differ only in case would merge."""
    number = {phone: str(i) for i, phone in enumerate(phones)}
    numbered = [[number[phone] for phone in sentence if phone in number] for sentence in sentences]
    graph = estimate_ngram(
        numbered, order=order, smoothing=smoothing, vocabulary=number.values()
    ).word_graph()
    return replace(graph, words=tuple(phones[int(word)] for word in graph.words))
