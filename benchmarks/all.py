"""Every speed benchmark, one after another, as Markdown. It takes about an hour, a third of it Kaldi's.

usage: KALDI_BIN=DIR KALDI_S5=DIR python benchmarks/all.py TASKS WORK [PART...]

TASKS comes from prepare.py. The parts are ladder, decoding, peers, commands, stages and scale; the second
and the fourth use the models that `ladder` leaves in WORK. Without KALDI_BIN, Kaldi's columns are left out.
"""

import subprocess
import sys
from pathlib import Path


def parts(tasks: Path, work: Path) -> dict[str, list[list[object]]]:
    """Each part's scripts with their arguments."""
    small, large = tasks / "an4", tasks / "speechocean762"
    return {
        "ladder": [["ladder", task, work / task.name] for task in (small, large)],
        "decoding": [["decoding", work, small, large]],
        "peers": [["hmmlearn_speed"], ["mfcc", small / "train"], ["scoring"]],
        "commands": [["commands", tasks, work]],
        "stages": [["stages", small, large]],
        "scale": [["scale", large]],
    }


def main(tasks: Path, work: Path, chosen: list[str]) -> None:
    known = parts(tasks, work)
    if not set(chosen) <= set(known):
        sys.exit(__doc__)
    for part in chosen or known:
        for script, *arguments in known[part]:
            print(f"\n## {script}.py", *(Path(str(path)).name for path in arguments), flush=True)
            command = [sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments]
            subprocess.run(list(map(str, command)), check=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
