"""`asr transcribe`."""

import sys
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
    ModelFile,
    Part,
    Plugins,
    UseG2p,
)
from asr.errors import AsrError


class Form(StrEnum):
    text = "text"
    ctm = "ctm"
    json = "json"


BY_SUFFIX = {".txt": Form.text, ".ctm": Form.ctm, ".json": Form.json}
"""The formats that --out may name. The suffix of any other format is refused."""


def transcribe(
    model: ModelFile,
    audio: Annotated[list[Path], typer.Argument(help="Audio files, folders of them, or corpora.")],
    form: Annotated[
        Form | None, typer.Option("--format", help="Default: that of --out's suffix, or else text.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    lm: Annotated[
        Path | None, typer.Option("--lm", "--grammar", metavar="FILE", help="An ARPA model or JSGF grammar.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Words or phrases, one of which is each utterance.")
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Let an utterance be several of --words.")] = False,
    lexicon: LexiconFile = None,
    language: Language = None,
    g2p: UseG2p = None,
    nbest: Annotated[int, typer.Option(min=0, metavar="N", help="Also give the N best word strings.")] = 0,
    lattices: Annotated[Path | None, typer.Option(metavar="DIR", help="Write HTK lattices here.")] = None,
    rescore: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A language model to rescore the lattices with.")
    ] = None,
    part: Part = None,
    channel: Channel = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    allow_commands: AllowCommands = False,
) -> None:
    """Recognise speech with a trained model. A file that fails is reported, and the rest are done."""
    from asr.inference.model import load
    from asr.inference.sources import gather
    from asr.inference.swapping import word_graph_of
    from asr.inference.transcriber import Wanted
    from asr.report.lattice_files import saving_lattices
    from asr.report.transcripts import FORMATS
    from asr.runtime import progress
    from asr.runtime.out_folder import OutFolder
    from asr.runtime.reservation import reserved
    from asr.runtime.suffixes import check_suffix

    if out:
        check_suffix(out, BY_SUFFIX)
    form = form or BY_SUFFIX.get(out.suffix.lower() if out else "", Form.text)
    if nbest and form == Form.ctm:
        raise AsrError("a CTM file holds one hypothesis; use --nbest with the text or json format")
    with progress.shown(), reserved(out, is_file=True), reserved(lattices):
        if out:
            OutFolder(out.parent, "transcribe").claim([out.name])
        ready = load(model, plugins=plugins or (), jobs=jobs).using(
            lm=lm, words=words, loop=loop, lexicon=lexicon, language=language, g2p=g2p
        )
        wanted = Wanted(
            form != Form.text,
            nbest,
            bool(lattices),
            word_graph_of(rescore, searched=False) if rescore else None,
        )
        utterances, problems = gather(audio, channel, part=part, allow_commands=allow_commands)
        results = ready.transcribe_all(utterances, wanted)
        if lattices:
            results = saving_lattices(results, utterances, lattices, ready.system.frontend.info.hop_seconds)
        by_id = {done.id: done for done in results}
        transcripts = [by_id[u.id] for u in utterances]
        problems = list(dict.fromkeys([*problems, *(done.problem for done in transcripts if done.problem)]))
        text = FORMATS["nbest" if nbest and form == Form.text else form](transcripts)
        text = text.encode(errors="replace").decode()  # a message may quote a file name that is not text
        if out:
            if out.exists() and all(done.problem and not done.words for done in transcripts):
                raise AsrError(*problems, f"nothing was transcribed, so {out} is left as it was")
            OutFolder(out.parent, "transcribe").write_text(out.name, text)
    if not out:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    if problems:
        raise AsrError(*problems)
