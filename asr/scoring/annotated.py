"""Scoring with TextGrids, ELAN files and subtitles, which need no audio here."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from asr.corpus.annotations.files import SUFFIXES
from asr.corpus.annotations.speech import TierReader
from asr.corpus.files import files_below
from asr.corpus.reading import ids_for
from asr.corpus.utterance import Utterance


def annotation_files(path: Path) -> list[Path]:
    """The file itself or those of a folder, if they are annotation files."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES else []
    return [] if (path / "text").is_file() else [f for f in files_below(path) if f.suffix.lower() in SUFFIXES]


def read_annotated(path: Path, tiers: Sequence[str] | None = None) -> list[Utterance]:
    """A recording is named after its file, as in a folder of audio. Of several formats, one is read."""
    ranked = sorted(annotation_files(path), key=lambda file: -SUFFIXES.index(file.suffix.lower()))
    files, reader = {file.absolute().with_suffix(""): file for file in ranked}, TierReader(tiers)
    pairs = zip(ids_for(list(files)), files.values(), strict=True)
    utterances = [u for key, file in pairs for u in reader.utterances(file, None, key, None)]
    if tiers:
        reader.finish(path)
    return utterances


def whole_recordings(utterances: Sequence[Utterance]) -> dict[str, tuple[str, ...]]:
    """Each recording's words, with its utterances in order of time."""
    words = defaultdict[str, list[str]](list)
    for u in sorted(utterances, key=lambda u: u.audio.start):
        words[u.recording or u.id] += u.words or ()
    return {recording: tuple(own) for recording, own in words.items()}
