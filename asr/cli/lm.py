"""`asr lm`: estimate, interpolate, prune and measure n-gram models."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr.cli.options import Language
from asr.errors import AsrError, at

if TYPE_CHECKING:
    from asr.language.ngram_graph import NgramModel
    from asr.language.normaliser import Normaliser

_QUICK_BYTES = 1 << 20
"""Smaller inputs get no progress bars, which would take as long to load."""


class Smoothing(StrEnum):
    kneser_ney = "kneser_ney"
    witten_bell = "witten_bell"


def lm(
    texts: Annotated[
        list[Path],
        typer.Argument(
            help="One sentence a line, a Kaldi data directory, or an ARPA model. Several are interpolated."
        ),
    ],
    out: Annotated[Path | None, typer.Option(help="The ARPA file to write; gzipped if named .gz.")] = None,
    held_out: Annotated[
        Path | None,
        typer.Option(
            metavar="TEXT", help="Sets the interpolation weights. By default a tenth of the first text does."
        ),
    ] = None,
    prune: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Keep at most this many n-grams beside the unigrams."),
    ] = None,
    perplexity: Annotated[
        Path | None, typer.Option(metavar="TEXT", help="Print the model's perplexity on this text.")
    ] = None,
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
    """Estimate an n-gram language model from text, or interpolate, prune or measure models."""
    from asr.language.arpa import read_arpa, write_arpa
    from asr.language.estimate import estimate_ngram
    from asr.language.interpolation import best_weights, interpolate, weights_for_first
    from asr.language.lexicon_file import read_words
    from asr.language.read import is_arpa
    from asr.language.sentences import read_sentences, text_file
    from asr.runtime import progress
    from asr.runtime.out_folder import out_file

    measured = list(dict.fromkeys(filter(None, (held_out, perplexity))))
    if out:
        _check_out(out, [*map(text_file, (*texts, *measured)), vocabulary, model])
    elif not measured:
        raise AsrError("give --out FILE to write the model, or --perplexity TEXT to measure it")
    if verbatim and (language or model):
        raise AsrError("--verbatim applies no rules to the text; remove it, or --language and --model")
    for path in (*texts, *measured):
        if not text_file(path).exists():
            raise AsrError(
                at(text_file(path), None, "cannot be read (there is no such file); check the path")
            )
    ready = [is_arpa(path) for path in texts]
    if all(ready) and (max_words or order != 3 or smoothing != Smoothing.kneser_ney):
        raise AsrError(
            "--order, --smoothing and --max-words apply to texts; give the model's text, or --prune"
        )
    if len(texts) > 1 and ready[0] and not held_out:
        raise AsrError("interpolation weights need text; give --held-out TEXT, or put a text first")
    known = list(read_words(vocabulary)) if vocabulary else []
    estimate = partial(
        estimate_ngram,
        order=order,
        smoothing=Smoothing(smoothing).value,
        vocabulary=known,
        max_words=max_words,
    )

    def sentences(path: Path, report: bool = True) -> Iterator[list[str]]:
        normaliser, empty = _normaliser(model, language, known, verbatim), True
        for words in normaliser.sentences(
            progress.track(read_sentences(path, ids=ids), f"Reading {path.name}")
        ):
            empty = False
            yield words
        if empty:
            raise AsrError(at(path, None, "there are no words; write one sentence a line"))
        for line in normaliser.changes.lines() if report else ():
            typer.echo(f"{path}: {line}", err=True)

    quick = all(file.is_file() and file.stat().st_size < _QUICK_BYTES for file in map(text_file, texts))
    with (
        nullcontext() if quick else progress.shown(),
        out_file(out, "lm") if out else nullcontext() as temporary,
    ):
        models = [
            read_arpa(p) if arpa else estimate(sentences(p)) for p, arpa in zip(texts, ready, strict=True)
        ]
        weights, report = [1.0], []
        if len(models) > 1:
            weights = list(
                best_weights(models, sentences(held_out, False))
                if held_out
                else weights_for_first(sentences(texts[0], False), models[1:], estimate)
            )
            report += [f"{path}: weight {weight:.3f}" for path, weight in zip(texts, weights, strict=True)]
        ngram = interpolate(models, weights)
        del models
        ngram = ngram if prune is None else ngram.pruned(prune)
        report.append(f"{out or 'the model'}: {_sizes(ngram)}")
        for path in measured:
            value, words, unknown = ngram.measure(sentences(path))
            report.append(f"{path}: perplexity {value:.2f} on {words:,} words, {unknown:,} of them unknown")
        if out and temporary:
            write_arpa(ngram, temporary, name=out.name)
    typer.echo("\n".join(report))


def _check_out(out: Path, sources: Sequence[Path | None]) -> None:
    from asr.runtime.suffixes import check_suffix

    for source in sources:
        if source and source.exists() and out.exists() and out.samefile(source):
            raise AsrError(at(out, None, "--out would overwrite this input; choose another name"))
    if out.is_dir() or not out.parent.is_dir():
        raise AsrError(at(out, None, "--out must name a file in a folder that exists"))
    for name in out, out.with_name(out.name.removesuffix(".gz") or out.name):
        check_suffix(name, [".arpa", ".lm", ".txt", ".gz"])


def _sizes(ngram: "NgramModel") -> str:
    from asr.language.ngram import MARKERS

    sizes = [f"{len(level.keys):,} {n}-grams" for n, level in enumerate(ngram.levels[1:], 2)]
    return ", ".join([f"{len(ngram.words) - len(MARKERS):,} words", *sizes])


def _normaliser(model: Path | None, language: str | None, known: list[str], verbatim: bool) -> "Normaliser":
    from asr.language.normaliser import Normaliser, Verbatim
    from asr.language.text_rules import TextRules

    if model is None:
        return Verbatim() if verbatim else Normaliser(TextRules(language), known)
    from asr.system.model_file import load_system

    system = load_system(model)
    return system.text.in_language(language).normaliser(system.lexicon)
