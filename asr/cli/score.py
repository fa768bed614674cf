"""asr score, and the options that it shares with asr compare."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr.errors import some

if TYPE_CHECKING:
    from asr.corpus.utterance import Utterance
    from asr.scoring.wer import Score


class Costs(StrEnum):
    unit = "unit"
    sclite = "sclite"


Reference = Annotated[
    Path, typer.Argument(metavar="REF", help="References: Kaldi text, trn or a corpus's folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Weights = Annotated[Costs, typer.Option(help="Edit costs: unit, as Kaldi and jiwer, or sclite's.")]
Utt2spk = Annotated[Path | None, typer.Option(metavar="FILE", help="Lines of 'utterance speaker'.")]
Fold = Annotated[
    str | None,
    typer.Option(metavar="MAP", help="Rewrite both sides: timit39, timit48 or a file of 'old new' lines."),
]
CaseSensitive = Annotated[bool, typer.Option("--case-sensitive", help="Tell cases apart, as for phones.")]


def score(
    ref: Reference,
    hyp: Annotated[Path, typer.Argument(metavar="HYP", help="Hypotheses: Kaldi text or trn.")],
    as_json: AsJson = False,
    weights: Weights = Costs.unit,
    utt2spk: Utt2spk = None,
    fold: Fold = None,
    case_sensitive: CaseSensitive = False,
    show_errors: Annotated[bool, typer.Option("--show-errors", help="Align each wrong utterance.")] = False,
) -> None:
    """Word, character and sentence error rates of a hypothesis file."""
    from asr.scoring import views
    from asr.scoring.files import score_files

    (result,) = score_files(
        references_at(ref),
        [hyp],
        utt2spk=utt2spk,
        weights=weights.value,
        folding=fold,
        case_sensitive=case_sensitive,
    )
    warn_of_unmatched(hyp, result)
    if as_json:
        values = result.as_dict()
        if show_errors:
            wrong = (id for id, counts in result.utterances.items() if counts.errors)
            values["alignments"] = {id: result.alignment(id) for id in wrong}
        print(json.dumps(values, indent=2))
        return
    sections = []
    if show_errors and result.errors:
        sections.append(views.aligned_errors(result))
    if result.speakers:
        sections.append(views.speaker_table(result.by_speaker()))
    sections.append(views.summary(result))
    print("\n\n".join("\n".join(lines) for lines in sections))


def references_at(ref: Path) -> "Path | list[Utterance]":
    """A folder with no `text` file is read as a corpus."""
    if not ref.is_dir() or (ref / "text").is_file():
        return ref
    from asr.corpus.read import read_corpus

    return read_corpus(ref)


def warn_of_unmatched(hyp: Path, result: "Score") -> None:
    """Name, on stderr, the utterances that are in only one of the two files."""
    for ids, fate in (
        (result.missing, "missing, and counted as deletions"),
        (result.extra, "not in the reference, and not scored"),
    ):
        if ids:
            typer.echo(f"warning: {hyp}: {len(ids)} utterance(s) {fate}: {some(ids, 5)}", err=True)
