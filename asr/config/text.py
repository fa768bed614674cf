"""`text:` in a config: the rules of the text pipeline."""

from pathlib import Path
from typing import Any, Literal, Self

import regex
from pydantic import Field, field_validator, model_validator

from asr.errors import AsrError
from asr.language.spelling_table import read_spelling_table
from asr.language.text_rules import TextRules
from asr.system.options import Options


class TextConfig(Options):
    language: str | None = Field(
        default=None, description="A code such as en or pt-BR. Numerals are spelt out in this language."
    )
    keep: str = Field(default="", description="Punctuation, symbols and digits that are letters here.")
    drop: str = Field(default="", description="Characters to remove wherever they stand.")
    replace: dict[str, str] = Field(default={}, description="Whole words, each with the words to say for it.")
    replace_characters: dict[str, str] = Field(
        default={}, description="Characters, or runs of them, to replace inside any word."
    )
    notes: tuple[str, ...] | None = Field(
        default=None, description="Regular expressions for what is not spoken. Left out: text in brackets."
    )
    speaker_labels: tuple[str, ...] | None = Field(
        default=None,
        description="Regular expressions for a label at the start of a line. Left out: a name and a colon.",
    )
    case: Literal["ignore", "keep"] = Field(
        default="ignore", description="With `keep`, capitals stay, and are graphemes of their own."
    )
    spelling: Path | None = Field(
        default=None, description="A table of letters and their phones, for use with no lexicon."
    )
    marks: Literal["shared", "separate"] = Field(
        default="separate",
        description="Whether a grapheme with a tone or length mark shares the states of its base letter.",
    )
    verbatim: bool = Field(default=False, description="Apply no rules: every run of characters is a word.")

    @field_validator("keep", "drop", mode="before")
    @classmethod
    def _list_of_characters(cls, value: Any) -> Any:
        is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        text = "".join(value) if is_list else value
        return "".join(text.split()) if isinstance(text, str) else text

    @field_validator("replace", "replace_characters", mode="before")
    @classmethod
    def _null_removes(cls, value: Any) -> Any:
        return (
            {old: "" if new is None else new for old, new in value.items()}
            if isinstance(value, dict)
            else value
        )

    @field_validator("replace", "replace_characters")
    @classmethod
    def _one_word(cls, replacements: dict[str, str]) -> dict[str, str]:
        for old in replacements:
            if old.split() != [old]:
                raise ValueError(f"'{old}' must be one run of characters, with no space in it")
        return replacements

    @field_validator("notes", "speaker_labels", mode="before")
    @classmethod
    def _list_of_one(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("notes", "speaker_labels")
    @classmethod
    def _compile(cls, patterns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for pattern in patterns or ():
            try:
                regex.compile(pattern)
            except regex.error as error:
                remedy = "put \\ before a bracket that stands for itself"
                raise ValueError(f"'{pattern}' is not a regular expression ({error}); {remedy}") from None
        return patterns

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        others = sorted(self.model_dump(exclude={"verbatim"}, exclude_defaults=True))
        if self.verbatim and others:
            raise ValueError(f"`verbatim` applies no rules; remove it or `{others[0]}`")
        if both := set(self.keep) & set(self.drop):
            raise ValueError(f"'{min(both)}' is in both `keep` and `drop`; choose one")
        try:
            TextRules(self.language)
        except AsrError as error:
            raise ValueError(str(error)) from None
        return self

    def rules(self) -> TextRules | None:
        """With the spelling table read."""
        if self.verbatim:
            return None
        sounds = read_spelling_table(self.spelling) if self.spelling else ()
        return TextRules(**self.model_dump(exclude={"spelling", "verbatim"}), sounds=sounds)
