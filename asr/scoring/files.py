"""Scoring hypothesis files against a reference file."""

from collections.abc import Sequence
from pathlib import Path

from asr.errors import AsrError, at
from asr.scoring.folding import FOLDINGS
from asr.scoring.transcripts import read_folding, read_hypotheses, read_speakers, read_transcripts
from asr.scoring.wer import Score, Weights, score


def score_files(
    reference: Path,
    hypotheses: Sequence[Path],
    *,
    utt2spk: Path | None = None,
    weights: Weights = "unit",
    folding: str | None = None,
    case_sensitive: bool = False,
) -> list[Score]:
    """One score for each hypothesis file. `folding` is a file or a name in `FOLDINGS`.

    A Kaldi data directory, given by its name or by its `text` file, supplies its own utt2spk.
    """
    references = read_transcripts(reference)
    folder = reference.parent if reference.name == "text" and reference.is_file() else reference
    if utt2spk is None and (folder / "utt2spk").is_file():
        utt2spk = folder / "utt2spk"
    speakers = read_speakers(utt2spk, references) if utt2spk else None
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
