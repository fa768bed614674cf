"""What every augmenting stage shares: how a copy is named and seeded, and list options."""

from dataclasses import replace
from typing import Any

from pydantic import AfterValidator, BeforeValidator

from asr.corpus.utterance import Effect, Utterance
from asr.runtime.digest import digest


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give one value, or a list of values that all differ")
    return values


ONE_OR_MORE = BeforeValidator(_listed), AfterValidator(_distinct)
"""For a tuple option that may be written as a single value."""


def seed_of(*parts: Any) -> int:
    return int(digest(*parts)[:16], 16)


def session(u: Utterance) -> tuple[str, str]:
    """The speaker and condition of an utterance, for seeding its noise, channel or room.

    Utterances that share both are normalised together, so they must be distorted alike.
    """
    return u.speaker or u.id, u.condition


def copy_of(u: Utterance, effect: Effect, label: str) -> Utterance:
    stretch = effect.stretch
    return replace(
        u,
        id=f"{label}-{u.id}",
        condition=f"{u.condition}+{label}" if u.condition else label,
        effects=(*u.effects, effect),
        source=u.source or u,
        seconds=u.seconds * stretch,
        phones=tuple((start * stretch, end * stretch, phone) for start, end, phone in u.phones),
    )
