"""The forms in which a program may give transcripts to be scored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from asr.errors import AsrError
from asr.scoring.aligning import Transcripts
from asr.text import Lines

Texts = Mapping[str, Sequence[str]] | Sequence[str]
"""Words or text by utterance id, a list of sentences, or one sentence."""


def by_id(references: Texts, hypotheses: Texts) -> list[Transcripts]:
    """Each side as utterance id -> words. Sentences that have no ids are numbered from 0."""
    sides: list[Any] = [[side] if isinstance(side, str) else side for side in (references, hypotheses)]
    keyed = [hasattr(side, "items") for side in sides]  # as a pandas Series is too
    if any(keyed) != all(keyed):
        raise AsrError("only one side has utterance ids; give two dictionaries, or two lists")
    if not any(keyed):
        sides = [{str(number): text for number, text in enumerate(side)} for side in sides]
        if len(sides[0]) != len(sides[1]):
            problem = f"there are {len(sides[1])} hypotheses for {len(sides[0])} references"
            raise AsrError(f"{problem}; give an empty string where nothing was recognised")
    return [{id: _words(id, text) for id, text in side.items()} for side in sides]


def _words(id: str, text: Any) -> Sequence[str]:
    if isinstance(text, str):
        return Lines.of(tuple(line.split()) for line in text.splitlines()) if "\n" in text else text.split()
    if not isinstance(text, Iterable):
        raise AsrError(f"the transcript of '{id}' is a {type(text).__name__}; give text or a list of words")
    return text  # type: ignore[return-value]
