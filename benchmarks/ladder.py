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

from measure import ASR, measure

TRIPHONE, LADDER = "train=[monophone, triphone]", "train=[monophone, triphone, lda, mllt, sat]"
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
    peers, config, out = kaldi(task, work), task / "task.yaml", work / "ours"
    run = [*ASR, "run", config, "--out", out, "--no-cache", "--jobs"]
    api = f"import asr; asr.run({str(config)!r}, {str(out)!r}, [{LADDER!r}], jobs=2, cache=False)"
    measure([*ASR, "run", "demo", "--out", work / "warm-up", "--no-cache"])  # compiles the kernels
    with tempfile.TemporaryDirectory() as no_kernels:
        rows = {
            "triphone": ("tri1", [*run, 2, "--set", TRIPHONE], {}),
            "ladder": ("tri3", [*run, 2, "--set", LADDER], {}),
            "ladder-python": ("tri3", [sys.executable, "-c", api], {}),
            "ladder-one-core": ("tri3", [*run, 1, "--set", LADDER], {}),
            "ladder-first-run": ("tri3", [*run, 2, "--set", LADDER], {"NUMBA_CACHE_DIR": no_kernels}),
            "default": ("tri3", [*run, 2], {}),
        }
        print("| run | WER | seconds | peak MB | Kaldi's WER | Kaldi's seconds | times as fast |")
        print("|---" * 7 + "|")
        for name in chosen or rows:
            peer, command, environment = rows[name]
            cost = measure(command, **environment)
            wer = json.loads((out / "results.json").read_text())["sets"]["test"]["wer"]
            seconds, peer_wer = peers.get(peer, (float("nan"),) * 2)
            ours = f"{wer:.1f} | {cost.seconds:.1f} | {cost.megabytes:.0f}"
            print(
                f"| {name} | {ours} | {peer_wer:.1f} | {seconds:.0f} | {seconds / cost.seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
