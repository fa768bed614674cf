"""Putting a config together before it is typed: `extends`, the default recipe, and overrides."""

import copy
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import asr
from asr.errors import AsrError, at, suggest
from asr.experiment.yaml_file import Text, parse_yaml, read_yaml

Raw = dict[str, Any]
Source = str | PathLike[str] | Mapping[str, Any]
Overrides = Sequence[str] | Mapping[str, Any]

_PACKAGE = Path(asr.__file__).parent
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
"""Holds configs/ and data/: inside the installed package, or else in the checkout."""
STAGE_LISTS = {"frontend", "train", "adapt", "augment"}
_SET_KEYS = {"path", "part", "audio_root", "channel", "augment", "copies", "stereo_with"}
_PLAIN_FRONTEND = ["mfcc", "cmn", "deltas"]


def find_config(name: str | PathLike[str], folder: Path) -> Path:
    """A path counted from `folder`, or the name of a bundled config."""
    path, bundled = (
        folder / Path(name).expanduser(),
        {p.stem: p for p in (BUNDLED / "configs").glob("*.yaml")},
    )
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


def merge(base: Raw, layer: Raw) -> Raw:
    """Mappings merge and lists replace. Naming a corpus drops the paths that `base` had."""
    layer = _long_form(layer)
    corpus = layer.get("corpus")
    if isinstance(corpus, dict) and corpus.get("name") and isinstance(old := base.get("corpus"), dict):
        base = {**base, "corpus": _without_paths(old)}
    if isinstance(lm := layer.get("lm"), dict) and lm.keys() & {"path", "text", "words", "phones"}:
        base = {key: value for key, value in base.items() if key != "lm"}
    return _merged(base, layer)


def _merged(base: Any, layer: Any) -> Any:
    if isinstance(base, dict) and isinstance(layer, dict):
        kept = {key: value for key, value in base.items() if key not in layer}
        return kept | {key: _merged(base.get(key), value) for key, value in layer.items()}
    return layer


def _without_paths(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        k: _without_paths(v)
        for k, v in value.items()
        if k not in _SET_KEYS - {"augment", "copies"} and k != "dev"
    }


def _as_mapping(value: Any, key: str) -> Any:
    return {key: value} if isinstance(value, str | PathLike) else value


def _long_form(raw: Raw) -> Raw:
    """Spell out the short forms, so that they merge with the long ones."""
    raw = dict(raw)
    for key, field in (("corpus", "name"), ("lexicon", "path"), ("lm", "path")):
        if key in raw:
            raw[key] = _as_mapping(raw[key], field)
    if isinstance(raw.get("corpus"), dict):
        corpus = raw["corpus"] = {
            k: v if k == "name" else _as_mapping(v, "path") for k, v in raw["corpus"].items()
        }
        if isinstance(tests := corpus.get("test"), dict) and tests:
            lone = bool(tests.keys() & (_SET_KEYS - {"channel"}))
            corpus["test"] = (
                {"test": tests} if lone else {k: _as_mapping(v, "path") for k, v in tests.items()}
            )
    return raw


def with_defaults(raw: Raw) -> Raw:
    """Without `train`, the default recipe fills what is left out. With it, nothing is added unasked."""
    if raw.get("train") is None:
        return merge(
            read_layers(BUNDLED / "configs/default.yaml"), {k: v for k, v in raw.items() if k != "train"}
        )
    return {"frontend": _PLAIN_FRONTEND} | raw


def assemble(raw: Raw, overrides: Overrides = ()) -> Raw:
    """The config with its defaults, and with each KEY=VALUE set. A key may reach into a stage's options."""
    pairs = [(key, value) for key, value in override_pairs(overrides) if key != "extends"]
    for key, value in pairs:
        if (key.partition(".")[0] not in STAGE_LISTS and ".augment." not in key) or "." not in key:
            raw = merge(raw, _nested(key, value))
    raw = copy.deepcopy(with_defaults(raw))
    for key, value in pairs:
        if "." in key and (key.partition(".")[0] in STAGE_LISTS or ".augment." in key):
            _set_stage_option(raw, key, value)
    return raw


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    return list(overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides))


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise AsrError(f"--set {text}: write it as KEY=VALUE, such as decode.beam=15")
    place = f"--set {key}"
    return Text.of(key.strip(), place, Path.cwd()), parse_yaml(value, place, Path.cwd(), numbered=False)


def _parts(key: str) -> list[str]:
    return [
        Text.of(part, key.place, key.folder) if isinstance(key, Text) else part for part in key.split(".")
    ]


def _nested(key: str, value: Any) -> Raw:
    for part in reversed(_parts(key)):
        value = {part: value}
    return value


def stage_name(item: Any) -> Any:
    """Of an item of a stage list: `name`, `{name: options}` or a Stage."""
    return next(iter(item), None) if isinstance(item, dict) else getattr(item, "name", item)


def _set_stage_option(raw: Raw, key: str, value: Any) -> None:
    """Keys are `train.triphone.states`, or `train.1.states` to pick a stage by its place from 0."""
    node: Any = raw
    parts = _parts(key)
    while parts and isinstance(node, dict):
        node = node.get(parts.pop(0))
    stages: list[Any] = node if isinstance(node, list) else []
    names = [str(stage_name(item)) for item in stages]
    chosen = [i for i, name in enumerate(names) if parts and parts[0] in (name, str(i))]
    if not chosen:
        place = getattr(key, "place", key)
        raise AsrError(f"{place}: the config has no such stage; {suggest(parts[0] if parts else '', names)}")
    for i in chosen:
        name, item = stage_name(stages[i]), stages[i]
        old = item[name] if isinstance(item, dict) else {} if isinstance(item, str) else item.model_dump()
        for part in reversed(parts[1:]):
            value = {part: value}
        stages[i], parts = {name: _merged(old or {}, value)}, parts[:1]
