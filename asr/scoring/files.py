"""Scoring hypothesis files against a reference file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from asr.errors import AsrError, at
from asr.scoring.folding import FOLDINGS
from asr.scoring.transcripts import read_folding, read_hypotheses, read_speakers, read_transcripts
from asr.scoring.wer import Score, Weights, score

if TYPE_CHECKING:
    from asr.corpus.utterance import Utterance


def score_files(
    reference: "Path | Sequence[Utterance]",
    hypotheses: Sequence[Path],
    *,
    utt2spk: Path | None = None,
    weights: Weights = "unit",
    folding: str | None = None,
    case_sensitive: bool = False,
) -> list[Score]:
    """One score for each hypothesis file. `folding` is a file or a name in `FOLDINGS`.

    A corpus supplies its own speakers, as does a Kaldi data directory given by its name or its `text` file.
    """
    speakers = None
    if isinstance(reference, Path):
        references = read_transcripts(reference)
        folder = reference.parent if reference.name == "text" and reference.is_file() else reference
        if utt2spk is None and (folder / "utt2spk").is_file():
            utt2spk = folder / "utt2spk"
    else:
        references = {u.id: u.words or () for u in reference}
        if any(u.speaker for u in reference):
            speakers = {u.id: u.speaker or u.id for u in reference}
    if utt2spk:
        speakers = read_speakers(utt2spk, references)
    rewrites = None if folding is None else _folding(folding)
    return [
        score(
            references,
            read_hypotheses(path, references),
            speakers=speakers,
            weights=weights,
            folding=rewrites,
            case_sensitive=case_sensitive,
        )
        for path in hypotheses
    ]


def _folding(name: str) -> dict[str, str | None]:
    if name in FOLDINGS:
        return FOLDINGS[name]
    if not Path(name).exists():
        raise AsrError(at(name, None, f"no such folding; give a file, or one of: {', '.join(FOLDINGS)}"))
    return read_folding(name)
