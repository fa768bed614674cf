"""From a config's `ablate` section to the configs that it stands for."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from pydantic import Field

from asr.config.layers import Changes, Overrides, Source, override_pairs, stage_name, stage_path
from asr.config.leave_one_out import refuse_places, without_each
from asr.config.schema import Config, load_config
from asr.config.validation import validated
from asr.errors import AsrError, suggest
from asr.system.stage import Options, Stage

MOST_VARIANTS = 1000


class AblateOptions(Options):
    baseline: str | None = Field(
        default=None,
        description="The variant that the others are compared with. Left out: the config itself.",
    )
    variants: dict[str, Changes | None] = Field(
        default={}, description="By name: a partial config, or dotted keys with their values."
    )
    grid: dict[str, list[Any]] = Field(
        default={}, description="Dotted keys with the values to try. Every variant runs at every combination."
    )
    leave_one_out: bool | tuple[str, ...] = Field(
        default=False,
        description="Run the baseline without each stage in turn: true, or a list of stages or slots.",
    )


@dataclass(frozen=True, eq=False)
class Variant:
    family: str
    """The named variant; empty when there is only a grid."""
    changes: Changes
    point: Mapping[str, str] = field(default_factory=dict)
    """Its place in the grid, as a label and a value for each axis that applies to it."""
    baseline: str = ""
    config: Config | None = None
    error: str = ""
    """Why there is no config."""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.family, *(f"{axis}={at}" for axis, at in self.point.items())]))


def as_text(value: Any) -> str:
    """A config value on one line, much as it is written."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {as_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, Stage):
        options = value.model_dump(mode="json", exclude_defaults=True)
        return as_text({value.name: options}) if options else value.name
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def expand(
    source: Source | Config, overrides: Overrides, only: Sequence[str]
) -> tuple[Config, list[Variant]]:
    """The config itself and its variants. `only` keeps some by name, and their baselines."""
    given = override_pairs(overrides)
    base = _load(source, given, optional=[key for key, _ in given])
    section: Any = base.ablate or getattr(source, "ablate", None) or {}
    options = validated(AblateOptions, section, "config", "ablate")
    if not (options.variants or options.grid or options.leave_one_out):
        raise AsrError("the config has nothing to compare; give `ablate:` variants, a grid or leave_one_out")
    # Typing loses the file and line of each key, so the values are taken as they were written.
    grid = dict(section["grid"]) if options.grid else {}
    families = {str(name): dict(section["variants"][name] or {}) for name in options.variants}

    def load(changes: Changes) -> Config:
        return _load(source, [*given, *changes.items()], optional=[key for key, _ in given] + list(grid))

    chief = _chief(options, families)
    families = families if chief in families else {chief: {}} | families
    if options.leave_one_out:
        refuse_places([*grid, *(key for key, _ in given)])
        families |= without_each(load(families[chief]), families[chief], options.leave_one_out)
    if len(families) * math.prod(map(len, grid.values())) > MOST_VARIANTS:
        raise AsrError(f"ablate: more than {MOST_VARIANTS} variants is too many; make the grid smaller")
    variants = []
    for family, changes in families.items():
        try:
            plain = load(changes)
            axes = {key: values for key, values in grid.items() if _reaches(plain, key)}
        except AsrError as error:
            variants.append(Variant(family or "baseline", changes, error=str(error)))
            continue
        for variant in _cells(family, changes, axes, _labels(list(grid))):
            try:
                variants.append(replace(variant, config=load(variant.changes)))
            except AsrError as error:
                variants.append(replace(variant, error=str(error)))
    for key, values in grid.items():
        if not values or not any(key in v.changes or v.error for v in variants):
            problem = "no variant has that stage; check its name" if values else "give at least one value"
            raise AsrError(f"{getattr(key, 'place', 'config')}: ablate.grid: {key}: {problem}")
    configs = [base, *(variant.config for variant in variants if variant.config)]
    if lost := [key for key, _ in given if not any(_reaches(config, key) for config in configs)]:
        raise AsrError(f"{getattr(lost[0], 'place', lost[0])}: no variant has that stage; check its name")
    return base, _kept(_with_baselines(variants, options.baseline, chief), only)


def _chief(options: AblateOptions, families: Mapping[str, Changes]) -> str:
    """The named variant that holds the baseline. It may be one that has yet to be added."""
    named = options.baseline or ""
    for name in sorted(families, key=len, reverse=True):
        if named == name or named.startswith(f"{name}, "):
            return name
    unchanged = [name for name, changes in families.items() if not changes]
    if unchanged and "baseline" not in families and named != "baseline":
        return unchanged[0]
    return "baseline" if families or options.leave_one_out else ""


def _load(source: Source | Config, pairs: Sequence[tuple[str, Any]], optional: Sequence[str]) -> Config:
    """Later pairs win. An `optional` key is dropped if it sets an option of a stage that is not there."""
    if doubtful := {key for key in optional if stage_path(key)} & {key for key, _ in pairs}:
        plain = load_config(source, [(key, value) for key, value in pairs if key not in doubtful])
        pairs = [(key, value) for key, value in pairs if key not in doubtful or _reaches(plain, key)]
    return load_config(source, pairs)


def _reaches(config: Config, key: str) -> bool:
    """Whether the config has the stage, if any, that a key names."""
    if not (path := stage_path(key)):
        return True
    node = config.model_dump()
    for part in path[:-1]:
        node = node.get(part) or {}
    return any(path[-1] in (stage_name(item), str(place)) for place, item in enumerate(node))


def _labels(keys: Sequence[str]) -> dict[str, str]:
    """The last part of each key, or all of it where that would be ambiguous."""
    ends = [key.rpartition(".")[2] for key in keys]
    return {key: end if ends.count(end) == 1 else str(key) for key, end in zip(keys, ends, strict=True)}


def _cells(family: str, changes: Changes, axes: Changes, labels: Mapping[str, str]) -> Iterator[Variant]:
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        point = {labels[key]: as_text(value) for key, value in chosen.items()}
        yield Variant(family, {k: v for k, v in changes.items() if k not in chosen} | chosen, point)


def _with_baselines(variants: list[Variant], named: str | None, chief: str) -> list[Variant]:
    """A baseline that is a named variant is met at the same point of the grid, where it has one."""
    names = [variant.name for variant in variants]
    if twice := [name for name in names if names.count(name) > 1]:
        raise AsrError(f"ablate: '{twice[0]}' is there twice; remove the repeat")
    if named and named != chief and named not in names:
        raise AsrError(f"ablate.baseline: there is no variant '{named}'; {suggest(named, names)}")
    chiefs = (
        [v for v in variants if v.name == named] or [v for v in variants if v.family == chief] or variants
    )
    if len({variant.family for variant in variants}) == 1:
        chiefs = chiefs[:1]

    def baseline(variant: Variant) -> str:
        return next((c for c in chiefs if c.point.items() <= variant.point.items()), chiefs[0]).name

    return [replace(variant, baseline=baseline(variant)) for variant in variants]


def _kept(variants: list[Variant], only: Sequence[str]) -> list[Variant]:
    known = {name for variant in variants for name in (variant.name, variant.family) if name}
    for name in only:
        if name not in known:
            raise AsrError(f"--only: there is no variant '{name}'; {suggest(name, known)}")
    chosen = [v for v in variants if not only or v.name in only or v.family in only]
    names = {name for variant in chosen for name in (variant.name, variant.baseline)}
    return [variant for variant in variants if variant.name in names]
