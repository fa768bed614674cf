"""The file in which G2P's guesses are left for review."""

from collections.abc import Iterable
from pathlib import Path

from asr.language.g2p.guesses import GUESSES_FILE, lexicon_text
from asr.language.lexicon import Pronunciation
from asr.runtime.out_folder import OutFolder
from asr.text import fold


def write_guesses(guesses: Iterable[Pronunciation], folder: Path) -> None:
    """The file has its own author and is never removed as stale, since a later run may be reading it."""
    distinct = {(fold(p.word), -p.probability, p.phones): p for p in guesses}
    if distinct:
        OutFolder(folder, "g2p").write_text(
            GUESSES_FILE, lexicon_text(distinct[key] for key in sorted(distinct))
        )
