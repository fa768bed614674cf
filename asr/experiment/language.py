"""What an experiment recognises: its language model, and the words or phones that it is scored on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from asr.config.schema import LmConfig
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.experiment.new_words import Opening
from asr.experiment.texts import mixed, model_of, outline
from asr.language.grammar import read_word_list
from asr.language.lexicon import Lexicon
from asr.language.ngram_graph import NgramModel
from asr.language.normaliser import Normaliser
from asr.language.open_vocabulary import opened
from asr.language.phone_loop import phone_lexicon, phone_model
from asr.language.pipeline import TextPipeline
from asr.language.read import read_language_model
from asr.language.text_rules import TextRules
from asr.language.word_graph import WordGraph
from asr.runtime.digest import digest, file_digest, source_digest
from asr.scoring.folding import FOLDINGS
from asr.scoring.transcripts import read_folding
from asr.scoring.wer import Score, Transcripts, score_normalised
from asr.system.system import System
from asr.text import fold

TIE_BREAK = 1e-3


@dataclass(frozen=True, eq=False)
class LanguageSource:
    config: LmConfig
    given: WordGraph | None
    """The model of the files alone; only an outline of it, if they are `parts`."""
    text: TextPipeline
    file_key: str
    path: Path | None
    """The model, word list or text that was read."""
    lexicon: Lexicon | None = None
    """The user's, to which text is fitted."""
    parts: tuple[NgramModel, ...] = ()
    """Each file's model, if they are to be interpolated with weights that the training transcripts choose."""

    @property
    def fixed(self) -> WordGraph | None:
        """None if the model depends on the training transcripts."""
        return None if self.parts else self.given

    @cached_property
    def key(self) -> str:
        options = self.config.model_dump(exclude={"path", "words", "text", "fold"}) | {
            "with_train": self.config.adds_train
        }
        lexicon = self.lexicon.key if self.lexicon else None
        return digest(
            self.file_key, options, self.text.folding, self.text.key, lexicon, source_digest(__name__)
        )

    @cached_property
    def _normaliser(self) -> Normaliser:
        return self.text.normaliser(self.lexicon)

    @property
    def opening(self) -> Opening:
        return Opening(self.config, self.given, self.text, self.lexicon)

    def transcripts(self, train: Sequence[Utterance], lexicon: Lexicon) -> list[tuple[str, ...]]:
        """Of each original utterance, once."""
        return list({(u.source or u).id: self.reference(u, lexicon) for u in train}.values())

    def attach(self, system: System, train: Sequence[Utterance], vocabulary: Sequence[str] = ()) -> System:
        """The system ready to decode. An estimated model reads each original training transcript once."""
        system = self._attach_closed(system, train, vocabulary)
        if system.lm and (held := self.opening.held_out(self.transcripts(train, system.lexicon))):
            return replace(system, lm=opened(system.lm, held.share(system.lm), system.lexicon_for))
        return system

    def _attach_closed(self, system: System, train: Sequence[Utterance], vocabulary: Sequence[str]) -> System:
        system = replace(system, text=replace(self.text, spelling=system.text.spelling, g2p=system.text.g2p))
        if self.given is not None:
            guesses = system.text.guesses(self.given.searched.words, system.lexicon)
            system = replace(system, lexicon=system.lexicon.updated(guesses))
        if self.fixed is not None:
            return replace(system, lm=_with_ties_broken(self.fixed, train))
        spec = self.config
        sentences = self.transcripts(train, system.lexicon)
        if self.text.unit == "phone":
            phones = system.lexicon.phones
            lm = phone_model(sentences, phones, spec.order, spec.smoothing)
            pipeline = replace(self.text, spelling="lexicon", g2p=False)
            return replace(system, lm=lm, lexicon=phone_lexicon(phones), text=pipeline)
        model, notes = mixed(spec, self.parts, sentences, vocabulary)
        return replace(system, lm=model.word_graph()).noting(*notes)

    def reference(self, utterance: Utterance, lexicon: Lexicon) -> tuple[str, ...]:
        """Its words; or its own phone labels, or else the phones of its words' first pronunciations."""
        if self.text.unit == "word":
            return tuple(word for word in utterance.words or () if not self._normaliser.is_tag(word))
        return tuple(phone for _, _, phone in utterance.phones) or self.text.phones_of(
            utterance.words or (), lexicon
        )

    def score(self, references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str]) -> Score:
        """As every set is scored, and as tuning counts errors."""
        return score_normalised(references, hypotheses, speakers, self.text)


def _with_ties_broken(lm: WordGraph, train: Sequence[Utterance]) -> WordGraph:
    """Equally likely homophones, such as O and OH in a word list, go to the one commoner in training."""
    counts = Counter(fold(word) for u in train for word in u.words or ())
    seen = np.array([counts[fold(word)] + 1 for word in lm.words])
    return replace(
        lm, logp=lm.logp + (TIE_BREAK * np.log(seen / seen.max(initial=1))).astype(np.float32)[lm.word]
    )


def read_language_source(
    spec: LmConfig, default: Path | None, rules: TextRules | None, lexicon: Lexicon | None, g2p: bool = False
) -> LanguageSource:
    folding = read_folding(spec.fold) if isinstance(spec.fold, Path) else FOLDINGS.get(spec.fold or "")
    text = TextPipeline(
        "lexicon" if lexicon else "letters", "phone" if spec.phones else "word", folding, rules, g2p
    )
    given, path = None, spec.words or spec.text or spec.path or (None if spec.phones else default)
    if path and not spec.text and spec.estimation:
        remedy = "remove it, or estimate a model with `text: train`"
        raise AsrError(
            f"lm.{spec.estimation[0]} has no effect, since the model is read from {path}; {remedy}"
        )
    files, parts = (path,) if isinstance(path, Path) else spec.text_files, tuple[NgramModel, ...]()
    if spec.words:
        given = read_word_list(spec.words, loop=spec.loop, normaliser=text.normaliser(lexicon))
    elif spec.text_files:
        parts = tuple(model_of(file, spec, text.normaliser(lexicon)) for file in files)
        if len(parts) > 1 or spec.adds_train:
            given = outline(parts)
        else:
            given, parts = parts[0].word_graph(), ()
    elif isinstance(path, Path):
        given = read_language_model(path)
    key = digest(bool(spec.words), bool(spec.text), *map(file_digest, files)) if files else ""
    source = LanguageSource(spec, given, text, key, files[0] if files else None, lexicon, parts)
    source.opening.check()
    return source
