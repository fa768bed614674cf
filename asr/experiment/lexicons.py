"""An experiment's lexicon, and what becomes of the words that it lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from asr.config.schema import LexiconConfig
from asr.errors import AsrError, at, some
from asr.language.coverage import missing_words
from asr.language.g2p.guesses import GUESSES_FILE
from asr.language.lexicon import Lexicon, Pronunciation, is_event
from asr.language.lexicon_file import read_lexicon
from asr.language.word_graph import WordGraph
from asr.text import fold

_MOST_UNPRONOUNCED, _MOST_MISSING = 0.5, 0.9
"""Shares of the training text beyond which the lexicon is taken to be the wrong one."""


def read_lexicons(path: Path | None, spec: LexiconConfig) -> Lexicon | None:
    """The lexicon at `path` with the extra entries; None for graphemes."""
    if path is None:
        if spec.extra:
            raise AsrError("lexicon.extra adds to a lexicon; name that under lexicon.path")
        return None
    lexicon = read_lexicon(path, stress=spec.stress)
    if spec.extra is None:
        return lexicon
    extra = read_lexicon(spec.extra, stress=spec.stress)
    if unknown := set(extra.phones) - set(lexicon.phones):
        words = some(dict.fromkeys(p.word for p in extra.pronunciations if unknown.intersection(p.phones)))
        problem = f"{path.name} has no phones {some(sorted(unknown))}, which are used for {words}"
        raise AsrError(at(spec.extra, None, f"{problem}; correct them, or move those entries to {path.name}"))
    return lexicon.updated(extra.pronunciations)


def lexicon_warnings(
    lexicon: Lexicon,
    guesses: Sequence[Pronunciation],
    transcripts: Mapping[str, Sequence[Sequence[str]]],
    lm: WordGraph | None,
) -> list[str]:
    """`transcripts` are by set, training first. Raises AsrError if the lexicon plainly does not suit."""
    guessed, warnings = dict.fromkeys(fold(p.word) for p in guesses), []
    if guessed:
        warnings.append(
            f"{len(guessed)} words are not in the lexicon, so G2P guesses them: {some(guessed)};"
            f" a run writes them to {GUESSES_FILE}, which you can correct and pass back as lexicon.extra"
        )
    for number, (name, text) in enumerate(transcripts.items()):
        missing, is_train = missing_words(lexicon, text), number == 0
        left = Counter({w: n for w, n in missing.items() if fold(w) not in guessed and not is_event(w)})
        total = sum(map(len, text))
        if is_train and (
            left.total() > _MOST_UNPRONOUNCED * total or missing.total() > _MOST_MISSING * total
        ):
            problem = f"most training words are not in the lexicon: {_listing(missing)}"
            raise AsrError(f"{problem}; add them or use graphemes")
        if left:
            fate = "a garbage model absorbs them" if is_train else "they count as errors"
            warnings.append(f"{name}: {len(left)} words are not in the lexicon, so {fate}: {_listing(left)}")
    if lm and (unlisted := [word for word in lm.words if not lexicon.lookup(word)]):
        if len(unlisted) == len(lm.words) and not any(fold(word) in guessed for word in unlisted):
            raise AsrError("no word of the language model is in the lexicon; check that they belong together")
        if unspoken := [word for word in unlisted if fold(word) not in guessed]:
            warnings.append(
                f"{len(unspoken)} words of the language model are not in the lexicon,"
                f" and will not be recognised: {some(unspoken)}"
            )
    return warnings


def _listing(counts: Counter[str]) -> str:
    return some(f"{word} ({count})" for word, count in counts.most_common())
