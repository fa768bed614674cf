"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigName = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A YAML file, or a bundled name such as demo.")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where results go. Default: runs/CONFIG.")]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override the config, as in decode.beam=15."),
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Threads. Default: one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, as in tcp://head:8786.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep cached results.")]
AllowCommands = Annotated[
    bool, typer.Option("--allow-commands", help="Run the shell commands in wav.scp lines that end in |.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.asr file.")]
Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help="A corpus in any layout.")]
Part = Annotated[str | None, typer.Option(metavar="NAME", help="Of a corpus with several, such as test.")]
Channel = Annotated[int | None, typer.Option(min=0, metavar="N", help="From 0. Default: all, mixed down.")]
Tiers = Annotated[
    list[str] | None,
    typer.Option(
        "--tier", metavar="NAME", help="A TextGrid or ELAN tier to read; repeat it, or use * as in 'tx@*'."
    ),
]
LexiconFile = Annotated[
    Path | None, typer.Option("--lexicon", metavar="FILE", help="Pronunciations to add or replace.")
]
Language = Annotated[
    str | None, typer.Option(metavar="CODE", help="Of the text, such as en, so that numerals are spelt out.")
]
UseG2p = Annotated[
    bool | None,
    typer.Option("--g2p/--no-g2p", help="Guess the words that the lexicon lacks. Default: as in training."),
]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE", help="Python that defines your own stages.")
]


def out_folder(out: Path | None, config: str) -> Path:
    return out or Path("runs") / Path(config).stem
