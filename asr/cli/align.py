"""`asr align`."""

from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import (
    AllowCommands,
    Channel,
    Corpus,
    Jobs,
    Language,
    LexiconFile,
    ModelFile,
    Part,
    Plugins,
    UseG2p,
)
from asr.errors import AsrError, some


def align(
    model: ModelFile,
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the TextGrids and tables go.")],
    lexicon: LexiconFile = None,
    language: Language = None,
    g2p: UseG2p = None,
    part: Part = None,
    channel: Channel = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    allow_commands: AllowCommands = False,
) -> None:
    """Find the times of a corpus's words and phones, and flag probable errors in its transcripts."""
    from asr.corpus.read import read_corpus
    from asr.inference.model import load
    from asr.report.alignment_files import write_alignments
    from asr.runtime import progress
    from asr.runtime.reservation import reserved
    from asr.text import fold

    with progress.shown(), reserved(out):
        ready = load(model, plugins=plugins or (), jobs=jobs).using(
            lexicon=lexicon, language=language, g2p=g2p
        )
        utterances = read_corpus(
            corpus, part=part, channel=channel, allow_commands=allow_commands, need_text=False
        )
        summary = write_alignments(ready.align_all(utterances), utterances, out)
        if not summary.aligned and (out / "fit.csv").exists():
            raise AsrError(
                *dict.fromkeys(summary.problems), f"nothing was aligned, so {out} is left as it was"
            )
    print(f"Aligned {summary.aligned} of {len(utterances)} transcripts. Results are in {out}")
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
