"""Where `asr transcribe` puts the formats that hold one recording each."""

from collections.abc import Sequence
from pathlib import Path

from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.results import Transcript
from asr.report.tier_files import WRITERS
from asr.report.tiers import by_file, key_of, output_stems
from asr.runtime.out_folder import OutFolder


def check_one_recording(utterances: Sequence[Utterance], form: str) -> None:
    if (count := len(set(map(key_of, utterances)))) > 1:
        raise AsrError(
            f"a {WRITERS[form][0]} file holds one recording, and there are {count};"
            f" give `--format {form} --out FOLDER` to get a file for each"
        )


def one_recording(transcripts: Sequence[Transcript], form: str, folder: Path) -> str:
    """Empty if it could not be transcribed."""
    done = by_file(transcripts, [one.utterance for one in transcripts])
    return "".join(WRITERS[form][1](results, folder) for results in done if not results.failed)


class RecordingFiles:
    """A file for each recording, named after it. Names that are taken are refused at once."""

    def __init__(self, utterances: Sequence[Utterance], form: str, folder: Path, corpus: Path | None) -> None:
        self._utterances, self._out = utterances, OutFolder(folder, "transcribe")
        suffix, self._text = WRITERS[form]
        self._names = {key: stem + suffix for key, stem in output_stems(utterances, corpus).items()}
        self._out.claim(self._names.values())

    def write(self, transcripts: Sequence[Transcript]) -> None:
        for results in (one for one in by_file(transcripts, self._utterances) if not one.failed):
            name = self._names[results.key]
            self._out.write_text(name, self._text(results, (self._out.path / name).parent))
