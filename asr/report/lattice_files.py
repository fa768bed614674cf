"""The lattice files of `asr transcribe`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from asr.corpus.utterance import Utterance
from asr.inference.results import Transcript
from asr.runtime.file_names import file_stems
from asr.runtime.out_folder import OutFolder


def saving_lattices(
    transcripts: Iterator[Transcript], utterances: Sequence[Utterance], folder: Path, hop_seconds: float
) -> Iterator[Transcript]:
    """Write ID.slf for each, or ID/START-END.slf for the parts of a long one. Results lose theirs."""
    from asr.search.lattice.slf import slf_text

    out, stems = OutFolder(folder, "transcribe"), file_stems(u.id for u in utterances)
    out.claim(f"{stem}.slf" for stem in stems.values())
    for done in transcripts:
        for part in done.segments:
            span = f"/{part.start:09.2f}-{part.end:09.2f}" if part.speaker != done.utterance.speaker else ""
            if part.lattice:
                out.write_text(
                    f"{stems[done.id]}{span}.slf", slf_text(part.lattice, done.id + span, hop_seconds)
                )
        yield replace(done, segments=tuple(replace(part, lattice=None) for part in done.segments))
