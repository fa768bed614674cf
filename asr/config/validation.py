"""Typing raw config values, with every problem named by its file and line."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticCustomError

from asr.config.layers import as_list, stage_name
from asr.errors import AsrError, suggest
from asr.system.registry import stage_class
from asr.system.stage import Stage

M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], raw: Any, place: str, label: str = "") -> M:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        problems: dict[tuple[str, ...], list[str]] = {}
        for detail in error.errors():
            where, path = _locate(raw, detail["loc"], place)
            if detail["type"] == "stages":
                found = [p if ": " in p else f"{where}: {p}" for p in detail["ctx"]["problems"]]
            else:
                key = ".".join(filter(None, [label, *path]))
                found = [f"{where}: {key}{': ' * bool(key)}{_explain(model, detail)}"]
            problems.setdefault(
                (where, *path, *found * (detail["type"] == "missing")), found
            )  # one for a union
        raise AsrError(*(problem for found in problems.values() for problem in found)) from None


def _locate(raw: Any, location: tuple[int | str, ...], place: str) -> tuple[str, list[str]]:
    """The place of the deepest key that was written, and the keys down to it."""
    path = []
    for part in location:
        if isinstance(raw, dict) and part in raw:
            place = getattr(next(key for key in raw if key == part), "place", place)
            raw = raw[part]
            path.append(str(part))
    return getattr(raw, "place", place), path


def _models(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models(argument)]


def _explain(model: type[BaseModel], detail: Any) -> str:
    *parents, last = detail["loc"] or [""]
    if detail["type"] == "extra_forbidden":
        for part in parents:
            inner = _models(model.model_fields[part].annotation) if part in model.model_fields else []
            model = inner[0] if inner else model
        return f"unknown key; {suggest(str(last), model.model_fields)}"
    if detail["type"] == "missing":
        return f"'{last}' is needed; add it"
    message = detail["msg"].removeprefix("Value error, ")
    message = (
        "should be a mapping of `key: value`" if detail["type"] in ("model_type", "dict_type") else message
    )
    got = f" (got '{detail['input']}')" if isinstance(detail["input"], str) else ""
    return f"{message[0].lower()}{message[1:]}{got}"


def build_stages(slot: str, items: Any) -> tuple[Any, ...]:
    """Stages from a list of `name` and `name: {options}`."""
    stages, problems = [], []
    for item in as_list(items):
        name = stage_name(item)
        place = getattr(name, "place", slot)
        try:
            stages.append(_build_stage(slot, item, name, place))
        except AsrError as error:
            placed = ("--set ", place.rpartition(":")[0] or place)
            problems += [p if p.startswith(placed) else f"{place}: {p}" for p in error.problems]
    if problems:
        raise PydanticCustomError("stages", "{problems}", {"problems": problems})
    return tuple(stages)


def _build_stage(slot: str, item: Any, name: Any, place: str) -> Stage:
    if isinstance(item, Stage):
        if item.slot != slot:
            raise AsrError(f"'{name}' belongs under '{item.slot}'")
        return item
    if not isinstance(name, str) or (isinstance(item, dict) and len(item) != 1):
        raise AsrError("a stage is `name` or `name: {options}`, with its options indented below its name")
    options = item[name] if isinstance(item, dict) else None
    return validated(stage_class(slot, name), {} if options is None else options, place, name)
