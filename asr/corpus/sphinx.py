"""The CMU Sphinx layout: etc/NAME_PART.fileids, etc/NAME_PART.transcription, and audio under wav/."""

import re
from pathlib import Path

from asr.corpus.reading import Reading, entries, ids_for, locate, safe_id, words_of
from asr.corpus.roots import one_root
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at, suggest

_LINE = re.compile(r"(.*)\(([^()]+)\)")
_ALTERNATE = re.compile(r"(?<=\S)\(\d+\)(?!\S)")


def sphinx_part(root: Path, part: str | None) -> Path | None:
    """The .fileids file of a part, or None if this is not the root of a Sphinx corpus."""
    files = sorted(root.glob("etc/[!.]*.fileids")) or sorted(root.glob("[!.]*.fileids"))
    if not files:
        return None
    chosen = [file for file in files if part is None or f"_{file.stem}".endswith(f"_{part}")]
    if len(chosen) == 1:
        return chosen[0]
    if chosen:
        raise AsrError(at(root, None, f"name one of its parts: {', '.join(map(str, chosen))}"))
    parts = [file.stem.rpartition("_")[2] for file in files]
    raise AsrError(at(root, None, f"there is no part '{part}'; {suggest(part or '', parts)}"))


def read_sphinx(path: Path, reading: Reading) -> list[Utterance]:
    listing, transcription = path.with_suffix(".fileids"), path.with_suffix(".transcription")
    files = [(origin, Path(line.replace("\\", "/"))) for origin, line in entries(listing)]
    transcripts = _transcripts(transcription, reading)
    folder = path.absolute().parent
    roots = [folder.parent / "wav", folder / "wav", folder, folder.parent]
    roots = [reading.audio_root, *roots] if reading.audio_root else roots
    roots = one_root((str(file) for _, file in files), roots)
    utterances = []
    for key, (origin, file) in zip(ids_for([file for _, file in files]), files, strict=True):
        # Where speakers' files share a name, lines pair up in order, as they do in Sphinx.
        if lines := transcripts.get(safe_id(file.as_posix())) or transcripts.get(safe_id(file.name)):
            origin, words = lines.pop(0)
            audio = AudioSource(locate(str(file), roots))
            utterances.append(Utterance(key, audio, words, safe_id(file.parent.name) or None, origin=origin))
        else:
            reading.report(origin, f"'{file.name}' has no line of its own in {transcription.name}; add one")
    for name, lines in transcripts.items():
        for origin, _ in lines:
            reading.report(origin, f"'{name}' has no line of its own in {listing.name}; add one")
    return utterances


def _transcripts(path: Path, reading: Reading) -> dict[str, list[tuple[str, tuple[str, ...]]]]:
    transcripts: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
    for origin, line in entries(path):
        if match := _LINE.fullmatch(line):
            words = tuple(word for word in words_of(_ALTERNATE.sub("", match[1])) if word != "<sil>")
            transcripts.setdefault(safe_id(match[2]), []).append((origin, words))
        else:
            reading.report(origin, "expected `words (id)`")
    return transcripts
