"""Refusing a word graph that is too large to compile, before any memory is spent on it."""

import numpy as np

from asr.errors import AsrError
from asr.language.lexicon import Lexicon
from asr.language.word_graph import WordGraph
from asr.runtime.memory import memory_limit

BYTES_PER_NGRAM = 1000
BYTES_PER_COPIED_PHONE = 3000
MOST_COPIED_PHONES = 1_500_000
"""A grammar spells a word out again at each place where it may be said, so a short one can be vast."""


def refuse_too_large(words: WordGraph, lexicon: Lexicon | None = None) -> None:
    """Raise AsrError if compiling would pass the limit or the memory. With no lexicon, letters are phones."""
    copied = 0
    if not (words.backoff >= 0).any():
        spelt = (sum(len(p.phones) for p in lexicon.lookup(w)) if lexicon else len(w) for w in words.words)
        uses = np.bincount(words.word, minlength=len(words.words))
        copied = int(np.maximum(uses - 1, 0) @ np.fromiter(spelt, np.int64))
    remedy = "prune the language model with `asr lm --prune`"
    if copied > len(words.word) / 2:
        remedy = "repeat with * or + in place of writing a rule many times, or use an n-gram model"
    if copied > MOST_COPIED_PHONES:
        size = f"{copied:,} phones, over the limit of {MOST_COPIED_PHONES:,}"
        raise AsrError(f"the grammar expands to {size}; {remedy}")
    needed = BYTES_PER_NGRAM * len(words.word) + BYTES_PER_COPIED_PHONE * copied
    if needed > (memory := memory_limit()):
        raise AsrError(
            f"a decoding graph of {len(words.word):,} n-grams or word arcs needs about"
            f" {needed / 2**30:.1f} GB, and this machine allows {memory / 2**30:.1f}; {remedy}"
        )
