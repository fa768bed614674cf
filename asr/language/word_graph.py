"""The form that every language model, grammar and transcript takes before search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asr.arrays import Array, offsets_of
from asr.language.subwords import Subwords
from asr.text import fold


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
    subwords: Subwords | None = None
    """Spells new words, if the vocabulary is open. They leave the empty history, and lead back to it."""
    new_word_logp: float = 0.0
    """The weight of beginning one there."""
    pruned: "WordGraph | None" = None
    """What is searched in place of a model too large to compile. The whole one then rescores its lattices."""

    @property
    def searched(self) -> "WordGraph":
        return self.pruned or self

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

    @cached_property
    def index(self) -> dict[str, int]:
        """The position in `words` of each folded word."""
        return {fold(word): i for i, word in enumerate(self.words)}

    def step(self, state: int, word_index: int) -> tuple[int, float]:
        """The state and weight after a word, or (-1, -inf). Of several arcs for it, the best is taken."""
        return max(self._moves(state, word_index), key=lambda move: move[1], default=(-1, -np.inf))

    def score(self, words: Sequence[str]) -> float:
        """The weight of the best path that reads a whole sentence from the first start, or -inf."""
        active = {int(self.starts[0]): 0.0}
        for word in words:
            word_index = self.index.get(fold(word), -1)
            reached: dict[int, float] = {}
            for state, total in active.items():
                for target, logp in self._moves(state, word_index):
                    reached[target] = max(reached.get(target, -np.inf), total + logp)
            active = reached
        return max((total + float(self.final[state]) for state, total in active.items()), default=-np.inf)

    def _moves(self, state: int, word_index: int) -> list[tuple[int, float]]:
        """Targets and weights of the arcs for a word, backing off only from states that have none."""
        paid = 0.0
        # Bounds of another dtype would make searchsorted copy the arcs.
        bounds = np.array([word_index, word_index + 1], self.word.dtype)
        while state >= 0:
            first, end = self.offsets[state : state + 2]
            low, high = first + self.word[first:end].searchsorted(bounds)
            if low < high:
                return [(int(self.target[arc]), paid + float(self.logp[arc])) for arc in range(low, high)]
            paid += float(self.backoff_logp[state])
            state = int(self.backoff[state])
        return []

    def validate(self) -> None:
        """Raise ValueError unless kernels, which check no bounds, can safely follow this graph."""
        for name, dtype in _DTYPES.items():
            array = getattr(self, name)
            fits = isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == dtype
            _require(fits, f"{name} must be a vector of {np.dtype(dtype)}")
        _require(all(isinstance(word, str) for word in self.words), "words must be text")
        states, arcs = len(self.final), len(self.word)
        _require(len(self.target) == len(self.logp) == arcs, "the arc arrays differ in length")
        sizes = {len(self.offsets) - 1, len(self.backoff), len(self.backoff_logp)}
        _require(sizes == {states}, "the state arrays differ in length")
        rising = (self.offsets[1:] >= self.offsets[:-1]).all()
        _require(rising and self.offsets[0] == 0 and self.offsets[-1] == arcs, "offsets must tile the arcs")
        limits = {"word": (0, len(self.words)), "target": (0, states), "starts": (0, states)}
        for name, (low, end) in (limits | {"backoff": (-1, states)}).items():
            array = getattr(self, name)
            _require(((array >= low) & (array < end)).all(), f"{name} is out of range")
        _require(len(self.starts) > 0 or states == 0, "there is no start state")
        for name in ("logp", "backoff_logp", "final"):
            _require((getattr(self, name) < np.inf).all(), f"{name} holds NaN or +inf")
        in_order = np.ones(arcs + 1, bool)
        in_order[1:-1] = self.word[1:] >= self.word[:-1]
        in_order[self.offsets] = True
        _require(in_order.all(), "a state's arcs must be sorted by word")
        # Pointer doubling: without a cycle, 2^k >= S back-offs take every state to the sentinel -1.
        reached = np.append(self.backoff, np.int32(-1))
        for _ in range(states.bit_length()):
            if reached.max() >= 0:
                reached = reached[reached]
        _require((reached == -1).all(), "the back-offs form a cycle")
        if self.pruned is not None:
            sound = isinstance(self.pruned, WordGraph) and len(self.pruned.starts) == len(self.starts)
            _require(sound, "the pruned model must be a word graph with as many starts")
            self.pruned.validate()
        if self.subwords is not None:
            sound = isinstance(self.subwords, Subwords) and self.subwords.is_sound()
            _require(sound and states and -np.inf < self.new_word_logp <= 0, "its subwords are malformed")


_DTYPES = {
    "offsets": np.int64,
    **dict.fromkeys(("word", "target", "backoff", "starts"), np.int32),
    **dict.fromkeys(("logp", "backoff_logp", "final"), np.float32),
}


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(f"invalid word graph: {problem}")
