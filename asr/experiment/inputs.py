"""Reading everything that a config names, and finding every problem before any slow work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from asr.config.layers import BUNDLED
from asr.config.plan import check_plan
from asr.config.schema import Config, LmConfig, SetConfig
from asr.corpus.an4 import locate_an4
from asr.corpus.read import read_corpus
from asr.corpus.survey import model_rate, refuse_long, survey
from asr.corpus.utterance import Skipped, Utterance
from asr.errors import AsrError, at
from asr.experiment.language import LanguageSource, read_language_source
from asr.experiment.lexicons import read_lexicons
from asr.experiment.transcripts import normalised, refuse_unspelt
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.pipeline import TextPipeline
from asr.language.text_changes import TextChanges
from asr.runtime.cache import cache_folder
from asr.runtime.context import RunContext
from asr.text import fold


@dataclass(frozen=True, eq=False)
class SpeechSet:
    config: SetConfig
    utterances: list[Utterance]
    """Those with usable audio, before augmentation."""
    unusable: list[tuple[Utterance, Skipped]]
    text_changes: TextChanges = field(default_factory=TextChanges)
    untranscribed: tuple[Utterance, ...] = ()
    """Left out: those with no transcript, and in the training set those with an empty one too."""

    def __repr__(self) -> str:
        return f"<SpeechSet of {len(self.utterances):,} utterances>"


@dataclass(frozen=True, eq=False)
class Inputs:
    train: SpeechSet
    dev: SpeechSet | None
    tests: dict[str, SpeechSet]
    lexicon: Lexicon | None
    """None: graphemes."""
    language: LanguageSource
    rate: int
    lexicon_path: Path | None
    guesses: tuple[Pronunciation, ...] = ()
    """Of the words of the training text and the language model that the lexicon lacks."""

    def __repr__(self) -> str:
        return f"<Inputs: {', '.join(f'{name} {speech!r}' for name, speech in self.sets.items())}>"

    @property
    def scored_sets(self) -> dict[str, SpeechSet]:
        """By name: dev, if there is one, and then the test sets."""
        return ({"dev": self.dev} if self.dev else {}) | self.tests

    @property
    def sets(self) -> dict[str, SpeechSet]:
        """The training set, and then the scored ones."""
        return {"train": self.train} | self.scored_sets

    @cached_property
    def training_lexicon(self) -> Lexicon:
        """The user's with guesses at the training words that it lacks, or else the words as spelt."""
        words = {word for u in self.train.utterances for word in u.words or ()}
        if self.lexicon is None:
            return self.language.text.lexicon_for(sorted(words), Lexicon(()))
        spoken = set(map(fold, words))
        return self.lexicon.updated([p for p in self.guesses if fold(p.word) in spoken])

    def reference(self, utterance: Utterance) -> tuple[str, ...]:
        return self.language.reference(utterance, self.training_lexicon)

    def shared_with_dev(self, speech: SpeechSet) -> list[str]:
        """The ids of a set's utterances whose audio the decoding weights may be tuned on."""
        tuning = {u.content for u in self.dev.utterances} if self.dev else set()
        return [u.id for u in speech.utterances if u.content in tuning]


@dataclass(frozen=True)
class _Named:
    sets: dict[str, tuple[Path, str | None]]
    lexicon: Path
    lm: Path | None


def _named(name: str) -> _Named:
    if name == "demo":
        root = BUNDLED / "data/demo"
        return _Named(
            {part: (root / part, None) for part in ("train", "dev", "test")}, root / "lexicon.txt", None
        )
    root = locate_an4(cache_folder() / "corpora")
    return _Named(
        {part: (root, part) for part in ("train", "test")}, root / "etc/an4.dic", root / "etc/an4.lm"
    )


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except AsrError as error:
        problems += [problem for problem in error.problems if problem not in problems]


def read_inputs(config: Config, context: RunContext, *, long_training: bool = False) -> Inputs:
    """Raises one AsrError that lists every problem. With `long_training`, the caller cuts long recordings."""
    corpus, problems = config.corpus, list[str]()
    given = corpus.test or {"test": SetConfig() if corpus.name else None}
    tests = {name: spec for name, spec in given.items() if spec}
    specs = [("train", corpus.train), ("dev", corpus.dev), *tests.items()]
    unplaced = [name for name, spec in specs if spec and spec.path is None]
    if unplaced and not corpus.name:
        raise AsrError(f"corpus: '{unplaced[0]}' needs a path, as in `corpus: {{train: DIR, test: DIR}}`")
    named = _named(corpus.name) if corpus.name and unplaced else None
    dev = corpus.dev or (SetConfig() if named and "dev" in named.sets and corpus.train.path is None else None)
    if dev and "dev" in tests:
        problems.append("corpus.test: 'dev' names the tuning set; give this test set another name")

    def read(role: str, spec: SetConfig | None) -> SpeechSet | None:
        with _collecting(problems):
            return _read_set(spec, role, named, context, long_training and role == "train") if spec else None
        return None

    train, dev_set = read("train", corpus.train), read("dev", dev)
    test_sets = {name: found for name, spec in tests.items() if (found := read("test", spec))}
    lexicon = language = None
    spelling = config.lexicon.path or (named and named.lexicon)
    lexicon_path = spelling if isinstance(spelling, Path) else None
    with _collecting(problems):
        lexicon = read_lexicons(lexicon_path, config.lexicon)
    with _collecting(problems):
        if lexicon_path and config.text.spelling:
            problems.append(
                "text.spelling takes the place of a lexicon; remove it, or set `lexicon: graphemes`"
            )
        language = read_language_source(
            _lm_config(config), named.lm if named else None, config.text.rules(), lexicon, config.lexicon.g2p
        )
    rate = config.sample_rate or (model_rate(train.utterances) if train else 16000)
    with _collecting(problems):
        check_plan(config, rate)
    if problems or train is None or language is None:
        raise AsrError(*problems)
    known = lexicon or _spelt(train, language.text)
    train = _without_blanks(_as_spoken(train, "train", language.text, known))
    dev_set = dev_set and _as_spoken(dev_set, "dev", language.text, known)
    test_sets = {name: _as_spoken(speech, name, language.text, known) for name, speech in test_sets.items()}
    if lexicon is None and config.train and config.train[0].name != "whole_word":
        refuse_unspelt(train.utterances, language.text)
    words = chain(
        *(u.words or () for u in train.utterances), language.given.searched.words if language.given else ()
    )
    guesses = language.text.guesses(words, lexicon, context.store) if lexicon else ()
    return Inputs(train, dev_set, test_sets, lexicon, language, rate, lexicon_path, guesses)


def _lm_config(config: Config) -> LmConfig:
    """Whole-word models have no units to spell new words with."""
    if not config.train or config.train[0].name != "whole_word":
        return config.lm
    if config.lm.open:
        raise AsrError("lm.open needs phones to spell new words with, and whole_word has none; remove one")
    return config.lm.model_copy(update={"open": False})


def _spelt(train: SpeechSet, text: TextPipeline) -> Lexicon:
    """The training words stand in for a lexicon: `STRASSE` finds `straße`, and `(five)` is no note."""
    spoken = text.normaliser(None).spoken
    return text.lexicon_for(
        sorted({word for u in train.utterances for word in spoken(u.words or ())}), Lexicon(())
    )


def _as_spoken(speech: SpeechSet, name: str, text: TextPipeline, lexicon: Lexicon | None) -> SpeechSet:
    normaliser = text.normaliser(lexicon)
    spoken = partial(normalised, normaliser=normaliser, training=name == "train")
    utterances, unusable = (
        list(map(spoken, speech.utterances)),
        [(spoken(u), why) for u, why in speech.unusable],
    )
    normaliser.changes.log(name)
    return replace(speech, utterances=utterances, unusable=unusable, text_changes=normaliser.changes)


def _without_blanks(train: SpeechSet) -> SpeechSet:
    """Their speech would be trained on as silence."""
    kept = [u for u in train.utterances if u.words or u.phones]
    if not kept:
        raise AsrError("the training transcripts are all empty; check the text of the training set")
    blank = [u for u in train.utterances if not (u.words or u.phones or u.source)]
    return replace(train, utterances=kept, untranscribed=(*train.untranscribed, *blank))


def can_be_cut(u: Utterance, spec: SetConfig) -> bool:
    """Stored frames, phone labels and stereo twins belong to an utterance as a whole."""
    return not (u.features or u.phones or spec.stereo_with)


def _read_set(spec: SetConfig, role: str, named: _Named | None, context: RunContext, long: bool) -> SpeechSet:
    path, part = spec.path, spec.part
    if path is None:
        if named is None or (part or role) not in named.sets:
            raise AsrError(f"corpus.{role}: the named corpus has no '{part or role}' set; give a path")
        path, part = named.sets[part or role]

    def read(path: Path) -> list[Utterance]:
        return read_corpus(
            path,
            part=part,
            audio_root=spec.audio_root,
            channel=spec.channel,
            tiers=spec.tiers,
            allow_commands=context.allow_commands,
        )

    listed = read(path)
    untranscribed = tuple(u for u in listed if u.words is None)
    if not (listed := [u for u in listed if u.words is not None]):
        problem = f"{len(untranscribed)} utterances have no transcript, such as '{untranscribed[0].id}'"
        raise AsrError(
            at(path, None, f"{problem}; add them, or use `asr transcribe` for speech without text")
        )
    usable, skipped = survey(listed)
    refuse_long(u for u in usable if not (long and can_be_cut(u, spec)))
    if not usable:
        raise AsrError(at(path, None, "has no usable audio" + "".join(f"; {s.reason}" for s in skipped[:3])))
    if spec.stereo_with:
        if role != "train":
            raise AsrError(f"corpus.{role}: only the training set can have stereo_with")
        usable += _twins(usable, spec.stereo_with, read)
    by_id = {u.id: u for u in listed}
    return SpeechSet(spec, usable, [(by_id[s.id], s) for s in skipped], untranscribed=untranscribed)


def _twins(clean: list[Utterance], path: Path, read: Callable[[Path], list[Utterance]]) -> list[Utterance]:
    """The recorded noisy copies, cut with their clean twins to the same length."""
    place, twins = {u.id: i for i, u in enumerate(clean)}, []
    for noisy in survey(read(path))[0]:
        if noisy.id in place:
            source = clean[place[noisy.id]]
            if abs(noisy.seconds - source.seconds) > 0.05:
                lengths = f"lasts {noisy.seconds:.2f} s but its clean twin {source.seconds:.2f} s"
                raise AsrError(
                    at(path, None, f"'{noisy.id}' {lengths}; stereo pairs must be recorded together")
                )
            source, noisy = (_cut(u, min(noisy.seconds, source.seconds)) for u in (source, noisy))
            labels = {"speaker": source.speaker, "words": source.words, "condition": "stereo"}
            twins.append(replace(noisy, id=f"stereo-{noisy.id}", source=source, **labels))  # type: ignore[arg-type]
    if not twins:
        raise AsrError(at(path, None, "no id is also in the training set; stereo pairs are matched by id"))
    return twins


def _cut(u: Utterance, seconds: float) -> Utterance:
    audio = replace(u.audio, end=u.audio.start + seconds)
    return replace(u, audio=audio, seconds=seconds, content=f"{u.content}:{seconds}")
