"""Guessed pronunciations as lexicon entries, and as a file that can be corrected and read back."""

from collections.abc import Iterable

from asr.language.lexicon import Lexicon, Pronunciation, is_event
from asr.runtime.store import Store

GUESSES_FILE = "guessed_lexicon.txt"
_MOST_VARIANTS, _LEAST_SHARE = 3, 0.2


def guessed(word: str, lexicon: Lexicon, store: Store | None = None) -> tuple[Pronunciation, ...]:
    """The best guess at a word, and those nearly as likely, for the speech to choose from. Maybe none."""
    if is_event(word) or not any(map(str.isalpha, word)):
        return ()
    from asr.language.g2p.learning import learn_g2p

    guesses = learn_g2p(lexicon, store).guess(word, _MOST_VARIANTS)
    shares = ((phones, probability / guesses[0].probability) for phones, probability in guesses)
    return tuple(
        Pronunciation(word, phones, round(share, 4), guessed=True)
        for phones, share in shares
        if share >= _LEAST_SHARE
    )


def lexicon_text(entries: Iterable[Pronunciation], probabilities: bool = True) -> str:
    """Lines of `word [probability] phones`, parted by tabs."""
    return "".join(
        "\t".join([p.word, *[f"{max(p.probability, 1e-4):.4f}"] * probabilities, " ".join(p.phones)]) + "\n"
        for p in entries
    )
