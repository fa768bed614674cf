"""`align`: from a corpus, with or without a model, to a folder of alignments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from asr.config.layers import Overrides, Source, override_pairs
from asr.corpus.read import read_corpus
from asr.errors import AsrError
from asr.inference.corpus_adaptation import adapted_to
from asr.inference.model import File, Model, load
from asr.report.alignment_files import Summary, write_alignments
from asr.report.tier_files import WRITERS
from asr.runtime.out_folder import OutFolder
from asr.runtime.reservation import reserved
from asr.system.model_file import save_system
from asr.system.registry import load_plugin

MODEL = "model.asr"
RECIPE = "align"


@dataclass(frozen=True)
class Aligned:
    model: Model
    """The one that made the alignments."""
    transcripts: int
    summary: Summary


def align(
    corpus: File,
    out: File,
    model: Model | File | None = None,
    *,
    adapt: bool = False,
    format: str = "textgrid",
    tiers: Sequence[str] | None = None,
    lexicon: File | None = None,
    language: str | None = None,
    g2p: bool | None = None,
    recipe: Source | None = None,
    overrides: Overrides = (),
    part: str | None = None,
    channel: int | None = None,
    plugins: Iterable[File] = (),
    jobs: int | None = None,
    cache: bool = True,
    allow_commands: bool = False,
) -> Aligned:
    """Align a corpus with its transcripts, and write the files of `asr align` to `out`.

    With no model, one is trained on the corpus by `recipe` (a config, with `overrides`) and saved in `out`.
    With `adapt`, the given model is adapted to the corpus first, and saved there too.
    Transcripts that could not be aligned are listed in the result's `summary.problems`.
    """
    if model is not None and (recipe is not None or overrides):
        raise AsrError("a recipe is for training a new model; give a model or a recipe, not both")
    if adapt and model is None:
        raise AsrError("there is no model to adapt; name one, or leave `adapt` out to train on the corpus")
    if format.lower() not in WRITERS:
        raise AsrError(f"there is no format '{format}'; choose from: {', '.join(WRITERS)}")
    folder = Path(out)
    with reserved(folder):
        for plugin in plugins:
            load_plugin(Path(plugin))
        own = OutFolder(folder, "align-model")
        if model is None or adapt:
            own.claim([MODEL])
        if (
            adapt
            and not isinstance(model, Model | None)
            and Path(model).resolve() == (folder / MODEL).resolve()
        ):
            raise AsrError(f"the adapted model would replace {model}; choose another --out")
        if model is not None:
            ready = Model(model.system, jobs) if isinstance(model, Model) else load(model, jobs=jobs)
            ready = ready.using(lexicon=lexicon, language=language, g2p=g2p)
        utterances = read_corpus(
            Path(corpus),
            part=part,
            channel=channel,
            tiers=tiers,
            allow_commands=allow_commands,
            need_text=False,
        )
        if model is None:
            from asr.config.schema import load_config
            from asr.experiment.aligner_training import train_aligner
            from asr.runtime.context import open_context

            train = {"path": Path(corpus).absolute(), "part": part, "channel": channel, "tiers": tiers}
            given = {
                **{f"corpus.train.{key}": value for key, value in train.items()},
                "lexicon.path": lexicon and Path(lexicon).absolute(),
                "lexicon.g2p": g2p,
                "text.language": language,
            }
            settings = [(key, value) for key, value in given.items() if value is not None]
            config = load_config(recipe or RECIPE, [*override_pairs(overrides), *settings])
            with open_context(jobs, cache, allow_commands=allow_commands) as context:
                ready = Model(train_aligner(config, context), jobs)
        elif adapt:
            ready = Model(adapted_to(ready.system, utterances, jobs), jobs)
        if model is None or adapt:
            with own.writing(MODEL) as path:
                save_system(ready.system, path)
        summary = write_alignments(
            ready.align_all(utterances), utterances, folder, format.lower(), Path(corpus)
        )
        if not summary.aligned and (folder / "fit.csv").exists():
            raise AsrError(
                *dict.fromkeys(summary.problems), f"nothing was aligned, so {out} is left as it was"
            )
    return Aligned(ready, len(utterances), summary)
