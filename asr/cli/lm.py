"""`asr lm`: estimate an n-gram model from text."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from asr.errors import AsrError, at


class Smoothing(StrEnum):
    kneser_ney = "kneser_ney"
    witten_bell = "witten_bell"


def lm(
    text: Annotated[Path, typer.Argument(help="One sentence a line, or a Kaldi data directory.")],
    out: Annotated[Path, typer.Option(help="The ARPA file to write; gzipped if named .gz.")],
    order: Annotated[int, typer.Option(help="The length of the longest n-grams.")] = 3,
    smoothing: Annotated[Smoothing, typer.Option(help="How to treat unseen n-grams.")] = Smoothing.kneser_ney,
    ids: Annotated[
        bool | None, typer.Option("--ids/--no-ids", help="Whether each line starts with an utterance id.")
    ] = None,
    vocabulary: Annotated[
        Path | None, typer.Option(help="A word list or lexicon whose words the model must also know.")
    ] = None,
    max_words: Annotated[
        int | None, typer.Option(help="Keep this many of the text's commonest words; others become <unk>.")
    ] = None,
) -> None:
    """Estimate an n-gram language model from text."""
    from asr.language.arpa import write_arpa
    from asr.language.estimate import estimate_ngram
    from asr.language.lexicon_file import read_words
    from asr.language.ngram import MARKERS
    from asr.language.sentences import read_sentences, text_file
    from asr.runtime.progress import track

    for source in (text_file(text), vocabulary):
        if source and source.exists() and out.exists() and out.samefile(source):
            raise AsrError(at(out, None, "--out would overwrite this input; choose another name"))
    if out.is_dir() or not out.parent.is_dir():
        raise AsrError(at(out, None, "--out must name a file in a folder that exists"))
    model = estimate_ngram(
        track(read_sentences(text, ids=ids), "Reading the text"),
        order=order,
        smoothing=Smoothing(smoothing).value,
        vocabulary=read_words(vocabulary) if vocabulary else (),
        max_words=max_words,
    )
    write_arpa(model, out)
    sizes = [f"{len(level.keys):,} {n}-grams" for n, level in enumerate(model.levels[1:], 2)]
    typer.echo(f"{out}: " + ", ".join([f"{len(model.words) - len(MARKERS):,} words", *sizes]))
