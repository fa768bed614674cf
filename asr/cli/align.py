"""`asr align`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import (
    AllowCommands,
    Channel,
    Jobs,
    Language,
    LexiconFile,
    NoCache,
    Part,
    Plugins,
    Sets,
    Tiers,
    UseG2p,
)
from asr.errors import AsrError, some


class Form(StrEnum):
    textgrid = "textgrid"
    eaf = "eaf"
    srt = "srt"
    vtt = "vtt"


def align(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="[MODEL] CORPUS", help="A corpus in any layout. With no model, one is trained on it."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the TextGrids and tables go.")],
    form: Annotated[
        Form, typer.Option("--format", case_sensitive=False, help="Of the file for each recording.")
    ] = Form.textgrid,
    tiers: Tiers = None,
    lexicon: LexiconFile = None,
    language: Language = None,
    g2p: UseG2p = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Adapt the model to the corpus first, and save it in DIR.")
    ] = False,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="CONFIG", help="How to train: a YAML file or a bundled name. Default: align."),
    ] = None,
    sets: Sets = None,
    part: Part = None,
    channel: Channel = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    allow_commands: AllowCommands = False,
) -> None:
    """Find the times of a corpus's words and phones, and flag probable errors in its transcripts."""
    from asr import align_api
    from asr.runtime import progress
    from asr.text import fold

    *models, corpus = paths
    if len(models) > 1:
        raise AsrError("give one corpus, or a model and one corpus; put several recordings in a folder")
    if corpus.suffix == ".asr":
        raise AsrError(f"{corpus} is a model; name the corpus after it, as in `asr align {corpus} CORPUS`")
    with progress.shown():
        done = align_api.align(
            corpus,
            out,
            models[0] if models else None,
            format=form.value,
            tiers=tiers or None,
            adapt=adapt,
            lexicon=lexicon,
            language=language,
            g2p=g2p,
            recipe=recipe,
            overrides=sets or (),
            part=part,
            channel=channel,
            plugins=plugins or (),
            jobs=jobs,
            cache=not no_cache,
            allow_commands=allow_commands,
        )
    summary = done.summary
    print(f"Aligned {summary.aligned} of {done.transcripts} transcripts. Results are in {out}")
    if adapt or not models:
        print(f"The model is {out / align_api.MODEL}")
    print(f"Review them in {out / 'report.html'}")
    if summary.skipped:
        print(f"{summary.skipped} words of the transcripts were not found in the audio; see skipped.csv")
    if summary.suspects:
        print(f"{summary.suspects} utterances may have a wrong transcript; they head {out / 'fit.csv'}")
    if guessed := list(dict.fromkeys(fold(p.word) for p in summary.guesses)):
        print(f"{len(guessed)} words are not in the lexicon, so G2P guessed them ({some(guessed)});", end=" ")
        print("you can correct guessed_lexicon.txt and pass it back with --lexicon")
    if summary.missing:
        commonest = " ".join(word for word, _ in summary.missing.most_common(10))
        print(f"{len(summary.missing)} words have no pronunciation ({commonest}); see missing_words.txt")
    if summary.problems:
        raise AsrError(*dict.fromkeys(summary.problems))
