"""Laying one untyped config over another."""

from os import PathLike
from typing import Any

Raw = dict[str, Any]

_PLACE_KEYS = {"path", "part", "audio_root", "channel", "stereo_with"}
_SET_KEYS = _PLACE_KEYS | {"augment", "copies"}
_LM_SOURCES = {
    "path": {"fold", "open"},
    "words": {"fold", "loop"},
    "text": {"fold", "order", "smoothing", "with_train", "open"},
    "phones": {"fold", "order", "smoothing"},
}
"""Each with the options that apply to it."""
_FALSE = {"none", "false", "no", "off", "0", "f", "n"}


def merge(base: Raw, layer: Raw) -> Raw:
    """Mappings merge and lists replace. A named corpus, or a language model, takes the old one's place."""
    base, layer = _long_form(base), _long_form(layer)
    corpus, lm = layer.get("corpus"), layer.get("lm")
    if isinstance(corpus, dict) and corpus.get("name") and isinstance(base.get("corpus"), dict):
        base["corpus"] = _without_places(base["corpus"])
    if isinstance(lm, dict) and (source := _lm_source(lm)) and isinstance(old := base.get("lm"), dict):
        kept = _LM_SOURCES[source] - ({"fold"} if _lm_source(old) == "phones" != source else set())
        base["lm"] = {key: value for key, value in old.items() if key in kept}
    return merge_values(base, layer)


def merge_values(base: Any, layer: Any) -> Any:
    if isinstance(base, dict) and isinstance(layer, dict):
        kept = {key: value for key, value in base.items() if key not in layer}
        return kept | {key: merge_values(base.get(key), value) for key, value in layer.items()}
    return layer


def _lm_source(lm: Raw) -> str | None:
    """Values are still text here, so `phones: false` has to be told from `phones: true`."""
    given = [key for key in _LM_SOURCES if lm.get(key) is not None]
    return next((key for key in given if key != "phones" or str(lm[key]).lower() not in _FALSE), None)


def _without_places(corpus: Raw) -> Raw:
    """Only augmentation is kept. Test sets that were just a place give way to the named corpus's one."""

    def stripped(spec: Any) -> Any:
        return {k: v for k, v in spec.items() if k not in _PLACE_KEYS} if isinstance(spec, dict) else spec

    kept = {key: stripped(spec) for key, spec in corpus.items() if key != "dev"}
    if isinstance(tests := corpus.get("test"), dict):
        kept["test"] = {}
        for name, spec in tests.items():
            if isinstance(spec, dict) and spec.get("path") and not spec.get("augment"):
                kept["test"].setdefault("test", {})
            else:
                kept["test"][name] = stripped(spec)
    return kept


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
        if isinstance(tests := corpus.get("test"), dict):
            named = {name: _as_mapping(spec, "path") for name, spec in tests.items()}
            corpus["test"] = {"test": tests} if _is_one_set(tests) else named
    return raw


def _is_one_set(tests: Raw) -> bool:
    """`channel: 1` is a set's option, but `channel: data/phone` is a set with that name."""
    return bool(tests.keys() & (_SET_KEYS - {"channel"})) or str(tests.get("channel")).isdecimal()
