"""The templates, and the frame of a page. Text becomes markup only here, through autoescaping."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


class Section(NamedTuple):
    title: str
    blocks: Sequence[Markup]
    """A section with none is left out."""


class Drawn(Markup):
    """A plot's card, which keeps what it was drawn from so that it can be drawn again for a paper."""

    data: Any

    @classmethod
    def of(cls, card: Markup, data: Any) -> "Drawn":
        drawn = cls(card)
        drawn.data = data
        return drawn


@cache
def parts() -> Any:
    """The macros of parts.html. Each returns Markup."""
    environment = Environment(
        loader=PackageLoader("asr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # compiling the templates costs more than running them
    )
    return environment.get_template("parts.html").module


def page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    return str(parts().page(title, subtitle, [section for section in sections if section.blocks]))
