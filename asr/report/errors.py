"""Where a test set's errors lie: by speaker and by word."""

import numpy as np
from markupsafe import Markup

from asr.experiment.results import SetResult
from asr.report.charts import chart
from asr.report.tables import table
from asr.scoring.wer import Score
from asr.system.notes import Plot, Series

_COMMONEST = 25


def by_speaker(result: SetResult, rate: str) -> list[Markup]:
    """`rate` is WER or PER. Speakers are listed worst first, with each pass of adaptation."""
    counts = result.score.by_speaker()
    names = sorted(counts, key=lambda name: (-counts[name].wer, name))
    final = np.array([counts[name].wer for name in names])
    passes = {label: score.by_speaker() for label, score in result.earlier.items()}
    earlier = {label: np.array([found[name].wer for name in names]) for label, found in passes.items()}
    heading = f"final {rate} %" if earlier else f"{rate} %"
    columns = {"speaker": names, "errors": [counts[name].errors for name in names]}
    columns |= {"of": [counts[name].words for name in names]}
    listing = table(f"{rate} by speaker", {**columns, **earlier, heading: final}, bar=heading)
    if not earlier:
        return [listing]
    before = next(iter(earlier.values()))
    ends = np.array([0, before[np.isfinite(before)].max(initial=1)])
    series = (Series("speaker", before, final, "points", tuple(names)), Series("no change", ends, ends))
    caption = f"{np.sum(final < before)} of {len(names)} speakers gain, and {np.sum(final > before)} lose."
    title = "Before and after adaptation"
    return [listing, chart(Plot(title, f"{rate} % before", f"{rate} % after", series, caption))]


def confusions(score: Score, unit: str) -> list[Markup]:
    commonest = score.confusions().most_common(_COMMONEST)
    columns = {
        "said": [ref or "(nothing)" for (ref, _), _ in commonest],
        "recognised": [hyp or "(nothing)" for (_, hyp), _ in commonest],
        "times": [times for _, times in commonest],
    }
    return [table(f"Most confused {unit}s", columns, bar="times")] if commonest else []
