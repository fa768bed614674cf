"""A user's rules for text, as `text:` in a config gives them and a model file stores them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from asr.errors import AsrError

_LANGUAGE_CODE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


@dataclass(frozen=True)
class TextRules:
    """`asr.config.text.TextConfig` describes each member."""

    language: str | None = None
    keep: str = ""
    drop: str = ""
    replace: Mapping[str, str] = field(default_factory=dict)
    replace_characters: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] | None = None
    speaker_labels: tuple[str, ...] | None = None
    case: Literal["ignore", "keep"] = "ignore"
    marks: Literal["shared", "separate"] = "separate"
    sounds: tuple[tuple[str, str, str, str], ...] = ()
    """The spelling table's rows: letters, phones, and patterns for the letters before and after."""

    def __post_init__(self) -> None:
        if self.language is not None and not _LANGUAGE_CODE.fullmatch(self.language):
            raise AsrError(f"'{self.language}' is not a language code; give one such as en, fr or pt-BR")

    @property
    def base_language(self) -> str:
        """The code without its region, as `pt` for `pt-BR`. Empty if the language is not known."""
        return re.split("[-_]", self.language or "")[0].lower()

    @property
    def letters(self) -> str:
        """The characters that count as letters though Unicode says otherwise."""
        spelt = (char for row in self.sounds if row[1] for char in row[0] if not char.isalpha())
        kept = self.keep + "".join(spelt)
        return kept + "'’‘" if set(kept) & set("'’‘") else kept

    def in_language(self, language: str | None) -> "TextRules":
        return self if language is None else replace(self, language=language)
