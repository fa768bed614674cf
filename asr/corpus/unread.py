"""Naming the files of a folder that its corpus makes no use of."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr.corpus.files import is_audio
from asr.corpus.utterance import Utterance
from asr.errors import some

log = logging.getLogger(__name__)
_MOST_NAMED = 30


def name_unread(folder: Path, files: Iterable[Path], utterances: Sequence[Utterance]) -> None:
    """Warn of each file that is neither an utterance's audio nor the source of its entry or transcript."""
    places = {u.audio.path or "" for u in utterances} | {re.sub(r":\d+$", "", u.origin) for u in utterances}
    used = {os.path.abspath(place) for place in places}  # noqa: PTH100 (which also removes `..`)
    unread: dict[tuple[bool, str], list[str]] = {}
    for file in (file for file in files if os.path.abspath(file) not in used):  # noqa: PTH100
        unread.setdefault((is_audio(file), file.suffix.lower()), []).append(str(file.relative_to(folder)))
    for audio, why in (
        (True, "the corpus's list lacks them"),
        (False, "not a known kind of audio, nor its text"),
    ):
        # By suffix, so that many files of one kind cannot hide one of another.
        if groups := [some(names, _MOST_NAMED) for (kind, _), names in unread.items() if kind == audio]:
            log.warning("%s: these files are not read (%s): %s", folder, why, "; ".join(groups))
