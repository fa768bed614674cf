"""Results on stdout."""

from pathlib import Path

from asr.experiment.results import RunResult


def print_run(result: RunResult, folder: Path) -> None:
    for name, decoded in result.sets.items():
        score = decoded.score
        earlier = "".join(f"; {label} {s.wer:.2f}%" for label, s in decoded.earlier.items())
        print(f"{name}: WER {score.wer:.2f}% ({score.errors} / {score.words}){earlier}")
    print(", ".join(f"{step} {seconds:.1f} s" for step, seconds in result.timings))
    print(f"Results are in {folder}")
