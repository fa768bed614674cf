"""Reading a corpus in whichever layout it has."""

from dataclasses import replace
from pathlib import Path

from asr.corpus.kaldi import read_kaldi
from asr.corpus.reading import Reading
from asr.corpus.sphinx import read_sphinx, sphinx_part
from asr.corpus.utterance import Utterance
from asr.errors import AsrError, at


def read_corpus(
    path: Path,
    *,
    part: str | None = None,
    audio_root: Path | None = None,
    channel: int | None = None,
    allow_commands: bool = False,
) -> list[Utterance]:
    """The utterances of a corpus, sorted by id. No audio is opened: `survey` does that.

    `part` chooses within a corpus that has parts, and means nothing to any other. `channel` applies wherever
    the corpus names none. An AsrError lists all the problems found.
    """
    path = Path(path)
    if not path.exists():
        raise AsrError(at(path, None, "there is no such corpus; check the path"))
    if audio_root is not None and not Path(audio_root).is_dir():
        raise AsrError(at(audio_root, None, "audio_root must be a folder; check the path"))
    reading = Reading(Path(audio_root).absolute() if audio_root else None, allow_commands)
    try:
        utterances = _read_folder(path, part, reading) if path.is_dir() else _read_file(path, reading)
    except AsrError as error:
        utterances = []
        reading.problems += error.problems
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if (first := by_id.setdefault(utterance.id, utterance)) is not utterance:
            reading.report(
                utterance.origin, f"the id '{first.id}' is already used at {first.origin}; keep one"
            )
    reading.raise_problems()
    if not by_id:
        raise AsrError(at(path, None, "there are no utterances here; check the path"))
    return [_with_channel(by_id[key], channel) for key in sorted(by_id)]


def _with_channel(utterance: Utterance, channel: int | None) -> Utterance:
    if channel is None or utterance.audio.channel is not None:
        return utterance
    return replace(utterance, audio=replace(utterance.audio, channel=channel))


def _read_file(path: Path, reading: Reading) -> list[Utterance]:
    if path.suffix in (".fileids", ".transcription"):
        return read_sphinx(path, reading)
    raise AsrError(at(path, None, "this is not a corpus; name a Kaldi directory or a Sphinx .fileids file"))


def _read_folder(folder: Path, part: str | None, reading: Reading) -> list[Utterance]:
    if listing := sphinx_part(folder, part):
        return read_sphinx(listing, reading)
    return read_kaldi(folder, reading)
