"""asr compare."""

import json
from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import Language, Plugins
from asr.cli.score import (
    AsJson,
    CaseSensitive,
    Costs,
    Fold,
    Ids,
    Reference,
    TextModel,
    Utt2spk,
    Verbatim,
    Weights,
    references_at,
    tell_changes,
    text_model,
    warn_of_unmatched,
)
from asr.errors import AsrError, at


def compare(
    ref: Reference,
    hyps: Annotated[
        list[str],
        typer.Argument(
            metavar="HYP_A... [vs] HYP_B...",
            help="The baseline's hypotheses, then the other system's. To compare two methods, give a file for"
            " each training, and the word vs between the sides.",
        ),
    ],
    paired: Annotated[
        bool,
        typer.Option("--paired", help="The sides' files were trained with the same seeds, in this order."),
    ] = False,
    as_json: AsJson = False,
    weights: Weights = Costs.unit,
    utt2spk: Utt2spk = None,
    fold: Fold = None,
    case_sensitive: CaseSensitive = False,
    verbatim: Verbatim = False,
    language: Language = None,
    model: TextModel = None,
    plugin: Plugins = None,
    ids: Ids = None,
) -> None:
    """Test whether two outputs, or two methods with several trainings each, differ by more than chance."""
    from asr.scoring import significance, views
    from asr.scoring.counts import mean_counts
    from asr.scoring.files import score_files

    sides = _sides(hyps)
    paths = [*sides[0], *sides[1]]
    scores = score_files(
        references_at(ref),
        paths,
        utt2spk=utt2spk,
        weights=weights.value,
        folding=fold,
        case_sensitive=case_sensitive,
        verbatim=verbatim,
        language=language,
        model=text_model(model, [] if verbatim or case_sensitive or fold else paths, plugin),
        ids=ids,
    )
    tell_changes(ref, paths, scores)
    for path, score in zip(paths, scores, strict=True):
        warn_of_unmatched(path, score)
    a, b = scores[: len(sides[0])], scores[len(sides[0]) :]
    result = significance.compare(a, b, paired=paired)
    values, lines = result.as_dict(), []
    for name, files, side in zip("ab", sides, (a, b), strict=True):
        bounds, spread = significance.interval(side), significance.mean_and_spread(side)[1]
        values[name] = mean_counts(side) | bounds.bounds() | {"spread": spread}
        rate = f"WER {significance.rate_text(side)}%  [{bounds.low:.2f}, {bounds.high:.2f}]"
        lines.append(f"{name.upper()}      {rate}  {' '.join(map(str, files))}")
    if not a[0].speakers:
        advice = "errors that cluster by speaker make p too small; give --utt2spk"
        typer.echo(f"warning: speakers are unknown, so utterances are resampled: {advice}", err=True)
    print(json.dumps(values, indent=2) if as_json else "\n".join([*lines, *views.verdict(result)]))


def _sides(names: list[str]) -> list[list[Path]]:
    names = [names[0], "vs", names[1]] if len(names) == 2 and "vs" not in names else names
    if names.count("vs") != 1 or "vs" in (names[0], names[-1]):
        raise AsrError("give two hypothesis files, or several a side as in `A1 A2 A3 vs B1 B2 B3`")
    middle = names.index("vs")
    sides = [list(map(Path, side)) for side in (names[:middle], names[middle + 1 :])]
    for side in sides:
        for place, path in enumerate(side):
            if path.resolve() in (earlier.resolve() for earlier in side[:place]):
                raise AsrError(at(path, None, "is twice on one side; give each training's file once"))
    return sides
