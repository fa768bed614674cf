"""Annotation files: reading one of any kind, and finding the one that belongs to a recording."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from asr.corpus.annotations.elan import linked_media, parse_eaf, read_eaf
from asr.corpus.annotations.subtitles import read_subtitles
from asr.corpus.annotations.table import is_timed_table, read_table
from asr.corpus.annotations.textgrid import read_textgrid
from asr.corpus.annotations.tiers import Tier
from asr.corpus.manifest import has_header
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.text import nfc

SUFFIXES = (".eaf", ".textgrid", ".vtt", ".srt")
_PREFERENCE = (".eaf", ".textgrid", ".txt", ".tsv", ".csv", ".vtt", ".srt")


def is_annotation(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in SUFFIXES or suffix not in _PREFERENCE:
        return suffix in SUFFIXES
    return is_timed_table(path) and (suffix == ".txt" or not has_header(path))


def read_tiers(path: Path, audio: Path | None = None) -> list[Tier]:
    """Every tier of a TextGrid, an EAF, ELAN's tab export, or subtitles."""
    if (suffix := path.suffix.lower()) == ".eaf":
        return read_eaf(path, audio)
    return {".textgrid": read_textgrid, ".srt": read_subtitles, ".vtt": read_subtitles}.get(
        suffix, read_table
    )(path)


def annotation_of(utterances: Iterable[Utterance]) -> Path | None:
    """The file that one recording's utterances were read from, if it has tiers."""
    paths = {Path(re.sub(r":\d+$", "", u.origin)) for u in utterances if u.recording}
    return next((path for path in sorted(paths) if path.is_file() and is_annotation(path)), None)


def stem_of(file: Path) -> str:
    """What a recording and its transcript have in common."""
    return nfc(str(file.with_suffix("")))


def annotations_beside(audio: Sequence[Path], files: Iterable[Path]) -> dict[str, list[Path]]:
    """By the recordings' stems: `a.eaf`, or else each `a.en.srt` and each EAF that links to `a.wav`."""
    stems = {stem_of(file) for file in audio}
    named, related = dict[str, list[Path]](), defaultdict[str, list[Path]](list)
    ranked = sorted(
        (_PREFERENCE.index(s), file) for file in files if (s := file.suffix.lower()) in _PREFERENCE
    )
    for _, file in ranked:
        if (stem := stem_of(file)) in stems:
            if stem not in named and is_annotation(file):
                named[stem] = [file]
        elif file.suffix.lower() in SUFFIXES:
            for stem in [other for other in _other_stems(file) if other in stems][:1]:
                related[stem].append(file)
    return related | named


def _other_stems(file: Path) -> list[str]:
    names = [file.stem]
    if file.suffix.lower() == ".eaf":
        with suppress(AsrError):  # it belongs to no recording, and is named as unread
            names += linked_media(parse_eaf(file)[0])
    return [stem_of(file.parent / name) for name in names if name.strip(".")]
