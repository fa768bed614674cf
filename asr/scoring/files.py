"""Scoring hypothesis files against a reference file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from asr.errors import AsrError, at
from asr.scoring.folding import FOLDINGS
from asr.scoring.normalising import HasSystem
from asr.scoring.pairing import read_paired
from asr.scoring.transcripts import read_folding, read_speakers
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
    verbatim: bool = False,
    language: str | None = None,
    model: HasSystem | None = None,
    ids: bool | None = None,
) -> list[Score]:
    """One score for each hypothesis file. `folding` is a file or a name in `FOLDINGS`.

    `ids` says whether lines of text start with an utterance id; by default the files show it. A corpus or
    an STM supplies its own speakers, as does a Kaldi data directory given by its name or its `text` file.
    """
    references, found, speakers = read_paired(reference, hypotheses, ids, verbatim)
    if isinstance(reference, Path) and utt2spk is None:
        folder = reference.parent if reference.name == "text" and reference.is_file() else reference
        utt2spk = folder / "utt2spk" if (folder / "utt2spk").is_file() else None
    if utt2spk:
        speakers = read_speakers(utt2spk, references)
    rewrites = None if folding is None else _folding(folding)
    return [
        score(
            references,
            words,
            speakers=speakers,
            weights=weights,
            folding=rewrites,
            case_sensitive=case_sensitive,
            verbatim=verbatim,
            language=language,
            model=model,
        )
        for words in found
    ]


def _folding(name: str) -> dict[str, str | None]:
    if name in FOLDINGS:
        return FOLDINGS[name]
    if not Path(name).exists():
        raise AsrError(at(name, None, f"no such folding; give a file, or one of: {', '.join(FOLDINGS)}"))
    return read_folding(name)
