"""An hour or a few of a new language, from the smallest config; and English with an open vocabulary.

usage: python benchmarks/new_language.py TASKS ROW... [--extends RECIPE] [--seeds N...] [--closed]

TASKS is the folder that benchmarks/prepare.py wrote. The rows are russian, mboshi_1h, mboshi and english.
The last needs Debian's `fortunes` package for its general text. --closed also decodes each model with
`lm: {open: false}`.
"""

import argparse
import re
import tempfile
from functools import partial
from pathlib import Path

from measure import cpu_time, heading, row

import asr

SETS = {
    "russian": ("russian/train_raw", "russian/dev_raw"),
    "mboshi_1h": ("mboshi/train_1h", "mboshi/dev"),
    "mboshi": ("mboshi/train", "mboshi/dev"),
    "english": ("speechocean762/train", "speechocean762/dev"),
}
FORTUNES = Path("/usr/share/games/fortunes")


def write_general_english(path: Path) -> None:
    """The fortunes' sentences that are plain words throughout, which leaves out code and drawings."""
    text = "\n%\n".join(file.read_text("utf-8") for file in sorted(FORTUNES.glob("*.u8")))
    parts = re.split(r"\n%\n|[.!?]+[\"']?\s|\n\s+-- .*", text)
    plain = (" ".join(part.split()) for part in parts if re.fullmatch(r"[A-Za-z\s,;:\"'.!?-]+", part))
    path.write_text("\n".join(line for line in dict.fromkeys(plain) if " " in line), "utf-8")


def config_of(name: str, tasks: Path, scratch: Path) -> dict[str, object]:
    train, test = SETS[name]
    config: dict[str, object] = {"corpus": {"train": tasks / train, "test": tasks / test}}
    if name == "english":
        write_general_english(text := scratch / "fortunes.txt")
        config |= {"lexicon": tasks / "speechocean762/lexicon.txt", "lm": {"text": text, "with_train": True}}
    return config


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("rows", nargs="+", choices=list(SETS))
    parser.add_argument("--extends")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--closed", action="store_true")
    options = parser.parse_args()
    heading("task", "seed", "vocabulary", "WER", "CER", "CPU s, less what was cached")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.rows:
            config = config_of(name, options.tasks, Path(scratch))
            config |= {"extends": options.extends} if options.extends else {}
            for seed in options.seeds:
                for overrides in [{}, {"lm.open": False}][: 1 + options.closed]:
                    run, seconds = cpu_time(
                        partial(asr.run, config | {"seed": seed}, None, overrides, jobs=1)
                    )
                    score, kind = run.sets["test"].score, "open" if run.system.lm.subwords else "closed"
                    row(name, seed, kind, f"{score.wer:.2f}", f"{score.cer:.2f}", f"{seconds:.0f}")


if __name__ == "__main__":
    main()
