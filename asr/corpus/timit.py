"""The TIMIT layout: DIALECT/SPEAKER/SENTENCE.WAV, with words in .WRD and phones in .PHN files."""

from pathlib import Path

from asr.corpus.reading import Reading, entries, is_count, locate, safe_id, words_of
from asr.corpus.utterance import AudioSource, Utterance

_RATE = 16_000  # label times are in samples


def read_timit(files: list[Path], reading: Reading) -> list[Utterance]:
    """The SA sentences are left out: every speaker reads them, so they would leak into any test set."""
    words = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".wrd"}
    utterances = []
    for file in files:
        if file.suffix.lower() != ".phn" or file.stem.lower() in ("sa1", "sa2"):
            continue
        if (transcript := words.get(file.with_suffix(""))) is None:
            reading.report(file, "there is no .WRD file beside it; copy the corpus again")
            continue
        folder = file.absolute().parent
        utterances.append(
            Utterance(
                safe_id(f"{folder.name}_{file.stem}").lower(),
                AudioSource(locate(file.stem, [folder])),
                words_of(" ".join(word for _, _, word in _labels(transcript, reading))),
                safe_id(folder.name).lower(),
                origin=f"{transcript}:1",
                phones=_labels(file, reading),
            )
        )
    return utterances


def read_labels(path: Path) -> tuple[tuple[float, float, str], ...]:
    """The start and end in seconds, and the text, of each label of a .WRD or .PHN file."""
    labels = _labels(path, reading := Reading())
    reading.raise_problems()
    return labels


def _labels(path: Path, reading: Reading) -> tuple[tuple[float, float, str], ...]:
    labels = []
    for origin, line in entries(path):
        match line.split():
            case [start, end, label] if is_count(start) and is_count(end):
                labels.append((int(start) / _RATE, int(end) / _RATE, label))
            case _:
                reading.report(origin, "expected `start end label`, with times in samples")
    return tuple(labels)
