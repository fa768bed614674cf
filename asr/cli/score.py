"""asr score, and the options that it shares with asr compare."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr.cli.options import Language, Plugins, Tiers
from asr.errors import AsrError, some

if TYPE_CHECKING:
    from asr.corpus.utterance import Utterance
    from asr.inference.model import Model
    from asr.scoring.wer import Score


class Costs(StrEnum):
    unit = "unit"
    sclite = "sclite"


Reference = Annotated[
    Path, typer.Argument(metavar="REF", help="References: Kaldi text, trn, STM, plain lines or a corpus.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Weights = Annotated[Costs, typer.Option(help="Edit costs: unit, as Kaldi and jiwer, or sclite's.")]
Utt2spk = Annotated[Path | None, typer.Option(metavar="FILE", help="Lines of 'utterance speaker'.")]
Fold = Annotated[
    str | None,
    typer.Option(metavar="MAP", help="Rewrite both sides: timit39, timit48 or a file of 'old new' lines."),
]
CaseSensitive = Annotated[bool, typer.Option("--case-sensitive", help="Tell cases apart, as for phones.")]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="Score the text as it stands, as jiwer and sclite do.")
]
TextModel = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Normalise by this model's rules and lexicon. Default: that of HYP's run."
    ),
]
Ids = Annotated[
    bool | None,
    typer.Option("--ids/--no-ids", help="Whether lines start with an id. Default: as the files show."),
]


def score(
    ref: Reference,
    hyp: Annotated[
        Path,
        typer.Argument(
            metavar="HYP", help="Hypotheses: Kaldi text, trn, CTM, plain lines, tiers or subtitles."
        ),
    ],
    as_json: AsJson = False,
    weights: Weights = Costs.unit,
    utt2spk: Utt2spk = None,
    fold: Fold = None,
    case_sensitive: CaseSensitive = False,
    verbatim: Verbatim = False,
    language: Language = None,
    model: TextModel = None,
    plugin: Plugins = None,
    ids: Ids = None,
    tiers: Tiers = None,
    show_errors: Annotated[bool, typer.Option("--show-errors", help="Align each wrong utterance.")] = False,
    boundaries: Annotated[
        bool,
        typer.Option("--boundaries", help="Compare times: REF and HYP are TextGrids or TIMIT labels."),
    ] = False,
    word_tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --boundaries. Default: words.")
    ] = None,
    phone_tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --boundaries. Default: phones.")
    ] = None,
) -> None:
    """Word, character and sentence error rates of a hypothesis file, or the errors of its boundaries."""
    if boundaries:
        of_words = utt2spk, fold, case_sensitive, verbatim, language, model, plugin, tiers, show_errors
        if any(of_words) or ids is not None or weights != Costs.unit:
            raise AsrError("--boundaries takes only --json, --word-tier and --phone-tier; remove the others")
        from asr.scoring.boundary_files import score_boundaries

        edges = score_boundaries(ref, hyp, word_tier=word_tier, phone_tier=phone_tier)
        print(json.dumps(edges.as_dict(), indent=2) if as_json else edges)
        return
    if word_tier or phone_tier:
        raise AsrError("--word-tier and --phone-tier choose whose times are compared; add --boundaries")
    from asr.scoring import views
    from asr.scoring.files import score_files

    (result,) = score_files(
        references_at(ref, tiers or None),
        [hyp],
        utt2spk=utt2spk,
        weights=weights.value,
        folding=fold,
        case_sensitive=case_sensitive,
        verbatim=verbatim,
        language=language,
        model=text_model(model, [] if verbatim or case_sensitive or fold else [hyp], plugin),
        ids=ids,
    )
    tell_changes(ref, [hyp], [result])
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


def references_at(ref: Path, tiers: Sequence[str] | None = None) -> "Path | list[Utterance]":
    """A manifest, or a folder with no `text` file, is read as a corpus. Annotation files need no audio."""
    from asr.corpus.files import files_below, is_audio
    from asr.scoring.annotated import annotation_files, read_annotated
    from asr.scoring.tables import is_bare_table

    if annotation_files(ref) and not (ref.is_dir() and any(map(is_audio, files_below(ref)))):
        return read_annotated(ref, tiers)
    if is_bare_table(ref):
        return ref
    if ref.suffix.lower() not in (".csv", ".jsonl", ".json") and (
        not ref.is_dir() or (ref / "text").is_file()
    ):
        return ref
    from asr.corpus.read import read_corpus

    utterances = read_corpus(ref, tiers=tiers)
    if lacking := [u.origin for u in utterances if u.words is None]:
        raise AsrError(f"{ref}: there is no transcript for {some(lacking)}; add one, or move the audio away")
    return utterances


def text_model(given: Path | None, hyps: Sequence[Path], plugins: list[Path] | None) -> "Model | None":
    """The model whose text rules apply: the one given, or else that of the run that wrote `hyps`."""
    folders = (hyp.resolve().parent for hyp in hyps)
    of_runs = (folder.parent / "model.asr" for folder in folders if folder.name == "hyp")
    if (path := given or next(filter(Path.is_file, of_runs), None)) is None:
        return None
    from asr.inference.model import load

    try:
        model = load(path, plugins=plugins or ())
    except AsrError as error:
        if given:
            raise
        typer.echo(f"warning: the default text rules apply, and not the run's: {error}", err=True)
        return None
    if not given:
        typer.echo(f"note: the text rules are those of {path}", err=True)
    return model


def tell_changes(ref: Path, hyps: Sequence[Path], results: Sequence["Score"]) -> None:
    """Say, on stderr, what normalising did to each file."""
    files = [(ref, results[0].changes.get("references"))]
    files += [(hyp, result.changes.get("hypotheses")) for hyp, result in zip(hyps, results, strict=True)]
    for path, changes in files:
        for line in changes.lines() if changes else ():
            typer.echo(f"note: {path}: {line}", err=True)


def warn_of_unmatched(hyp: Path, result: "Score") -> None:
    """Name, on stderr, the utterances that are in only one of the two files."""
    for ids, fate in (
        (result.missing, "missing, and counted as deletions"),
        (result.extra, "not in the reference, and not scored"),
    ):
        if ids:
            typer.echo(f"warning: {hyp}: {len(ids)} utterance(s) {fate}: {some(ids, 5)}", err=True)
