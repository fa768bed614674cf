"""Giving a trained system another lexicon, language model or grammar."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from asr.errors import AsrError, at, some
from asr.language.grammar import read_word_list, word_list_graph
from asr.language.lexicon_file import read_lexicon
from asr.language.read import read_language_model
from asr.language.word_graph import WordGraph
from asr.system.rejection import is_grammar
from asr.system.system import System

log = logging.getLogger(__name__)

Language = WordGraph | str | PathLike[str]
"""A file is an ARPA model or a JSGF grammar."""


def word_graph_of(lm: Language, *, searched: bool = True) -> WordGraph:
    return lm if isinstance(lm, WordGraph) else read_language_model(Path(lm), searched=searched)


def with_lexicon(system: System, path: Path) -> System:
    """Stress digits are kept only if the model has phones with them."""
    known = set(system.model.tying.inventory)
    entries = read_lexicon(path, stress="keep").pronunciations
    if not any(phone[-1].isdigit() for phone in known):
        entries = read_lexicon(path).pronunciations
    fitting = [entry for entry in entries if known.issuperset(entry.phones)]
    if unknown := sorted({phone for entry in entries for phone in entry.phones} - known):
        problem = f"the model has no phones {some(unknown)}; it has {some(system.model.tying.phones[2:], 60)}"
        if not fitting:
            raise AsrError(at(path, None, problem))
        log.warning("%s", at(path, None, f"left out {len(entries) - len(fitting)} entries: {problem}"))
    return replace(system, lexicon=system.lexicon.updated(fitting))


def with_language(
    system: System, lm: Language | None, words: str | PathLike[str] | Sequence[str] | None, loop: bool
) -> System:
    if lm is not None and words is not None:
        raise AsrError("give a language model or a list of words, not both")
    if loop and words is None:
        raise AsrError("'loop' repeats a list of words; give one")
    if isinstance(words, str | PathLike):
        graph = read_word_list(Path(words), loop=loop, normaliser=system.text.normaliser(system.lexicon))
    elif words is not None:
        graph = word_list_graph(words, loop=loop, normaliser=system.text.normaliser(system.lexicon))
    elif lm is not None:
        graph = word_graph_of(lm)
    else:
        return system
    # The model's own calibration expects its own LM's share of errors, which says nothing of a grammar's.
    calibration = None if is_grammar(graph) else system.calibration
    return replace(with_pronunciations(system, graph.searched.words), lm=graph, calibration=calibration)


def with_pronunciations(system: System, words: Sequence[str]) -> System:
    """With G2P's guesses for these words. It warns of those, and of any that cannot be pronounced."""
    if guesses := system.text.guesses(words, system.lexicon):
        system = replace(system, lexicon=system.lexicon.updated(guesses))
        best = {p.word: f"{p.word} ({' '.join(p.phones)})" for p in reversed(guesses)}
        log.warning(
            "%d words are not in the lexicon, so G2P guesses them: %s;"
            " `asr g2p` writes a lexicon that you can correct and pass back",
            len(best),
            some(reversed(best.values())),
        )
    if missing := [word for word in words if not system.text.look_up(word, system.lexicon)]:
        log.warning(
            "%d words have no pronunciation and will not be recognised: %s; give a lexicon that has them",
            len(missing),
            some(missing),
        )
    return system
