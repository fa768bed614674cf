"""Put `asr run` through faults, run it again, and compare its hypotheses and model with an undisturbed run's.

    python benchmarks/faults.py [CONFIG] [--kills 20] [--set KEY=VALUE]...

Each kill starts from an empty cache and comes at a random point of the run's work. POSIX only.
"""

import argparse
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import asr


class Trial:
    """A cache and an output folder of its own."""

    def __init__(self, arguments: list[str], parent: Path) -> None:
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.command = [sys.executable, "-m", "asr", "run", *arguments, "--out", str(self.root / "out")]
        self.env = os.environ | {"ASR_CACHE": str(self.root / "cache")}

    def start(self, **options: Any) -> subprocess.Popen[str]:
        streams: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command, env=self.env, cwd=self.root, **streams, **options)

    def finish(self) -> dict[str, bytes]:
        process = self.start()
        said = process.communicate()[1]
        if process.returncode:
            sys.exit(f"the run failed:\n{said}")
        files = [self.root / "out/model.asr", *(self.root / "out/hyp").glob("*.txt")]
        return {path.name: path.read_bytes() for path in files}

    def entries(self) -> list[Path]:
        return sorted(self.root.glob("cache/results/*/*.entry"))

    def await_work(self, process: subprocess.Popen[str]) -> float:
        """Start-up changes nothing, so moments are counted from when the cache appears."""
        while not (self.root / "cache").exists() and process.poll() is None:
            time.sleep(0.02)
        return time.monotonic()


def ending(process: subprocess.Popen[str]) -> str:
    said = process.communicate()[1]
    if "Traceback" in said:
        sys.exit(f"a fault gave a traceback:\n{said}")
    return f"status {process.returncode}" + "".join(
        f", {s}" for s in said.splitlines() if s.startswith(("error", "Interrupted"))
    )


def interrupt(trial: Trial, number: int, delay: float) -> str:
    """If the run ends first, it is tried again from nothing with a shorter delay."""
    process = trial.start(preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL))
    trial.await_work(process)
    try:
        process.wait(delay)
    except subprocess.TimeoutExpired:
        process.send_signal(number)
        status = ending(process)
        return f"{signal.Signals(number).name} at {delay:.2f} s, {len(trial.entries())} entries, {status}"
    for part in ("cache", "out"):
        shutil.rmtree(trial.root / part)
    return interrupt(trial, number, 0.7 * delay)


def fill_disk(trial: Trial) -> str:
    """A limit on the size of files fails a write part-way, as a full disk does."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    return f"writes fail at 200 kB: {ending(trial.start(preexec_fn=limit))}"


def damage(trial: Trial) -> str:
    trial.finish()
    for path in trial.entries():
        os.truncate(path, path.stat().st_size // 2)
    return f"{len(trial.entries())} entries cut in half"


def read_only_install(trial: Trial) -> str:
    """A copy of the packages in which no __pycache__ can be made, even by root, and no home folder."""
    source, site = Path(asr.__file__).parents[1], trial.root / "site"
    for name in ("asr", "frontends", "compensation", "configs", "data"):
        if (source / name).is_dir():
            shutil.copytree(source / name, site / name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in site.rglob("*.py")}:
        (folder / "__pycache__").touch()
    trial.env |= {"PYTHONPATH": str(site), "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    trial.env.pop("NUMBA_CACHE_DIR", None)
    return "read-only install"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", nargs="?", default="demo")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--set", action="append", default=[], dest="sets")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        config = Path(name, "config.yaml")
        config.write_text(asr.load_config(options.config, options.sets).as_yaml(), encoding="utf-8")
        new_trial = partial(Trial, [str(config), "--jobs", options.jobs], Path(name))
        expected = new_trial().finish()  # which also compiles the kernels
        timing = new_trial()
        start = timing.await_work(process := timing.start())
        process.communicate()
        seconds, rng = time.monotonic() - start, random.Random(0)
        faults: list[Callable[[Trial], str]] = [
            partial(interrupt, number=signal.SIGKILL, delay=rng.uniform(0, seconds))
            for _ in range(options.kills)
        ]
        faults += [
            partial(interrupt, number=signal.SIGINT, delay=seconds / 2),
            fill_disk,
            damage,
            read_only_install,
        ]
        same = 0
        for fault in faults:
            account = fault(trial := new_trial())
            same += (equal := trial.finish() == expected)
            print("same     " if equal else "DIFFERENT", account, flush=True)
            shutil.rmtree(trial.root)
    print(f"{same} of {len(faults)} gave the same hypotheses and model, byte for byte")
    sys.exit(same < len(faults))


if __name__ == "__main__":
    main()
