"""`asr g2p`: pronounce words, guessing those that a lexicon lacks."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import Plugins
from asr.errors import AsrError, at, some


def g2p(
    source: Annotated[
        Path, typer.Argument(metavar="LEXICON_OR_MODEL", help="The lexicon to learn from, or a model.asr.")
    ],
    words: Annotated[Path, typer.Argument(metavar="WORDS", help="A file with one word a line.")],
    nbest: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="Give up to N guesses, with probabilities.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The lexicon to write. Default: standard output.")
    ] = None,
    keep_stress: Annotated[
        bool, typer.Option("--keep-stress", help="Keep the stress digits of an ARPAbet lexicon.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Write a lexicon of these words, with guesses learnt from the given lexicon for those that it lacks."""
    from asr.inference import pronouncing
    from asr.language.g2p.guesses import lexicon_text
    from asr.runtime import progress
    from asr.runtime.out_folder import out_file
    from asr.runtime.suffixes import check_suffix

    if out:
        check_suffix(out, [".txt", ".dict"])
    with progress.shown(), out_file(out, "g2p") if out else nullcontext() as temporary:
        found = pronouncing.g2p(source, words, nbest, keep_stress=keep_stress, plugins=plugins or ())
        text = lexicon_text([entry for own in found.values() for entry in own], probabilities=nbest > 1)
        if left := [word for word, own in found.items() if not own]:
            problem = (
                f"{len(left)} words cannot be guessed from {source}: {some(left)}; add words like them to it"
            )
            if not text:
                raise AsrError(at(words, None, problem))
            print(f"warning: {problem}", file=sys.stderr)
        if temporary:
            temporary.write_text(text, encoding="utf-8", newline="")
    if not out:
        sys.stdout.write(text)
