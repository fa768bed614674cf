"""A folder of audio files, each with its transcript in a file of the same name."""

import logging
from pathlib import Path

from asr.corpus.annotations.files import annotations_beside, is_annotation, stem_of
from asr.corpus.annotations.speech import TierReader
from asr.corpus.files import PYAV_SUFFIXES, is_audio
from asr.corpus.mlf import timed_label_words
from asr.corpus.reading import Reading, ids_for, safe_id, words_of
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at, some
from asr.text import Lines, read_lines

log = logging.getLogger(__name__)


def read_audio_folder(folder: Path, files: list[Path], reading: Reading) -> list[Utterance]:
    """A plain transcript comes before an annotation file, unless tiers were asked for."""
    audio = [file for file in files if is_audio(file)]
    texts = {
        stem_of(file): file for kind in (".txt", ".lab") for file in files if file.suffix.lower() == kind
    }
    annotations = {
        stem: found
        for stem, found in annotations_beside(audio, files).items()
        if reading.tiers or stem not in texts or is_annotation(texts[stem])
    }
    # An annotated session often has a video beside its sound file.
    sounds = {
        stem_of(file) for file in audio if file.suffix.lower() not in PYAV_SUFFIXES
    } & annotations.keys()
    audio = [
        file for file in audio if file.suffix.lower() not in PYAV_SUFFIXES or stem_of(file) not in sounds
    ]
    names = [file.relative_to(folder).with_suffix("") for file in audio]
    utterances, reader = [], TierReader(reading.tiers)
    for key, name, file in zip(ids_for(names), names, audio, strict=True):
        speaker = safe_id(name.parts[0]) if len(name.parts) > 1 else None
        found, words, origin = annotations.get(stem_of(file)), None, str(file)
        try:
            if found and reading.tiers != ():
                origin = f"{found[0]}:1"
                own = reader.utterances(_only(found, file), file.absolute(), key, speaker)
                utterances += own
                if own or reading.tiers:
                    continue
            elif not found and (text := texts.get(stem_of(file))):
                origin = f"{text}:1"
                words = _transcript(text)
        except AsrError as error:
            if reading.need_text:
                reading.problems += error.problems
            else:
                log.warning("%s", error)
        utterances.append(Utterance(key, AudioSource(file.absolute()), words, speaker, origin=origin))
    if annotations:
        reader.finish(folder)
    return utterances


def _only(annotations: list[Path], audio: Path) -> Path:
    if len(annotations) > 1:
        names = some([file.name for file in annotations])
        raise AsrError(
            at(audio, None, f"any of {names} may be its transcript; give that one the audio's name")
        )
    return annotations[0]


def _transcript(path: Path) -> tuple[str, ...]:
    lines = [words for _, line in read_lines(path) if (words := words_of(line))]
    if path.suffix.lower() == ".lab" and (labels := timed_label_words(lines)) is not None:
        return labels
    return Lines.of(lines)
