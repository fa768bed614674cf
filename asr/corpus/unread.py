"""Naming the files of a folder that its corpus makes no use of."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr.corpus.annotations.files import SUFFIXES
from asr.corpus.files import is_audio
from asr.corpus.utterance import Utterance
from asr.errors import some

log = logging.getLogger(__name__)
_MOST_NAMED = 30


def name_unread(folder: Path, files: Iterable[Path], utterances: Sequence[Utterance]) -> None:
    """Warn of each file that is neither an utterance's audio nor the source of its entry or transcript."""
    places = {u.audio.path or "" for u in utterances} | {re.sub(r":\d+$", "", u.origin) for u in utterances}
    used = {os.path.abspath(place) for place in places}  # noqa: PTH100 (which also removes `..`)
    unread: dict[tuple[str, str], list[str]] = {}
    for file in (file for file in files if os.path.abspath(file) not in used):  # noqa: PTH100
        unread.setdefault((_why(file), file.suffix.lower()), []).append(str(file.relative_to(folder)))
    for why in dict.fromkeys(why for why, _ in unread):
        # By suffix, so that many files of one kind cannot hide one of another.
        if groups := [some(names, _MOST_NAMED) for (kind, _), names in unread.items() if kind == why]:
            log.warning("%s: these files are not read (%s): %s", folder, why, "; ".join(groups))


def _why(file: Path) -> str:
    if file.suffix.lower() in SUFFIXES:
        return "no audio has their name, or another transcript comes first; --tier puts tiers first"
    return "the corpus's list lacks them" if is_audio(file) else "not a known kind of audio, nor its text"
