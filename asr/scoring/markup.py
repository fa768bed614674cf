"""sclite's marks in transcripts: alternatives, `{ a / b c / @ }`, and optional words, `(uh)`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from sys import intern

_MAX_DEPTH = 20
_FIELD = re.compile(r"[{}/]|[^\s{}/]+")
_BRACE = re.compile(r"[{}]")
_OPTIONAL = re.compile(r"\([^\s()]+\)")
_SENTENCE_MARKS = ("<s>", "</s>")


class OptionalWord(str):
    """A word as typed, in its round brackets, that may be left out at no cost."""


class Alternatives(str):
    """A group as typed, in its braces. Any one of `options` is right."""

    options: tuple[tuple[str, ...], ...]


def alternatives(typed: str, options: Iterable[Iterable[str]]) -> Alternatives:
    group = Alternatives(typed)
    group.options = tuple(map(tuple, options))
    return group


def plain_words(text: str) -> tuple[str, ...]:
    words = text.split()
    if "s>" in text:
        words = [word for word in words if word not in _SENTENCE_MARKS]
    return tuple(map(intern, words))


def marked_words(text: str) -> tuple[str, ...]:
    """The words of a trn or STM line. Braces with no slash, as in `{laugh}`, are ordinary text.

    A ValueError says what is wrong with the braces.
    """
    words: list[str] = []
    done = 0
    for start, end in _outer_braces(text) if "/" in text else ():
        if "/" in text[start:end]:
            words += map(_marked, plain_words(text[done:start]))
            words.append(_group(iter(_FIELD.findall(text, start + 1, end))))
            done = end
    rest = plain_words(text[done:])
    return (*words, *(map(_marked, rest) if "(" in text else rest))


def has_marks(words: Sequence[str]) -> bool:
    return not {OptionalWord, Alternatives}.isdisjoint(map(type, words))


def rewritten(words: Sequence[str], rewrite: Callable[[Sequence[str]], Sequence[str]]) -> tuple[str, ...]:
    """The transcript with each stretch of words rewritten, inside its marks too."""
    result: list[str] = []
    for kind, run in groupby(words, type):
        if kind is OptionalWord:
            result += [OptionalWord(f"({word})") for typed in run for word in rewrite([typed[1:-1]])]
        elif kind is Alternatives:
            groups = (group for group in run if isinstance(group, Alternatives))
            result += [alternatives(g, (rewritten(one, rewrite) for one in g.options)) for g in groups]
        else:
            result += rewrite(list(run))
    return tuple(result)


def _marked(word: str) -> str:
    return OptionalWord(word) if _OPTIONAL.fullmatch(word) else word


def _outer_braces(text: str) -> Iterator[tuple[int, int]]:
    depth = start = 0
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            start = start if depth else brace.start()
            if (depth := depth + 1) > _MAX_DEPTH:
                raise ValueError(f"alternatives are nested over {_MAX_DEPTH} deep; close each with }}")
        elif depth and not (depth := depth - 1):
            yield start, brace.end()
    if depth and "/" in text[start:]:
        raise ValueError("a { is not closed; write alternatives as { a / b }")


def _group(fields: Iterator[str]) -> Alternatives:
    """Read up to the brace that closes the group."""
    options: list[list[str]] = [[]]
    while (field := next(fields)) != "}":
        if field == "/":
            options.append([])
        elif field != "@":
            options[-1].append(_group(fields) if field == "{" else _marked(field))
    return alternatives("{ " + " / ".join(" ".join(one) or "@" for one in options) + " }", options)
