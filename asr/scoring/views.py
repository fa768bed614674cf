"""Scores as plain text."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len

from asr.scoring.counts import Counts
from asr.scoring.significance import Comparison
from asr.scoring.wer import Score

_WIDTH = 100
_COMMONEST = 10


def summary(score: Score) -> Iterator[str]:
    yield (
        f"WER {score.wer:.2f}%  ({score.errors} errors in {score.words} words: "
        f"{score.substitutions} substituted, {score.deletions} deleted, {score.insertions} inserted)"
    )
    yield f"CER {score.cer:.2f}%"
    yield f"SER {score.ser:.2f}%  ({score.sentence_errors} of {score.sentences} sentences have an error)"


def verdict(result: Comparison) -> Iterator[str]:
    """A comparison made at the default level, in figures and in words."""
    bounds = f"[{result.low:+.2f}, {result.high:+.2f}]"
    yield f"B - A  {result.difference:+.2f} points  {bounds}  p = {result.p_value:.2g}"
    finding = f"{'B' if result.difference < 0 else 'A'} is better"
    if result.p_value > 0.05:
        finding = "The difference could be chance"
    over = f"95% intervals, resampling {result.units} {result.unit}s"
    if result.of_methods:
        yield f"{finding} ({over}, and {result.trainings[0]} and {result.trainings[1]} trainings)."
        yield f"The smallest difference that it could find (80% power) is {result.detectable():.2f} points."
    else:
        yield f"{finding} ({over})."
        yield "This compares two outputs, not two methods: retraining alone moves an error rate."
        yield "To compare methods, give several trainings of each: A1 A2 A3 vs B1 B2 B3."


def speaker_table(speakers: Mapping[str, Counts]) -> Iterator[str]:
    width = max(map(cell_len, ["speaker", *speakers]))
    yield f"{_pad('speaker', width)}  sentences    words    sub    del    ins    WER %    SER %"
    for name, c in sorted(speakers.items()):
        yield (
            f"{_pad(name, width)} {c.sentences:10} {c.words:8} "
            f"{c.substitutions:6} {c.deletions:6} {c.insertions:6} {c.wer:8.2f} {c.ser:8.2f}"
        )


def aligned_errors(score: Score) -> Iterator[str]:
    """Each utterance with an error, reference above hypothesis, and then the commonest errors."""
    for id, script in score.scripts.items():
        if script.strip("C"):
            yield id
            steps = zip(score.alignment(id), script.replace("C", " "), strict=True)
            for block in _wrap([(ref or "***", hyp or "***", step) for (ref, hyp), step in steps]):
                for label, cells in zip(("REF", "HYP", "   "), zip(*block, strict=True), strict=True):
                    yield f"  {label}  {' '.join(cells)}".rstrip()
    if score.errors:
        yield "\nCommonest errors"
    for (ref, hyp), times in score.confusions().most_common(_COMMONEST):
        yield f"{times:7}  {ref or '***'} -> {hyp or '***'}"


def _wrap(columns: Sequence[Sequence[str]]) -> Iterator[list[list[str]]]:
    """Columns padded to their widest cell, in blocks that fit a line."""
    block: list[list[str]] = []
    used = 0
    for column in columns:
        width = max(map(cell_len, column))
        if block and used + width > _WIDTH:
            yield block
            block, used = [], 0
        block.append([_pad(cell, width) for cell in column])
        used += width + 1
    yield block


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
