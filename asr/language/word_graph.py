"""The form that every language model, grammar and transcript takes before search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.arrays import Array, offsets_of


@dataclass(frozen=True, eq=False)
class WordGraph:
    """A weighted acceptor of word strings with S states and A arcs. Weights are natural logs.

    Every arc reads a word. The only empty moves are back-offs: at most one a state, and no cycle of them.
    """

    words: tuple[str, ...]
    offsets: Array
    """(S+1,) state s owns the arcs offsets[s]:offsets[s+1], sorted by word."""
    word: Array
    """(A,) index into `words`."""
    target: Array
    logp: Array
    backoff: Array
    """(S,) the state to fall back to, or -1."""
    backoff_logp: Array
    final: Array
    """(S,) the weight of ending here, back-off included, or -inf."""
    starts: Array
    """One start state for a model or grammar; one an utterance for a batch of transcripts."""

    @classmethod
    def of_transcripts(cls, transcripts: Sequence[Sequence[str]]) -> "WordGraph":
        """One separate chain for each transcript."""
        index: dict[str, int] = {}
        word = np.array([index.setdefault(w, len(index)) for words in transcripts for w in words], np.int32)
        bounds = offsets_of([len(words) + 1 for words in transcripts])
        inner = np.ones(bounds[-1], bool)
        inner[bounds[1:] - 1] = False
        return cls(
            words=tuple(index),
            offsets=offsets_of(inner),
            word=word,
            target=(np.flatnonzero(inner) + 1).astype(np.int32),
            logp=np.zeros(len(word), np.float32),
            backoff=np.full(len(inner), -1, np.int32),
            backoff_logp=np.zeros(len(inner), np.float32),
            final=np.where(inner, -np.inf, 0).astype(np.float32),
            starts=bounds[:-1].astype(np.int32),
        )
