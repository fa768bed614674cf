"""`asr adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import AllowCommands, Channel, Corpus, ModelFile, Part, Plugins, Tiers
from asr.errors import AsrError, at


def adapt(
    model: ModelFile,
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The new model file.")],
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose speech, if there are several.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file at --out.")] = False,
    part: Part = None,
    channel: Channel = None,
    tiers: Tiers = None,
    plugins: Plugins = None,
    allow_commands: AllowCommands = False,
) -> None:
    """Save a personal model, adapted to one speaker's speech and to any transcripts that it has."""
    from asr.corpus.read import read_corpus
    from asr.inference.model import load
    from asr.inference.personal import one_speaker, personalise
    from asr.runtime import progress
    from asr.runtime.reservation import reserved
    from asr.runtime.suffixes import check_suffix
    from asr.system.model_file import save_system

    check_suffix(out, [".asr"])
    with progress.shown(), reserved(out, is_file=True):
        if out.exists() and not overwrite:
            raise AsrError(at(out, None, "exists already; choose another name, or add --overwrite"))
        system = load(model, plugins=plugins or ()).system
        utterances = read_corpus(
            corpus,
            part=part,
            channel=channel,
            tiers=tiers or None,
            allow_commands=allow_commands,
            need_text=False,
        )
        chosen = one_speaker(utterances, speaker)
        personal = personalise(system, chosen)
        save_system(personal, out)
    transcribed = sum(u.words is not None for u in chosen.utterances)
    speech = f"{chosen.seconds:.0f} s in {len(chosen.utterances)} utterances, {transcribed} with transcripts"
    print(f"Adapted to {speech}. The model is {out}")
