"""Reading a language model whose format is told by its content."""

import re
from itertools import islice
from pathlib import Path

from asr.errors import AsrError, at
from asr.language.arpa import read_arpa
from asr.language.grammar import read_jsgf
from asr.language.ngram_graph import ngram_graph
from asr.language.word_graph import WordGraph
from asr.text import read_lines

_JSGF = re.compile(
    r"\s*(?:#JSGF|grammar\s+\S+\s*;|(?:public\s*)?<[^<>\s]+>\s*=.*[;|]|public\s*<[^<>\s]+>\s*=)"
)
_PREAMBLE = 1000
_BINARY = {".bin", ".binary", ".dmp", ".fst", ".carpa", ".klm", ".trie"}


def is_arpa(path: Path) -> bool:
    """Whether a file that may be a text is a model. A pipe, which can be read only once, counts as a text."""
    return path.is_file() and any(
        line.strip() == "\\data\\" for _, line in islice(read_lines(path), _PREAMBLE)
    )


def read_language_model(path: Path, *, searched: bool = True) -> WordGraph:
    """The word graph of an ARPA model, gzipped if named .gz, or of a JSGF grammar.

    A model that will only rescore, and not be `searched`, needs no pruned copy.
    """
    path = Path(path)
    if path.suffix.lower() in _BINARY:
        raise AsrError(at(path, None, "binary language models cannot be read; give the ARPA text file"))
    for _, line in read_lines(path):
        if line.strip() == "\\data\\":
            model = read_arpa(path)
            graph = model.word_graph() if searched else ngram_graph(model)
            if not graph.words:
                raise AsrError(at(path, None, "the model predicts no words; estimate it from more text"))
            return graph
        if _JSGF.match(line):
            return read_jsgf(path)
    problem = "this is neither an ARPA model (with a \\data\\ line) nor a JSGF grammar (with a #JSGF line)"
    raise AsrError(at(path, None, f"{problem}; make a model from sentences with: asr lm TEXT --out FILE"))
