"""Whether an experiment's vocabulary is open, so that it can spell words that its language model lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

from asr.config.schema import LmConfig
from asr.errors import AsrError
from asr.language.lexicon import Lexicon
from asr.language.open_vocabulary import HeldOutText
from asr.language.pipeline import TextPipeline
from asr.language.word_graph import WordGraph

LEAST_RATE, FEWEST_WORDS = 0.02, 300
"""Unless it is asked to, a vocabulary opens only if this share of held-out words is new, and if there are
this many words to learn spelling from."""


@dataclass(frozen=True, eq=False)
class Opening:
    config: LmConfig
    given: WordGraph | None
    text: TextPipeline
    lexicon: Lexicon | None

    def held_out(self, transcripts: Sequence[Sequence[str]]) -> HeldOutText | None:
        """The text that chooses the mixture, or None if the vocabulary stays closed."""
        spec, given = self.config, self.given
        estimated = given is None or bool(spec.text)
        if spec.open is False or self.text.unit != "word" or not (spec.open or estimated):
            return None
        if spec.open:  # repeats of a sentence would make the task seem closed
            transcripts = list(dict.fromkeys(map(tuple, transcripts)))
        held = HeldOutText.of(transcripts, given, given is None or spec.adds_train)
        wanted = spec.open or (held.rate >= LEAST_RATE and held.n_known >= FEWEST_WORDS)
        return held if wanted and self._can_spell() else None

    def check(self) -> None:
        """Raises AsrError if it was asked to open and cannot."""
        if not self.config.open:
            return
        if self.given is not None and len(self.given.final) > 1 and (self.given.backoff < 0).all():
            raise AsrError("lm.open needs an n-gram model, since a grammar has no place for new words")
        if not self._can_spell():
            reason = "the lexicon says too little about spelling" if self.text.g2p else "lexicon.g2p is off"
            raise AsrError(f"lm.open needs G2P to sound new words out, but {reason}; remove lm.open")

    def _can_spell(self) -> bool:
        if self.lexicon is None or not self.text.g2p:
            return self.lexicon is None
        from asr.language.g2p.learning import SMALL, learn_g2p

        return len(self.lexicon.pronunciations) >= SMALL or learn_g2p(self.lexicon).ngram is not None
