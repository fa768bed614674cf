"""The stages and their options as text, from the stages' own declarations."""

import inspect
import json
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from asr.errors import AsrError, suggest
from asr.system.registry import SLOTS, stage_class, stage_names


def list_stages() -> str:
    lines = []
    for slot in SLOTS:
        lines.append(f"{slot}:")
        for name in stage_names(slot):
            lines.append(f"  {name:22}{(inspect.getdoc(stage_class(slot, name)) or ' ').splitlines()[0]}")
    return "\n".join(lines)


def option_rows(model: type[BaseModel]) -> list[tuple[str, str, str]]:
    """Each option's name, default and meaning."""
    rows = []
    for name, field in model.model_fields.items():
        default = (
            "required"
            if field.is_required()
            else to_jsonable_python(field.get_default(call_default_factory=True))
        )
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = (field.description or "") + (f" One of: {', '.join(map(str, choices))}." if choices else "")
        rows.append((name, default if isinstance(default, str) else json.dumps(default), meaning.strip()))
    return rows


def describe_stage(name: str) -> str:
    """In every slot that has it."""
    parts = []
    for slot in SLOTS:
        if name in stage_names(slot):
            stage = stage_class(slot, name)
            options = [
                f"  {option}: {default}\n      {meaning}" for option, default, meaning in option_rows(stage)
            ]
            parts.append("\n".join([f"{name} ({slot})", inspect.getdoc(stage) or "", "", *options]))
    if not parts:
        raise AsrError(
            f"there is no stage '{name}'; {suggest(name, {n for s in SLOTS for n in stage_names(s)})}"
        )
    return "\n\n".join(parts)
