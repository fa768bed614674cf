"""Results as a paper has them, in Markdown or LaTeX. Users' text stays text in each."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from asr.errors import AsrError, suggest
from asr.experiment.results import AblationResult, RunResult
from asr.experiment.rows import Row, remarks, set_label
from asr.scoring.counts import percent
from asr.scoring.significance import ALPHA, rate_text

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an argument of \\
    "*": "{*}",
    "±": r"$\pm$",
    "≤": r"$\le$",
}
_LEVELS = (ALPHA, 0.01, 0.001)
_KINDS = {"S": "substitutions", "D": "deletions", "I": "insertions"}

Cell = tuple[str, int]
"""Text, and its number of significance marks."""


def table(
    result: AblationResult | RunResult,
    format: Literal["markdown", "latex"] = "markdown",
    *,
    sdi: bool = False,
    decimals: int = 2,
) -> str:
    """A row for each variant and a column for each set. `sdi` adds substitutions, deletions and insertions.

    The caption follows a Markdown table, and stands in comments above a LaTeX one.
    """
    writers = {"markdown": _markdown, "latex": _latex}
    if format not in writers:
        raise AsrError(f"there is no table format '{format}'; {suggest(format, writers)}")
    if isinstance(result, RunResult):
        names, failed = [" + ".join(stage.name for stage in result.config.train)], []
        rows = [Row(names[0], s, r, 0, names[0], scores=result.scores(s)) for s, r in result.sets.items()]
    else:
        names, failed, rows = list(result.variants), [v.name for v in result.failed], result.rows
    found, sets = {(row.variant, row.set): row for row in rows}, {row.set: set_label(row) for row in rows}
    kinds = _KINDS if sdi else {}

    def figures(variant: str, name: str) -> list[Cell]:
        if (row := found.get((variant, name))) is None:
            return [("failed" if variant in failed else "", 0), *[("", 0)] * len(kinds)]
        marks = sum(row.p_holm is not None and row.p_holm <= level for level in _LEVELS)
        shares = [(f"{percent(row[kind], row['words']):.{decimals}f}", 0) for kind in kinds.values()]
        return [(rate_text(row.scores, decimals), marks), *shares]

    lines = [[("variant", 0), *((text, 0) for label in sets.values() for text in (label, *kinds))]]
    lines += [
        [(variant, 0), *(cell for name in sets for cell in figures(variant, name))] for variant in names
    ]
    title = f"{result.metric} in %" + ", with its substitutions (S), deletions (D) and insertions (I)" * sdi
    return writers[format](lines, [f"{title}.", *remarks(rows, _key(rows, decimals))])


def _key(rows: Sequence[Row], decimals: int) -> str:
    baselines = list(dict.fromkeys(row.baseline for row in rows if row.p_holm is not None))
    against = baselines[0] if len(baselines) == 1 else "the baseline at the same point of the grid"
    marks = ", ".join(f"{'*' * count} p ≤ {level}" for count, level in enumerate(_LEVELS, 1))
    sizes: dict[str, list[float]] = {}
    for row in rows:
        if row.detectable is not None:
            sizes.setdefault(row.set, []).append(row.detectable)

    def span(values: list[float]) -> str:
        ends = (
            f"{end:.{decimals}f}" if math.isfinite(end) else "unbounded" for end in (min(values), max(values))
        )
        return " to ".join(dict.fromkeys(ends))

    detectable = "; ".join(f"{span(values)} on {name}" for name, values in sizes.items())
    return f"Against {against}: {marks}. Smallest detectable change (80% power), in points: {detectable}."


def _markdown(lines: Sequence[Sequence[Cell]], caption: Sequence[str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))

    head, *rows = (f"| {' | '.join(escaped(text + '*' * marks) for text, marks in line)} |" for line in lines)
    rule = "|---" + "|--:" * (len(lines[0]) - 1) + "|"
    return "\n".join([head, rule, *rows, "", escaped(" ".join(caption)), ""])


def _latex(lines: Sequence[Sequence[Cell]], caption: Sequence[str]) -> str:
    """A tabular that needs no package. Marks hang into the margin, so that the figures stay aligned."""

    def escaped(text: str, marks: int = 0) -> str:
        hung = rf"\rlap{{$^{{{'*' * marks}}}$}}" if marks else ""
        return " ".join(text.split()).translate(str.maketrans(_LATEX)) + hung

    head, *rows = (" & ".join(escaped(*cell) for cell in line) + r" \\" for line in lines)
    begin = r"\begin{tabular}{l" + r"r@{\hspace{1.6em}}" * (len(lines[0]) - 1) + "}"
    comments = [f"% {escaped(line)}" for line in caption]
    return "\n".join([*comments, begin, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])
