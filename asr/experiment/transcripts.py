"""Putting the transcripts of an experiment through the text pipeline."""

from collections.abc import Sequence
from dataclasses import replace

from asr.corpus.utterance import Utterance
from asr.errors import AsrError, some
from asr.language.lexicon import Lexicon, is_event
from asr.language.normaliser import Normaliser
from asr.language.pipeline import TextPipeline


def normalised(utterance: Utterance, normaliser: Normaliser, *, training: bool) -> Utterance:
    """Only training keeps tags such as <unk>, for the garbage model to absorb their speech."""
    if utterance.words is None:
        return utterance
    words = tuple((normaliser.spoken if training else normaliser.words)(utterance.words))
    return replace(utterance, words=words, source=utterance.source and replace(utterance.source, words=words))


def refuse_unspelt(train: Sequence[Utterance], text: TextPipeline) -> None:
    """With no lexicon, transcripts that are mostly numerals would train nothing."""
    words, none = [word for u in train for word in u.words or () if not is_event(word)], Lexicon(())
    unspelt = {word for word in set(words) if not text.pronounce(word, none)}
    if sum(word in unspelt for word in words) > len(words) / 2:
        raise AsrError(
            f"most training words have no letters to pronounce: {some(sorted(unspelt))}; spell numerals out"
            " with `text: {language: CODE}`, give a lexicon, or train `whole_word` models"
        )
