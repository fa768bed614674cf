"""`asr transcribe`."""

import logging
import sys
from dataclasses import replace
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
    Tiers,
    UseG2p,
)
from asr.errors import AsrError

log = logging.getLogger(__name__)


class Form(StrEnum):
    text = "text"
    ctm = "ctm"
    json = "json"
    textgrid = "textgrid"
    eaf = "eaf"
    srt = "srt"
    vtt = "vtt"


BY_SUFFIX = {".txt": Form.text, ".ctm": Form.ctm, ".json": Form.json} | {
    f".{form}": form for form in (Form.textgrid, Form.eaf, Form.srt, Form.vtt)
}
"""The formats that --out may name. The suffix of any other format is refused."""


def transcribe(
    model: ModelFile,
    audio: Annotated[list[Path], typer.Argument(help="Audio files, folders of them, or corpora.")],
    form: Annotated[
        Form | None,
        typer.Option("--format", case_sensitive=False, help="Default: that of --out's suffix, or else text."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Default: standard output. With --format textgrid, eaf, srt or vtt it may be a folder.",
        ),
    ] = None,
    lm: Annotated[
        Path | None, typer.Option("--lm", "--grammar", metavar="FILE", help="An ARPA model or JSGF grammar.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Words or phrases, one of which is each utterance.")
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Let an utterance be several of --words.")] = False,
    reject: Annotated[
        bool | None,
        typer.Option(
            "--reject/--no-reject",
            help="Give no words for noise, or speech outside a grammar. Default: as the model was trained.",
        ),
    ] = None,
    keywords: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Find these phrases, one a line, with times and scores."),
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="P", help="Of the keywords to list. Default: 0.5.")
    ] = None,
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
    tiers: Tiers = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    allow_commands: AllowCommands = False,
) -> None:
    """Recognise speech with a trained model. A file that fails is reported, and the rest are done."""
    from asr.inference.keywords import LEAST_SCORE, Keywords
    from asr.inference.model import load
    from asr.inference.sources import gather
    from asr.inference.swapping import word_graph_of
    from asr.inference.transcriber import Wanted
    from asr.report.lattice_files import saving_lattices
    from asr.report.tier_files import WRITERS
    from asr.report.tiered_transcripts import RecordingFiles, check_one_recording, one_recording
    from asr.report.transcripts import FORMATS, as_keywords, rejection_notes
    from asr.runtime import progress
    from asr.runtime.out_folder import OutFolder
    from asr.runtime.reservation import reserved
    from asr.runtime.suffixes import check_suffix

    folder = None
    if out:
        check_suffix(out, BY_SUFFIX, or_folder=form in WRITERS)
        if form in WRITERS and (out.is_dir() or out.suffix.lower() not in BY_SUFFIX):
            folder, out = out, None
    form = form or BY_SUFFIX.get(out.suffix.lower() if out else "", Form.text)
    if nbest and form == Form.ctm:
        raise AsrError("a CTM file holds one hypothesis; use --nbest with the text or json format")
    if (nbest or keywords) and form in WRITERS:
        raise AsrError(f"--nbest and --keywords cannot be written as {form}; use the text or json format")
    if min_score is not None and not keywords:
        raise AsrError("--min-score is for --keywords; give a file of phrases")
    if nbest and keywords and form != Form.json:
        raise AsrError("only JSON holds both keywords and N-best lists; add --format json")
    with progress.shown(), reserved(out, is_file=True), reserved(folder), reserved(lattices):
        if out:
            OutFolder(out.parent, "transcribe").claim([out.name])
        ready = load(model, plugins=plugins or (), jobs=jobs).using(
            lm=lm, words=words, loop=loop, lexicon=lexicon, language=language, g2p=g2p, reject=reject
        )
        wanted = Wanted(
            form != Form.text,
            nbest,
            bool(lattices),
            word_graph_of(rescore, searched=False) if rescore else None,
        )
        if keywords:
            least = LEAST_SCORE if min_score is None else min_score
            wanted = replace(wanted, keywords=Keywords.of(ready.system, keywords, least))
        utterances, problems = gather(audio, channel, part=part, tiers=tiers, allow_commands=allow_commands)
        if folder:
            files = RecordingFiles(utterances, form, folder, audio[0])
        elif form in WRITERS:
            check_one_recording(utterances, form)
        results = ready.transcribe_all(utterances, wanted)
        if lattices:
            results = saving_lattices(results, utterances, lattices, ready.system.frontend.info.hop_seconds)
        by_id = {done.id: done for done in results}
        transcripts = [by_id[u.id] for u in utterances]
        problems = list(dict.fromkeys([*problems, *(done.problem for done in transcripts if done.problem)]))
        for note in rejection_notes(transcripts):
            log.warning("%s%s", note, "; --no-reject gives the nearest words" * ready.system.decode.reject)
        if folder:
            files.write(transcripts)
            text = ""
        elif form in WRITERS:
            text = one_recording(transcripts, form, out.parent if out else Path())
        elif keywords:
            text = as_keywords(transcripts, form)
        else:
            text = FORMATS["nbest" if nbest and form == Form.text else form](transcripts)
        text = text.encode(errors="replace").decode()  # a message may quote a file name that is not text
        if out:
            failed = all(done.problem and not done.words for done in transcripts)
            if failed and form in WRITERS:
                raise AsrError(*problems)
            if failed and out.exists():
                raise AsrError(*problems, f"nothing was transcribed, so {out} is left as it was")
            OutFolder(out.parent, "transcribe").write_text(out.name, text)
    if not out:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    if problems:
        raise AsrError(*problems)
