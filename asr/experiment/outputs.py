"""Writing a run's folder."""

import json
from pathlib import Path

from asr.corpus.write import write_kaldi_text
from asr.experiment.results import RunResult
from asr.system.model_file import save_system


def write_run(result: RunResult, folder: Path) -> None:
    (folder / "hyp").mkdir(parents=True, exist_ok=True)
    for name, decoded in result.sets.items():
        write_kaldi_text(folder / "hyp" / f"{name}.txt", decoded.hypotheses)
    save_system(result.system, folder / "model.asr")
    (folder / "config.yaml").write_text(result.config.as_yaml(), encoding="utf-8")
    (folder / "results.json").write_text(json.dumps(result.as_dict(), indent=1), encoding="utf-8")
