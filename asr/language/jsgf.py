"""Parsing the JSpeech Grammar Format into expansions."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from asr.errors import AsrError, at, suggest
from asr.text import nfc, read_lines

_TOKEN = re.compile(
    r"""
      (?P<ignored> \s+ | //[^\n]* | /\*.*?\*/ | \{(?:\\.|[^\\}])*\} | \#JSGF[^;\n]*;? )
    | (?P<rule> <[^<>\s]+> )
    | (?P<weight> /(?!\*)[^/\n]*/ )
    | (?P<quoted> "(?:\\.|[^\\"\n])*" | “[^”\n]*” )
    | (?P<symbol> [;=|*+()\[\]] )
    | (?P<word> [^\s;=|*+()\[\]<>{}/"“”]+ )
    | (?P<stray> . )
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Expansion:
    kind: Literal["word", "rule", "sequence", "choice", "repeat"]
    """A repeat is one or more of its only part."""
    parts: tuple["Expansion", ...] = ()
    logps: tuple[float, ...] = ()
    """The weight of each part of a choice."""
    name: str = ""
    line: int | None = None


NULL, VOID = Expansion("sequence"), Expansion("choice")


def phrase(text: str) -> Expansion:
    return Expansion("sequence", tuple(Expansion("word", name=word) for word in text.split()))


def choice(parts: list[Expansion], weights: list[float] | None = None) -> Expansion:
    """One of the parts, with chances in proportion to the weights, or equal."""
    weights = weights or [1.0] * len(parts)
    total = sum(weights)
    possible = [(part, weight) for part, weight in zip(parts, weights, strict=True) if weight > 0]
    logps = tuple(math.log(weight) - math.log(total) for _, weight in possible)
    return Expansion("choice", tuple(part for part, _ in possible), logps)


def _optional(part: Expansion) -> Expansion:
    return Expansion("choice", (part, NULL), (0.0, 0.0))


class _Token(NamedTuple):
    kind: str
    """The name of a group of _TOKEN, a symbol itself, or "end"."""
    text: str
    line: int


def parse_jsgf(path: Path) -> tuple[Expansion, dict[str, Expansion]]:
    """The choice among the public rules, and every rule by name."""
    return _Parser(path).grammar()


def _tokens(path: Path) -> list[_Token]:
    tokens, line = [], 1
    for match in _TOKEN.finditer(nfc("\n".join(text for _, text in read_lines(path)))):
        kind, text = str(match.lastgroup), match[0]
        if kind == "stray":
            raise AsrError(at(path, line, f"'{text}' has no partner; close it, or put the word in quotes"))
        if kind != "ignored":
            tokens.append(_Token(text if kind == "symbol" else kind, text, line))
        line += text.count("\n")
    return [*tokens, _Token("end", "the end of the file", tokens[-1].line if tokens else line)]


class _Parser:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.pending = _tokens(path)[::-1]
        self.prefixes: list[str] = []
        """The grammar's full and simple names, which may qualify its own rules."""
        self.references: list[Expansion] = []

    @property
    def next(self) -> _Token:
        return self.pending[-1]

    def error(self, line: int | None, problem: str) -> AsrError:
        return AsrError(at(self.path, line, problem))

    def accept(self, text: str) -> bool:
        if found := self.next.text == text:
            self.pending.pop()
        return found

    def expect(self, kind: str, wanted: str) -> _Token:
        if self.next.kind != kind:
            raise self.error(self.next.line, f"expected {wanted}, but found {self.next.text}")
        return self.pending.pop()

    def grammar(self) -> tuple[Expansion, dict[str, Expansion]]:
        if self.accept("grammar"):
            name = self.expect("word", "the grammar's name").text
            self.prefixes = [f"{name}.", f"{name.rpartition('.')[2]}."]
            self.expect(";", "';' after the grammar's name")
        rules, public = {"NULL": NULL, "VOID": VOID}, []
        while self.next.kind != "end":
            if self.next.text == "import":
                raise self.error(self.next.line, "import is not supported; copy the rules into this file")
            is_public = self.accept("public")
            rule = self.reference(self.expect("rule", "a rule such as <name> = words;"))
            if rule.name in rules:
                raise self.error(rule.line, f"<{rule.name}> is already defined; rename one of them")
            self.expect("=", f"'=' after <{rule.name}>")
            rules[rule.name] = self.alternatives()
            self.expect(";", f"';' to end <{rule.name}> of line {rule.line}")
            if is_public:
                public.append(rule)
        for rule in self.references:
            if rule.name not in rules:
                raise self.error(rule.line, f"<{rule.name}> is not defined; {suggest(rule.name, rules)}")
        if not public:
            raise self.error(None, "no rule is public; write 'public' before the rule for whole sentences")
        return choice(public), rules

    def reference(self, token: _Token) -> Expansion:
        name = token.text[1:-1]
        for prefix in self.prefixes:
            name = name.removeprefix(prefix)
        self.references.append(Expansion("rule", name=name, line=token.line))
        return self.references[-1]

    def alternatives(self) -> Expansion:
        line, weights = self.next.line, []
        parts: list[Expansion] = []
        while not parts or self.accept("|"):
            if self.next.kind == "weight":
                weights.append(self.weight())
            parts.append(self.sequence())
        if weights and len(weights) != len(parts):
            raise self.error(line, "give a /weight/ to every alternative or to none")
        return choice(parts, weights) if weights or len(parts) > 1 else parts[0]

    def weight(self) -> float:
        token = self.pending.pop()
        number = re.fullmatch(r"/\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fF]?\s*/", token.text)
        if not number or float(number[1]) > 1e30:
            raise self.error(token.line, f"the weight {token.text} must be a number from 0 to 1e30, as /2.5/")
        return float(number[1])

    def sequence(self) -> Expansion:
        parts = [self.item()]
        while self.next.kind in ("word", "quoted", "rule", "(", "["):
            parts.append(self.item())
        return Expansion("sequence", tuple(parts)) if len(parts) > 1 else parts[0]

    def item(self) -> Expansion:
        token = self.pending.pop()
        if token.kind == "word":
            part = Expansion("word", name=token.text)
        elif token.kind == "quoted":
            part = phrase(re.sub(r"\\(.)", r"\1", token.text[1:-1]))
        elif token.kind == "rule":
            part = self.reference(token)
        elif token.kind in ("(", "["):
            part = self.alternatives() if token.kind == "(" else _optional(self.alternatives())
            closer = ")" if token.kind == "(" else "]"
            self.expect(closer, f"'{closer}' to close the '{token.kind}' of line {token.line}")
        else:
            raise self.error(token.line, f"expected a word, a <rule> or a group, but found {token.text}")
        while self.next.kind in ("*", "+"):
            repeat = Expansion("repeat", (part,))
            part = repeat if self.pending.pop().kind == "+" else _optional(repeat)
        return part
