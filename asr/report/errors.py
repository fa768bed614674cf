"""Where a test set's errors lie: by speaker and by word."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from asr.experiment.results import SetResult
from asr.report.charts import chart
from asr.report.page import parts
from asr.report.tables import Columns, table
from asr.scoring.wer import Score
from asr.system.notes import Plot, Series

UNITS = {"WER": "word", "PER": "phone"}
"""What each error rate counts."""
_COMMONEST = 25


def errors_of_sets(sets: Mapping[str, SetResult], rate: str) -> list[Markup]:
    """With several sets each is folded away, but for the first that was not tuned on."""
    groups = {name: _by_speaker(s, rate) + _confusions(s.score, UNITS[rate]) for name, s in sets.items()}
    if len(groups) == 1:
        return next(iter(groups.values()))
    first = next((name for name, s in sets.items() if not s.tuned_on), None)
    return [parts().group(name, blocks, name == first) for name, blocks in groups.items()]


def _by_speaker(result: SetResult, rate: str) -> list[Markup]:
    """Speakers are listed worst first, with each pass of adaptation."""
    counts = result.score.by_speaker()
    names = sorted(counts, key=lambda name: (-counts[name].wer, name))
    final = np.array([counts[name].wer for name in names])
    passes = {label: score.by_speaker() for label, score in result.earlier.items()}
    earlier = {label: np.array([found[name].wer for name in names]) for label, found in passes.items()}
    heading = f"final {rate} %" if earlier else f"{rate} %"
    errors, words = [counts[name].errors for name in names], [counts[name].words for name in names]
    columns: Columns = {"speaker": names, "errors": errors, "of": words, **earlier, heading: final}
    listing = table(f"{rate} by speaker", columns, bar=heading)
    if not earlier:
        return [listing]
    before = next(iter(earlier.values()))
    ends = np.array([0, before[np.isfinite(before)].max(initial=1)])
    series = (Series("speaker", before, final, "points", tuple(names)), Series("no change", ends, ends))
    caption = f"{np.sum(final < before)} of {len(names)} speakers gain, and {np.sum(final > before)} lose."
    title = "Before and after adaptation"
    return [listing, chart(Plot(title, f"{rate} % before", f"{rate} % after", series, caption))]


def _confusions(score: Score, unit: str) -> list[Markup]:
    commonest = score.confusions().most_common(_COMMONEST)
    columns: Columns = {
        "said": [ref or "(nothing)" for (ref, _), _ in commonest],
        "recognised": [hyp or "(nothing)" for (_, hyp), _ in commonest],
        "times": [times for _, times in commonest],
    }
    return [table(f"Most confused {unit}s", columns, bar="times")] if commonest else []
