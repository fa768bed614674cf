"""Putting a config together before it is typed: `extends`, the default recipe, and overrides."""

import copy
from collections.abc import Mapping, Sequence
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from asr.config.merging import Raw, merge, merge_values
from asr.config.yaml_file import Text, parse_yaml, read_yaml
from asr.errors import AsrError, at, suggest

Source = str | PathLike[str] | Mapping[str, Any]
Overrides = Sequence[str | tuple[str, Any]] | Mapping[str, Any]
Changes = dict[str, Any]
"""Keys, dotted or not, with their values, as `--set` takes them."""

_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
"""Holds configs/ and data/: inside the installed package, or else in the checkout."""
_STAGE_LISTS = {"frontend", "train", "adapt"}
_PLAIN_FRONTEND = ["mfcc", "cmn", "deltas"]


def written_path(name: str | PathLike[str], folder: Path) -> Path:
    return folder / expanduser(name)  # noqa: PTH111  (Path's raises for ~unknown)


def find_config(name: str | PathLike[str], folder: Path) -> Path:
    """A path counted from `folder`, or the name of a bundled config."""
    path = written_path(name, folder)
    bundled = {p.stem: p for p in (BUNDLED / "configs").glob("*.yaml")}
    if path.is_file():
        return path
    if str(name) in bundled:
        return bundled[str(name)]
    place = f"{name.place}: " if isinstance(name, Text) else ""
    raise AsrError(
        f"{place}'{name}' is neither a file nor a bundled config; {suggest(Path(name).stem, bundled)}"
    )


def read_layers(source: Source, overrides: Overrides = (), children: tuple[Path, ...] = ()) -> Raw:
    """A config merged over all that it extends. Of the overrides, only `extends` is applied here."""
    if isinstance(source, Mapping):
        raw = copy.deepcopy(dict(source))
    else:
        path = find_config(source, getattr(source, "folder", Path()))
        if path.resolve() in children:
            raise AsrError(at(path, None, "it extends itself, directly or through another config"))
        raw, children = read_yaml(path), (*children, path.resolve())
        if not isinstance(raw, dict):
            raise AsrError(at(path, None, "a config is a mapping, such as `corpus: {train: DIR, test: DIR}`"))
    parent = dict(override_pairs(overrides)).get("extends", raw.pop("extends", None))
    if parent is not None and not isinstance(parent, str | PathLike):
        raise AsrError(at(children[-1] if children else "config", None, "'extends' takes one name or path"))
    return merge({} if parent is None else read_layers(parent, (), children), raw)


def with_defaults(raw: Raw) -> Raw:
    """Without `train`, the default recipe fills what is left out. With it, nothing is added unasked."""
    raw = {key: value for key, value in raw.items() if value is not None or key not in ("frontend", "train")}
    if "train" not in raw:
        return merge(read_layers(BUNDLED / "configs/default.yaml"), raw)
    return {"frontend": _PLAIN_FRONTEND} | raw


def assemble(raw: Raw, overrides: Overrides = ()) -> Raw:
    """The config with its defaults, and with each KEY=VALUE set. A key may reach into a stage's options."""
    pairs = [(key, value) for key, value in override_pairs(overrides) if key != "extends"]
    for key, value in pairs:
        if not stage_path(key):
            raw = merge(raw, _nested(key, value))
    raw = copy.deepcopy(with_defaults(raw))
    for key, value in pairs:
        if stage_path(key):
            _set_stage_option(raw, key, value)
    return raw


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    items = [overrides] if isinstance(overrides, str) else overrides
    return [_parse_override(item) if isinstance(item, str) else item for item in items]


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise AsrError(f"--set {text}: write it as KEY=VALUE, such as decode.beam=15")
    place = f"--set {key}"
    return Text.of(key.strip(), place, Path.cwd()), parse_yaml(value, place, Path.cwd(), numbered=False)


def _parts(key: str) -> list[str]:
    """A lone test set may go unnamed, as in `corpus.test.augment`."""
    parts = key.split(".")
    if parts[:3] == ["corpus", "test", "augment"]:
        parts.insert(2, "test")
    return [Text.of(part, key.place, key.folder) if isinstance(key, Text) else part for part in parts]


def stage_path(key: str) -> list[str]:
    """The parts of a key up to the stage that it names, or none if it names no stage."""
    parts = _parts(key)
    if parts[0] in _STAGE_LISTS:
        return parts[:2] if parts[1:] else []
    return parts[: parts.index("augment") + 2] if parts[0] == "corpus" and "augment" in parts[:-1] else []


def _nested(key: str, value: Any) -> Raw:
    for part in reversed(_parts(key)):
        value = {part: value}
    return value


def as_list(items: Any) -> list[Any]:
    """A list of one may be written without its brackets."""
    return list(items) if isinstance(items, list | tuple) else [] if items is None else [items]


def stage_name(item: Any) -> Any:
    """Of an item of a stage list: `name`, `{name: options}` or a Stage."""
    return next(iter(item), None) if isinstance(item, dict) else getattr(item, "name", item)


def _set_stage_option(raw: Raw, key: str, value: Any) -> None:
    """Keys are `train.triphone.states`, or `train.1.states` to pick a stage by its place from 0."""
    *way, wanted = stage_path(key)
    for part in reversed(_parts(key)[len(way) + 1 :]):
        value = {part: value}
    node: Any = raw
    for part in way[:-1]:
        node = node.get(part) if isinstance(node, dict) else None
    items = node.get(way[-1]) if isinstance(node, dict) else None
    stages = as_list(items)
    names = [str(stage_name(item)) for item in stages]
    chosen = [i for i, name in enumerate(names) if wanted in (name, str(i))]
    if not chosen:
        raise AsrError(
            f"{getattr(key, 'place', key)}: the config has no such stage; {suggest(wanted, names)}"
        )
    for i in chosen:
        name, item = stage_name(stages[i]), stages[i]
        if isinstance(name, str):  # anything else is refused when the stages are built
            if not isinstance(item, dict):
                item = {name: None if isinstance(item, str) else item.model_dump()}
            stages[i] = item | {name: merge_values(item[name], value)}
    node[way[-1]] = stages
