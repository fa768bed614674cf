"""The typed config of an experiment."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, field_validator, model_validator

from asr.config.layers import Overrides, Source, as_list, assemble, read_layers, written_path
from asr.config.merging import Raw
from asr.config.speakers import SpeakerOptions
from asr.config.text import TextConfig
from asr.config.validation import build_stages, validated
from asr.errors import AsrError
from asr.system.registry import load_plugin
from asr.system.stage import AdaptStage, AugmentStage, Options, Stage, TrainStage
from asr.system.system import DecodeOptions


def _stage_list(slot: str) -> tuple[PlainValidator, PlainSerializer]:
    def write(stages: Sequence[Stage]) -> list[dict[str, Any]]:
        return [{stage.name: stage.model_dump(mode="json")} for stage in stages]

    return PlainValidator(lambda items: build_stages(slot, items)), PlainSerializer(write)


class SetConfig(Options):
    path: Path | None = Field(
        default=None, description="A corpus in any layout. Left out: the named corpus's."
    )
    part: str | None = Field(
        default=None, description="For layouts that hold several sets, such as Sphinx's train and test."
    )
    audio_root: Path | None = Field(default=None, description="Where relative audio paths begin.")
    channel: int | None = Field(
        default=None, ge=0, description="Counted from 0. Left out, channels are mixed down."
    )
    tiers: Annotated[tuple[str, ...], BeforeValidator(as_list)] | None = Field(
        default=None,
        min_length=1,
        description="The TextGrid or ELAN tiers to read, with * for any text. Left out: those of speech.",
    )
    augment: Annotated[tuple[AugmentStage, ...], *_stage_list("augment")] = Field(
        default=(), description="Copies join a training set, and replace a dev or test set."
    )
    copies: Literal["all", "frontend"] = Field(
        default="all",
        description="What a training set's copies train: everything, or front-end stages alone.",
    )
    stereo_with: Path | None = Field(
        default=None, description="A recorded noisy twin of the training set, with the same ids."
    )


class CorpusConfig(Options):
    name: Literal["an4", "demo"] | None = Field(
        default=None, description="Supplies the sets that have no path."
    )
    train: SetConfig = Field(default_factory=SetConfig)
    dev: SetConfig | None = Field(default=None, description="The only set that anything is tuned on.")
    test: dict[str, SetConfig | None] = Field(default={}, description="One set, or several by name.")

    @field_validator("name", mode="before")
    @classmethod
    def _not_a_folder(cls, name: Any) -> Any:
        if name not in (None, "an4", "demo"):
            raise ValueError(
                "write `corpus: {train: DIR, test: DIR}` for your own speech, or name an4 or demo"
            )
        return name

    @field_validator("test", mode="before")
    @classmethod
    def _null_is_no_test_set(cls, tests: Any) -> Any:
        return {"test": None} if tests is None else tests

    @field_validator("test")
    @classmethod
    def _usable_names(cls, tests: dict[str, SetConfig | None]) -> dict[str, SetConfig | None]:
        for name in tests:
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(f"'{name}' will name a file, so use only letters, digits and _ . + -")
            if name == "train":
                raise ValueError("'train' names the training set; give this test set another name")
        return tests


class LexiconConfig(Options):
    path: Literal["graphemes"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="Left out: the named corpus's, or else graphemes.",
    )
    stress: Literal["merge", "keep"] = Field(
        default="merge", description="Whether ARPAbet's stress digits part phones."
    )
    extra: Path | None = Field(
        default=None, description="Entries to add or replace, such as corrected guesses."
    )
    g2p: bool = Field(default=True, description="Guess the pronunciations of words that the lexicon lacks.")


_Text = Annotated[Literal["train"] | Path, Field(union_mode="left_to_right")]


class LmConfig(Options):
    path: Path | None = Field(default=None, description="An ARPA model or a JSGF grammar.")
    words: Path | None = Field(
        default=None, description="A list of words or phrases, one of which is each utterance."
    )
    loop: bool = Field(default=False, description="Let an utterance be several entries of `words`.")
    text: Literal["train"] | Path | Annotated[tuple[_Text, ...], Field(min_length=1)] | None = Field(
        default=None,
        union_mode="left_to_right",
        description="Estimate from this file, or from the training text. A list of them is interpolated.",
    )
    with_train: bool = Field(default=False, description="Interpolate the training text with `text`.")
    open: bool | None = Field(
        default=None,
        description="Spell words that the n-gram model lacks from subword units. Left out: an estimated model"
        " does if held-out text has many new words, and a supplied one does not.",
    )
    phones: bool = Field(
        default=False, description="Recognise phones, with an n-gram of the training text's phones."
    )
    fold: Literal["timit48", "timit39"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="A map applied to phones before they are scored.",
    )
    order: int = Field(default=3, ge=1, le=9, description="Of an estimated model.")
    smoothing: Literal["kneser_ney", "witten_bell"] = Field(
        default="kneser_ney", description="Of an estimated model."
    )

    @property
    def text_files(self) -> tuple[Path, ...]:
        texts = self.text if isinstance(self.text, tuple) else (self.text,)
        return tuple(dict.fromkeys(text for text in texts if isinstance(text, Path)))

    @property
    def adds_train(self) -> bool:
        """Whether the training transcripts are among several texts."""
        return self.with_train or (isinstance(self.text, tuple) and "train" in self.text)

    @property
    def estimation(self) -> list[str]:
        """The options of an estimated model that are not at their defaults."""
        return list(self.model_dump(include={"order", "smoothing"}, exclude_defaults=True))

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.path, self.words, self.text, self.phones))) > 1:
            raise ValueError("give only one of path, words, text and phones")
        if self.loop and not self.words:
            raise ValueError("`loop` repeats the entries of a word list; give `words`, or remove it")
        if self.open and (self.words or self.phones):
            raise ValueError("`open` needs an n-gram model of words; remove it, or `words` or `phones`")
        if self.with_train and not self.text:
            raise ValueError("`with_train` adds the training text to a file; give `text`, or remove it")
        return self


class Config(Options):
    plugins: tuple[Path, ...] = Field(default=(), description="Python files that define stages of your own.")
    corpus: CorpusConfig
    lexicon: LexiconConfig = Field(default_factory=LexiconConfig)
    text: TextConfig = Field(default_factory=TextConfig)
    lm: LmConfig = Field(default_factory=LmConfig)
    sample_rate: int | None = Field(
        default=None, ge=4000, le=96_000, description="Left out: that of the training speech, up to 16 kHz."
    )
    frontend: Annotated[tuple[Stage, ...], *_stage_list("frontend")]
    train: Annotated[tuple[TrainStage, ...], *_stage_list("train")]
    drop_misfits: bool = Field(
        default=True, description="Leave out training utterances whose transcript does not fit their audio."
    )
    adapt: Annotated[tuple[AdaptStage, ...], *_stage_list("adapt")] = ()
    decode: DecodeOptions = Field(default_factory=DecodeOptions)
    speakers: SpeakerOptions = Field(default_factory=SpeakerOptions)
    cross_validate: int | None = Field(
        default=None,
        ge=2,
        le=1000,
        description="Score the training set too, in this many folds of its speakers.",
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="Of every random choice in training. Test speech never varies."
    )
    repeats: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Trainings behind each figure, with seeds counted up from `seed`."
        " Left out: 1 in a run, and 3 in an ablation.",
    )
    phone_confusions: bool | None = Field(
        default=None,
        description="Report which phones the final system confuses in each scored set."
        " Left out: not in a run, but in an ablation.",
    )
    ablate: Any = Field(default=None, exclude=True, description="The variants that `asr ablate` runs.")
    classify: Any = Field(default=None, exclude=True, description="The settings of `asr classify`.")

    @property
    def adapters(self) -> tuple[AdaptStage, ...]:
        """`adapt`, with any adapter that training requires and that it lacks, in the order of training."""
        adapters, place = list(self.adapt), 0
        for name in dict.fromkeys(filter(None, (stage.place().adapter for stage in self.train))):
            if name not in (stage.name for stage in adapters):
                adapters[place:place] = build_stages("adapt", [name])
            place = max(place, [stage.name for stage in adapters].index(name) + 1)
        return tuple(adapters)

    @property
    def tunes(self) -> bool:
        return self.decode.lm_weight is None or self.decode.word_penalty is None

    def as_yaml(self) -> str:
        """With every default spelt out. It is itself a config."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def load_config(source: Source | Config, overrides: Overrides = ()) -> Config:
    """From a path, the name of a bundled config, or a mapping. Overrides are `KEY=VALUE` or a mapping."""
    if isinstance(source, Config):
        return resolve(source.model_dump(mode="json"), overrides) if overrides else source
    return resolve(
        read_layers(source, overrides), overrides, "config" if isinstance(source, dict) else str(source)
    )


def resolve(raw: Raw, overrides: Overrides = (), name: str = "config") -> Config:
    raw = {key: value for key, value in assemble(raw, overrides).items() if value is not None}
    raw["plugins"] = as_list(raw.get("plugins"))
    for plugin in raw["plugins"]:
        if not isinstance(plugin, str | Path):
            raise AsrError(f"{name}: 'plugins' is a list of Python files")
        load_plugin(written_path(plugin, getattr(plugin, "folder", Path())))
    return validated(Config, raw, name)
