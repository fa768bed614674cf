"""Results on stdout."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asr.experiment.results import AblationResult, RunResult
from asr.experiment.rows import LABEL_COLUMNS, remarks
from asr.report.vocabulary import vocabulary_remarks
from asr.runtime.display import columns
from asr.scoring.significance import repeats_text
from asr.system.notes import Note, Table

SKIPPED_SHOWN = 3
CAPTION_WIDTH = 100


def print_run(result: RunResult, folder: Path) -> None:
    for name, decoded in result.sets.items():
        score, bounds = decoded.score, decoded.interval
        if result.later:
            print(f"{name}: {result.metric} {repeats_text(result.scores(name))}")
        label = f"  seed {result.config.seed}" if result.later else name
        print(
            f"{label}: {result.metric} {score.wer:.2f}% ({score.errors} / {score.words}),"
            f" 95% interval {bounds.low:.2f} to {bounds.high:.2f}{', tuned on this set' * decoded.tuned_on}"
            + f"; CER {score.cer:.2f}%"
            * (result.metric == "WER")
        )
        for remark in vocabulary_remarks(result, name):
            print(f"  {remark}")
        for reason, count in Counter(decoded.rejected.values()).items():
            print(f"  {count} rejected as {reason}, and scored as empty; see decode.reject")
        if decoded.earlier:
            print("  earlier passes: " + ", ".join(f"{k} {s.wer:.2f}%" for k, s in decoded.earlier.items()))
    for name, skipped in result.skipped.items():
        if skipped:
            print(f"{name}: {len(skipped)} skipped{', the first being' * (len(skipped) > SKIPPED_SHOWN)}")
            print(*(f"  {s.id}: {s.reason}" for s in skipped[:SKIPPED_SHOWN]), sep="\n")
    print_tables(result.notes)
    print("Time when computed: " + ", ".join(f"{step} {seconds:.1f} s" for step, seconds in result.timings))
    print(f"Results are in {folder}")


def print_ablation(result: AblationResult, folder: Path) -> None:
    cells = result.cells()
    print_columns(cells, [place < LABEL_COLUMNS for place in range(len(cells[0]))])
    print(textwrap.fill(" ".join(remarks(result.rows)), CAPTION_WIDTH))
    for variant in result.failed:
        print(f"{variant.name} failed: {variant.error}")
    print_tables(result.notes)
    print(f"Results are in {folder}")


def print_tables(notes: Sequence[Note]) -> None:
    """The first rows of the tables that ask for it."""
    for note in notes:
        if isinstance(note, Table) and note.terminal_rows:
            names = note.terminal_columns or list(note.columns)
            values = [np.asarray(note.columns[name][: note.terminal_rows]) for name in names]
            texts = [[f"{v:.4g}" if isinstance(v, float) else str(v) for v in c.tolist()] for c in values]
            print(f"\n{note.title}" + f" (all rows are in {Path(note.file).name})" * bool(note.file))
            left = [column.dtype.kind not in "iuf" for column in values]
            print_columns([names, *zip(*texts, strict=True)], left)
            print(textwrap.fill(note.caption, CAPTION_WIDTH) + "\n" * bool(note.caption))


def print_columns(rows: Sequence[Sequence[str]], left: Sequence[bool]) -> None:
    print(*columns(rows, left), sep="\n")
