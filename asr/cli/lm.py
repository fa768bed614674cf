"""`asr lm`: estimate an n-gram model from text."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr.cli.options import Language
from asr.errors import AsrError, at

if TYPE_CHECKING:
    from asr.language.normaliser import Normaliser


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
    language: Language = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model.asr whose text rules and lexicon to follow.")
    ] = None,
    verbatim: Annotated[bool, typer.Option("--verbatim", help="Take the text as it stands.")] = False,
) -> None:
    """Estimate an n-gram language model from text."""
    from asr.language.arpa import write_arpa
    from asr.language.estimate import estimate_ngram
    from asr.language.lexicon_file import read_words
    from asr.language.ngram import MARKERS
    from asr.language.sentences import read_sentences, text_file
    from asr.runtime.out_folder import out_file
    from asr.runtime.progress import track
    from asr.runtime.suffixes import check_suffix

    for source in (text_file(text), vocabulary, model):
        if source and source.exists() and out.exists() and out.samefile(source):
            raise AsrError(at(out, None, "--out would overwrite this input; choose another name"))
    if out.is_dir() or not out.parent.is_dir():
        raise AsrError(at(out, None, "--out must name a file in a folder that exists"))
    for name in out, out.with_name(out.name.removesuffix(".gz") or out.name):
        check_suffix(name, [".arpa", ".lm", ".txt", ".gz"])
    if verbatim and (language or model):
        raise AsrError("--verbatim applies no rules to the text; remove it, or --language and --model")
    with out_file(out, "lm") as temporary:
        known = list(read_words(vocabulary)) if vocabulary else []
        normaliser = _normaliser(model, language, known, verbatim)
        ngram = estimate_ngram(
            normaliser.sentences(track(read_sentences(text, ids=ids), "Reading the text")),
            order=order,
            smoothing=Smoothing(smoothing).value,
            vocabulary=known,
            max_words=max_words,
        )
        write_arpa(ngram, temporary, name=out.name)
    for line in normaliser.changes.lines():
        typer.echo(f"{text}: {line}", err=True)
    sizes = [f"{len(level.keys):,} {n}-grams" for n, level in enumerate(ngram.levels[1:], 2)]
    typer.echo(f"{out}: " + ", ".join([f"{len(ngram.words) - len(MARKERS):,} words", *sizes]))


def _normaliser(model: Path | None, language: str | None, known: list[str], verbatim: bool) -> "Normaliser":
    from asr.language.normaliser import Normaliser, Verbatim
    from asr.language.text_rules import TextRules

    if model is None:
        return Verbatim() if verbatim else Normaliser(TextRules(language), known)
    from asr.system.model_file import load_system

    system = load_system(model)
    return system.text.in_language(language).normaliser(system.lexicon)
