"""What every stage has: typed options, a name, a slot, and a declared place in the chain of stages."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from asr.arrays import Params
from asr.runtime.digest import digest, file_digest, source_digest

Slot = Literal["augment", "frontend", "train", "adapt"]
Scope = Literal["speaker", "utterance"]


class Options(BaseModel):
    """Typed settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _resolve_paths(cls, raw: Any, validate: Callable[[Any], Any]) -> Any:
        return _anchored(validate(raw), raw)


def _anchored(value: Any, raw: Any) -> Any:
    """Paths are absolute, counted from the folder of the config file that their text came from."""
    if isinstance(value, Path):
        return (getattr(raw, "folder", Path.cwd()) / os.path.expanduser(value)).resolve()  # noqa: PTH111
    if isinstance(value, list | tuple):
        items = raw if isinstance(raw, list | tuple) and len(raw) == len(value) else [raw] * len(value)
        return type(value)(_anchored(item, text) for item, text in zip(value, items, strict=True))
    return value


def _paths(value: Any) -> Any:
    """The value with each path replaced by a digest of what lies there."""
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, dict):
        return {key: _paths(item) for key, item in value.items()}
    return [_paths(item) for item in value] if isinstance(value, list | tuple) else value


def scope_option(description: str) -> Any:
    """The option `scope`, which may also be written `per`."""
    return Field(default="speaker", description=description, validation_alias=AliasChoices("scope", "per"))


@dataclass(frozen=True)
class Place:
    """Where a stage can stand in a config, in terms of facts that hold at each point of the chain.

    The chain is `frontend`, `train` and `adapt`, in that order. The bundled stages use these facts:

    stereo: the training set has stereo pairs.
    model: there is an acoustic model.
    normalised speakers: training speakers have warps or transforms of their own.
    sat: they have fMLLR transforms.
    tandem, adapted tandem: the features end with a classifier's scores, which read transformed frames.
    adapted: an adapter has changed the model or the features, by more than a warp.
    """

    needs: Mapping[str, str] = field(default_factory=dict)
    """Each fact that must hold, with the message to give if it does not."""
    refuses: Mapping[str, str] = field(default_factory=dict)
    """Each fact that must not hold, with the message. `{stage}` in it names the stage that made the fact."""
    makes: tuple[str, ...] = ()
    undoes: tuple[str, ...] = ()
    adapter: str = ""
    """The `adapt` stage that does for a test speaker what this stage does for training speakers."""
    otherwise: str = ""
    """The stage that takes this one's options and place when an ablation leaves out what it needs."""


class Stage(Options):
    name: ClassVar[str]
    slot: ClassVar[Slot]
    formerly: ClassVar[Mapping[str, Any]] = {}
    """For a model file that was saved before an option existed, the value that it was trained under."""

    def place(self) -> Place:
        """What it needs of the stages before it, and what it makes or undoes for those after it."""
        return Place()

    def check_order(self, earlier: Sequence["Stage"]) -> None:
        """For a plug-in's rule that facts cannot state: raise AsrError if it cannot follow these stages."""

    def key(self) -> str:
        """Differs when the options, the files that they name or the implementation do."""
        code = [source_digest(cls.__module__) for cls in type(self).__mro__ if issubclass(cls, Stage)]
        return digest(self.slot, self.name, _paths(self.model_dump()), code)


S = TypeVar("S", bound=Stage)


@dataclass(frozen=True, eq=False)
class Step(Generic[S]):
    """A stage with what it has learnt."""

    stage: S
    params: Params = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return digest(self.stage.key(), self.params)
