"""`asr features`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import AllowCommands, Channel, Corpus, Jobs, Part, Plugins, Sets
from asr.errors import AsrError


class Form(StrEnum):
    kaldi = "kaldi"
    htk = "htk"
    npz = "npz"


def features(
    source: Annotated[str, typer.Argument(metavar="CONFIG_OR_MODEL", help="Whose front-end to use.")],
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="PATH", help="NAME.ark, NAME.npz, or a folder.")],
    form: Annotated[Form | None, typer.Option("--format", help="Of a folder. Default: kaldi.")] = None,
    sets: Sets = None,
    part: Part = None,
    channel: Channel = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    allow_commands: AllowCommands = False,
) -> None:
    """Write a corpus's features as a Kaldi archive, HTK files or an npz file."""
    from asr.corpus.read import read_corpus
    from asr.corpus.survey import survey
    from asr.experiment.frontend import frontend_of
    from asr.inference.feature_files import BY_SUFFIX, FeatureFiles
    from asr.inference.features import extract
    from asr.runtime import progress
    from asr.runtime.context import open_context
    from asr.runtime.reservation import reserved
    from asr.runtime.suffixes import check_suffix
    from asr.system.registry import load_plugin

    for plugin in plugins or ():
        load_plugin(plugin)
    check_suffix(out, BY_SUFFIX, or_folder=True)
    is_file = out.suffix.lower() in BY_SUFFIX
    held = reserved(out.with_suffix("") if is_file else out, is_file=is_file)  # NAME.ark and NAME.scp are one
    with progress.shown(), held, open_context(jobs, allow_commands=allow_commands) as context:
        listed = read_corpus(
            corpus, part=part, channel=channel, allow_commands=allow_commands, need_text=False
        )
        files = FeatureFiles(out, form.value if form else None, listed)
        utterances, skipped = survey(listed)
        problems = [s.reason for s in skipped]
        frontend = frontend_of(source, sets or (), utterances, context)
        count = files.write(extract(frontend, utterances, context.pool, problems), frontend.info.hop_seconds)
        if not count:  # which leaves any earlier output as it is
            raise AsrError(*dict.fromkeys(problems))
    print(f"{out}: {count} utterances, {frontend.info.dim} dimensions")
    if problems:
        raise AsrError(*dict.fromkeys(problems))
