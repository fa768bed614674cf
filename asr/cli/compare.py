"""asr compare."""

import json
from pathlib import Path
from typing import Annotated

import typer

from asr.cli.options import Plugins
from asr.cli.score import (
    AsJson,
    CaseSensitive,
    Costs,
    Fold,
    Ids,
    Language,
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


def compare(
    ref: Reference,
    hyp_a: Annotated[Path, typer.Argument(metavar="HYP_A", help="The baseline's hypotheses.")],
    hyp_b: Annotated[Path, typer.Argument(metavar="HYP_B", help="The other system's hypotheses.")],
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
    """Test whether two systems' word error rates differ by more than chance."""
    from asr.scoring import significance, views
    from asr.scoring.counts import Counts, finite
    from asr.scoring.files import score_files

    paths = {"a": hyp_a, "b": hyp_b}
    a, b = score_files(
        references_at(ref),
        [hyp_a, hyp_b],
        utt2spk=utt2spk,
        weights=weights.value,
        folding=fold,
        case_sensitive=case_sensitive,
        verbatim=verbatim,
        language=language,
        model=text_model(model, [] if verbatim or case_sensitive or fold else [hyp_a, hyp_b], plugin),
        ids=ids,
    )
    tell_changes(ref, [hyp_a, hyp_b], [a, b])
    result = significance.compare(a, b)
    values, lines = result.as_dict(), []
    for (name, path), score in zip(paths.items(), (a, b), strict=True):
        warn_of_unmatched(path, score)
        bounds = significance.interval(score)
        values[name] = Counts.as_dict(score) | {"low": finite(bounds.low), "high": finite(bounds.high)}
        lines.append(
            f"{name.upper()}      WER {score.wer:.2f}%  [{bounds.low:.2f}, {bounds.high:.2f}]  {path}"
        )
    if not a.speakers:
        advice = "errors that cluster by speaker make p too small; give --utt2spk"
        typer.echo(f"warning: speakers are unknown, so utterances are resampled: {advice}", err=True)
    print(json.dumps(values, indent=2) if as_json else "\n".join([*lines, *views.verdict(result)]))
