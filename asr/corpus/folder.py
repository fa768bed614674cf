"""A folder of audio files, each with its transcript in a .txt or .lab file of the same name."""

import logging
from pathlib import Path

from asr.corpus.files import is_audio
from asr.corpus.mlf import timed_label_words
from asr.corpus.reading import Reading, ids_for, safe_id, words_of
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from asr.text import Lines, nfc, read_lines

log = logging.getLogger(__name__)


def read_audio_folder(folder: Path, files: list[Path], reading: Reading) -> list[Utterance]:
    audio = [file for file in files if is_audio(file)]
    texts = {_name(file): file for kind in (".txt", ".lab") for file in files if file.suffix.lower() == kind}
    names = [file.relative_to(folder).with_suffix("") for file in audio]
    utterances = []
    for key, name, file in zip(ids_for(names), names, audio, strict=True):
        text = texts.get(_name(file))
        words = _transcript(text, reading) if text else None
        speaker = safe_id(name.parts[0]) if len(name.parts) > 1 else None
        origin = f"{text}:1" if text else str(file)
        utterances.append(Utterance(key, AudioSource(file.absolute()), words, speaker, origin=origin))
    return utterances


def _name(file: Path) -> str:
    return nfc(str(file.with_suffix("")))


def _transcript(path: Path, reading: Reading) -> tuple[str, ...] | None:
    try:
        lines = [words for _, line in read_lines(path) if (words := words_of(line))]
    except AsrError as error:
        if reading.need_text:
            reading.problems += error.problems
        else:
            log.warning("%s", error)
        return None
    if path.suffix.lower() == ".lab" and (labels := timed_label_words(lines)) is not None:
        return labels
    return Lines.of(lines)
