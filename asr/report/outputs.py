"""The files of a run, an ablation and a comparison of phone classifiers."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from asr.config.classify import ClassifyOptions
from asr.config.schema import Config
from asr.corpus.write import write_kaldi_text
from asr.experiment.cross_validation import POOLED
from asr.experiment.inputs import Inputs
from asr.experiment.results import AblationResult, RunResult
from asr.phones.comparison import Comparison
from asr.report import exports, html, paper
from asr.runtime.out_folder import OutFolder
from asr.system.model_file import save_system
from asr.system.notes import Note, Table

_ABLATION_FILES = [f"ablation.{kind}" for kind in ("csv", "md", "tex", "json")]


def claim_run(folder: Path, config: Config, inputs: Inputs) -> None:
    sets = [*inputs.tests, *["dev"] * bool(inputs.dev), *[POOLED] * bool(config.cross_validate)]
    names = ["config.yaml", "results.json", "model.asr", "report.html"]
    OutFolder(folder).claim(
        [*names, *(f"{place}/{name}.txt" for place in ["hyp", *_seed_folders(config)] for name in sets)]
    )


def claim_ablation(folder: Path) -> None:
    OutFolder(folder).claim([*_ABLATION_FILES, "report.html"])


def variant_folders(names: Sequence[str]) -> dict[str, str]:
    """A folder for each variant, with a name that is safe, and distinct where case does not count."""
    folders: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        folder = "variants/" + (re.sub(r"[^\w.+=-]+", "_", name)[:60].strip("._") or "variant")
        taken = folder.casefold() in map(str.casefold, folders.values())
        folders[name] = f"{folder}~{number}" if taken else folder
    return folders


def write_run(result: RunResult, folder: Path) -> None:
    out = OutFolder(folder, "run")
    with out.writing("model.asr") as path:
        save_system(result.system, path)
    _write_results(result, out)
    out.write_text("report.html", html.render_run(result))
    out.remove_stale()


def write_variant(result: RunResult, folder: Path) -> None:
    """No model and no report: `asr run` on the variant's config.yaml makes those from the cache."""
    out = OutFolder(folder, "run")
    _write_results(result, out)
    out.remove_stale()


def write_ablation(result: AblationResult, folder: Path, sdi: bool = False) -> None:
    out = OutFolder(folder)
    for variant in result.failed:
        OutFolder(folder / variant.folder, "run").remove_stale()
    out.write_text("ablation.json", json.dumps(result.as_dict(), indent=1))
    out.write_text("ablation.csv", exports.ablation_csv(result))
    out.write_text("ablation.md", paper.table(result, "markdown", sdi=sdi))
    out.write_text("ablation.tex", paper.table(result, "latex", sdi=sdi))
    out.write_text("report.html", html.render_ablation(result))
    tables = OutFolder(folder, "run-ablation")
    write_tables(result.notes, tables)
    tables.remove_stale()


def claim_classification(folder: Path) -> None:
    OutFolder(folder).claim(["classification.json", "classification.html"])


def write_classification(result: Comparison, options: ClassifyOptions, folder: Path) -> None:
    out, record = OutFolder(folder), result.as_dict() | {"options": options.model_dump(mode="json")}
    out.write_text("classification.json", json.dumps(record, indent=1))
    notes = [result.summary(), *result.figures()]
    out.write_text("classification.html", html.render_notes("Phone classification", notes))


def write_tables(notes: Sequence[Note], out: OutFolder) -> None:
    for note in notes:
        if isinstance(note, Table) and note.file:
            with out.writing(Path(note.file).name) as path:
                exports.write_csv(path, note.columns)


def _seed_folders(config: Config) -> list[str]:
    """Of each repeat's hypotheses, if there are several."""
    count = config.repeats or 1
    return [f"hyp/seed{config.seed + step}" for step in range(count) if count > 1]


def _write_results(result: RunResult, out: OutFolder) -> None:
    for place, run in [("hyp", result), *zip(_seed_folders(result.config), result.repeats, strict=False)]:
        for name, decoded in run.sets.items():
            with out.writing(f"{place}/{name}.txt") as path:
                write_kaldi_text(path, decoded.hypotheses)
    out.write_text("config.yaml", result.config.as_yaml())
    out.write_text("results.json", json.dumps(result.as_dict(), indent=1))
    write_tables(result.notes, out)
