"""Word graphs from JSGF grammars and word lists."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from asr.errors import AsrError, at
from asr.language.automaton import FINAL, MAX_ARCS, START, Automaton, TooLargeError
from asr.language.jsgf import Expansion, choice, parse_jsgf, phrase
from asr.language.normaliser import Normaliser
from asr.language.word_graph import WordGraph
from asr.text import fold, nfc, read_lines


def read_jsgf(path: Path) -> WordGraph:
    """The sentences of a grammar's public rules."""
    path = Path(path)
    try:
        return _Compiler(path, *parse_jsgf(path)).word_graph()
    except RecursionError:
        raise AsrError(at(path, None, "groups and rules are nested too deeply; flatten them")) from None


def word_list_graph(words: Iterable[str], *, loop: bool, normaliser: Normaliser | None = None) -> WordGraph:
    """One of these equally likely words or phrases; with `loop`, one or more in a row."""
    return _list_graph("word list", words, loop, normaliser)


def read_word_list(path: Path, *, loop: bool = False, normaliser: Normaliser | None = None) -> WordGraph:
    """`word_list_graph` of a file with one word or phrase a line."""
    return _list_graph(path, (line for _, line in read_lines(Path(path))), loop, normaliser)


def _list_graph(
    source: Path | str, entries: Iterable[str], loop: bool, normaliser: Normaliser | None
) -> WordGraph:
    distinct: dict[str, str] = {}
    for entry in entries:
        if text := nfc(" ".join(normaliser.words(entry) if normaliser else entry.split())):
            distinct.setdefault(fold(text), text)
    if normaliser:
        normaliser.changes.log(source)
    one = choice([phrase(text) for text in distinct.values()])
    return _Compiler(source, Expansion("repeat", (one,)) if loop else one, {}).word_graph()


class _Compiler:
    """Builds the automaton of a grammar, placing each expansion between a source and a target state.

    No expansion adds an arc into its source or out of its target, so alternatives can share both.
    """

    def __init__(self, source: Path | str, root: Expansion, rules: dict[str, Expansion]) -> None:
        self.source, self.root, self.rules = source, root, rules
        self.automaton = Automaton()
        self.open_rules: dict[str, tuple[int, int]] = {}
        """The first and last state of each rule that is being expanded."""
        self.laid = 0

    def word_graph(self) -> WordGraph:
        try:
            self.lay(self.root, START, FINAL, 0.0)
            graph = self.automaton.word_graph()
        except TooLargeError:
            problem = f"it expands past the limit of {MAX_ARCS:,} arcs; simplify it, or use an n-gram model"
            raise AsrError(at(self.source, None, problem)) from None
        if not graph.words:
            raise AsrError(at(self.source, None, "it allows no words; add something that can be said"))
        return graph

    def lay(self, node: Expansion, source: int, target: int, logp: float) -> None:
        self.laid += 1
        if self.laid > MAX_ARCS:
            raise TooLargeError
        automaton = self.automaton
        if node.kind == "word":
            automaton.add_arc(source, target, logp, node.name)
        elif node.kind == "rule":
            self.lay_rule(node, source, target, logp)
        elif node.kind == "choice":
            for part, part_logp in zip(node.parts, node.logps, strict=True):
                self.lay(part, source, target, logp + part_logp)
        elif node.kind == "repeat":
            first, last = automaton.add_state(), automaton.add_state()
            automaton.add_arc(source, first, logp)
            self.lay(node.parts[0], first, last, 0.0)
            automaton.add_arc(last, first, 0.0)
            automaton.add_arc(last, target, 0.0)
        elif node.parts:
            states = [source, *(automaton.add_state() for _ in node.parts[1:]), target]
            for i, (before, after) in enumerate(pairwise(states)):
                self.lay(node.parts[i], before, after, 0.0 if i else logp)
        else:
            automaton.add_arc(source, target, logp)

    def lay_rule(self, node: Expansion, source: int, target: int, logp: float) -> None:
        if node.name in self.open_rules:
            first, last = self.open_rules[node.name]
            if last != target:
                problem = f"<{node.name}> may refer to itself only at its very end; use * or + to repeat"
                raise AsrError(at(self.source, node.line, problem))
        else:
            first = self.automaton.add_state()
            self.open_rules[node.name] = first, target
            self.lay(self.rules[node.name], first, target, 0.0)
            del self.open_rules[node.name]
        self.automaton.add_arc(source, first, logp)
