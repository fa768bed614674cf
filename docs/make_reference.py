"""Write docs/reference.md from the options that the config and the stages declare.

usage: python docs/make_reference.py
"""

import inspect
from pathlib import Path

from pydantic import BaseModel

from asr.config import schema as config
from asr.config.speakers import SpeakerOptions
from asr.report.stages import option_rows
from asr.system.registry import SLOTS, stage_class, stage_names
from asr.system.system import DecodeOptions

SECTIONS = {
    "Top level": config.Config,
    "`corpus`": config.CorpusConfig,
    "A set: `corpus.train`, `corpus.dev`, `corpus.test`": config.SetConfig,
    "`lexicon`": config.LexiconConfig,
    "`lm`": config.LmConfig,
    "`decode`": DecodeOptions,
    "`speakers`": SpeakerOptions,
}


def table(rows: list[tuple[str, str, str]]) -> list[str]:
    lines = [f"| `{name}` | {default} | {meaning} |" for name, default, meaning in rows if meaning]
    return ["| option | default | meaning |", "|---|---|---|", *lines, ""] if lines else []


def stage_section(name: str, stage: type[BaseModel], seen: dict[tuple[str, str, str], str]) -> list[str]:
    """Options that an earlier stage has in just the same form are named and not explained again."""
    rows, shared = option_rows(stage), dict[str, list[str]]()
    for row in rows:
        if seen.setdefault(row, name) != name:
            shared.setdefault(seen[row], []).append(f"`{row[0]}`")
    lines = [f"### {name}", "", inspect.getdoc(stage) or "", "", *table([r for r in rows if seen[r] == name])]
    return lines + [f"As for `{other}`: {', '.join(options)}.\n" for other, options in shared.items()]


def reference() -> str:
    lines = [
        "# Reference",
        "",
        "Made by `docs/make_reference.py`. `asr stages NAME` prints the same for one stage.",
        "",
    ]
    lines += ["## Config", ""]
    for title, model in SECTIONS.items():
        lines += [f"### {title}", "", *table(option_rows(model))]
    for slot in SLOTS:
        lines += [f"## Stages: {slot}", ""]
        seen: dict[tuple[str, str, str], str] = {}
        for name in stage_names(slot):
            if stage_class(slot, name).__module__.partition(".")[0] in ("asr", "frontends", "compensation"):
                lines += stage_section(name, stage_class(slot, name), seen)
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
