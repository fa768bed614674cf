"""Audio to WER, against Kaldi's stock scripts, on two cores with no cached results.

usage: KALDI_BIN=DIR KALDI_S5=DIR python benchmarks/ladder.py TASK_DIR WORK_DIR [ROW...]

TASK_DIR comes from prepare.py. Kaldi's log is kept in WORK_DIR, and is read again if it is there. Its times
leave out its scoring and its choice of LM weight; ours include both, and the report. Without KALDI_BIN,
only our side runs.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from measure import ASR, heading, measure, row

LADDER = ["train=[monophone, triphone, lda, mllt, sat]"]
ROWS = {
    "triphone": ["train=[monophone, triphone]"],
    **dict.fromkeys(["ladder", "ladder-python", "ladder-one-core", "ladder-first-run"], LADDER),
    "ladder-two-transforms": [*LADDER, "adapt=[fmllr, fmllr]", "decode.lattice_passes=1"],
    "default": [],
}
KALDI_SETTINGS = {"an4": {"BEAM": 20}, "speechocean762": {"LEAVES": 2000, "GAUSS": 15000}}
TO_TRIPHONE = ("features", "language", "train_mono", "align_mono", "train_tri1", "graph_tri1", "decode_tri1")


def kaldi(task: Path, work: Path) -> dict[str, tuple[float, float]]:
    """Seconds and WER up to the triphone decode, and for the whole ladder."""
    log, test = work / "kaldi.log", "test" if (task / "test").is_dir() else "dev"
    if not log.exists():
        if "KALDI_BIN" not in os.environ:
            return {}
        command = [Path(__file__).with_name("run_kaldi.sh"), task, work / "kaldi", "train", test]
        systems = "tri1 tri3" if test == "test" else "tri3"
        log.write_text(measure(command, DECODE=systems, **KALDI_SETTINGS.get(task.name, {})).stdout)
    text = log.read_text()
    steps = {name: float(seconds) for name, seconds in re.findall(r"seconds (\w+) ([\d.]+)", text)}
    wers = {system: float(wer) for wer, system in re.findall(r"%WER ([\d.]+) .* exp/(\w+)/", text)}
    aside = ("score", "total", "graph_tri1", "decode_tri1")
    seconds = {
        "tri1": sum(value for name, value in steps.items() if name.startswith(TO_TRIPHONE)),
        "tri3": sum(value for name, value in steps.items() if not name.startswith(aside)),
    }
    return {system: (seconds[system], wer) for system, wer in wers.items()}


def main(task: Path, work: Path, chosen: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    peers, config = kaldi(task, work), task / "task.yaml"
    measure([*ASR, "run", "demo", "--out", work / "warm-up", "--no-cache"])  # compiles the kernels

    def command(name: str) -> list[object]:
        recipe, jobs = ROWS[name], 1 if name == "ladder-one-core" else 2
        if name == "ladder-python":
            arguments = f"{str(config)!r}, {str(work / name)!r}, {recipe!r}, jobs=2, cache=False"
            return [sys.executable, "-c", f"import asr; asr.run({arguments})"]
        sets = [part for override in recipe for part in ("--set", override)]
        return [*ASR, "run", config, "--out", work / name, "--no-cache", "--jobs", jobs, *sets]

    heading("run", "WER %", "seconds", "peak MB", "Kaldi's WER %", "Kaldi's seconds", "times as fast")
    for name in chosen or ROWS:
        with tempfile.TemporaryDirectory() as empty:
            cost = measure(
                command(name), **({"NUMBA_CACHE_DIR": empty} if name == "ladder-first-run" else {})
            )
        wer = json.loads((work / name / "results.json").read_text())["sets"]["test"]["wer"]
        cells = [f"{wer:.1f}", f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", "", "", ""]
        if peer := peers.get("tri1" if name == "triphone" else "tri3"):
            cells[3:] = f"{peer[1]:.1f}", f"{peer[0]:.0f}", f"{peer[0] / cost.seconds:.1f}"
        row(name, *cells)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
