"""What it takes to trust and repeat a run: skipped files, times, config and versions."""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numba
import numpy as np
import scipy
import soundfile
from markupsafe import Markup

from asr.config.schema import Config
from asr.corpus.utterance import Skipped
from asr.experiment.fitting import Timings
from asr.language.text_changes import TextChanges
from asr.report.page import parts
from asr.report.tables import Columns, table

_MOST_WARNINGS = 50


def problems(warnings: Sequence[str], skipped: Mapping[str, Sequence[Skipped]]) -> list[Markup]:
    blocks = []
    if warnings:
        more = len(warnings) - _MOST_WARNINGS
        listed = [*warnings[:_MOST_WARNINGS], *([f"and {more:,} more"] if more > 0 else [])]
        blocks.append(parts().remarks("Warnings", listed))
    if rows := [(name, s.id, s.reason) for name, items in skipped.items() for s in items]:
        columns = dict(zip(("set", "utterance", "reason"), zip(*rows, strict=True), strict=True))
        caption = "Skipped test utterances count as deletions."
        blocks.append(table(f"Skipped utterances: {len(rows):,}", columns, caption))
    return blocks


def text_changes(changes: Mapping[str, TextChanges]) -> list[Markup]:
    lines = [f"{name}: {line}" for name, own in changes.items() for line in own.lines()]
    return [parts().remarks("Changes to the transcripts", lines)] if lines else []


def times(timings: Timings) -> Markup:
    columns: Columns = {
        "stage": [step for step, _ in timings],
        "seconds": [seconds for _, seconds in timings],
    }
    total = sum(seconds for _, seconds in timings)
    caption = f"{total:.1f} s in all. A cached stage shows the time that it took when it was computed."
    return table("Time per stage", columns, caption, bar="seconds")


def setup(config: Config) -> list[Markup]:
    return [parts().listing("Resolved config", config.as_yaml()), versions()]


def versions() -> Markup:
    found = {"gmm-asr": version("gmm-asr"), "Python": platform.python_version()}
    found |= {module.__name__: module.__version__ for module in (np, scipy, numba, soundfile)}
    found["platform"] = f"{platform.system()} {platform.machine()}"
    return table("Versions", {"software": list(found), "version": list(found.values())})
