"""The default recipe beside plain triphones, on unusual corpora cut from a task's training speakers.

usage: python benchmarks/hard_cases.py TASK_DIR [CASE...]

Every case is tested on the task's held-out speakers. Isolated words are digits cut at the bounds that a
forced alignment gives them, so they are model-labelled and have no silence around them.
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import asr
from asr.corpus.utterance import Utterance
from asr.runtime.context import open_context
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.system import System

TRIPHONES = {"train": ["monophone", "triphone"]}
DIGITS = {"ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"}
Row = tuple[Utterance, float, float, str]


def write_set(path: Path, rows: Iterable[Row]) -> str:
    path.mkdir()
    tables: dict[str, set[str]] = {name: set() for name in ("wav.scp", "segments", "text", "utt2spk")}
    for u, start, end, text in rows:
        key = f"{u.id}-{start:.2f}"
        lines = f"{u.id} {u.audio.path}", f"{key} {u.id} {start} {end}", f"{key} {text}", f"{key} {u.speaker}"
        for table, line in zip(tables.values(), lines, strict=True):
            table.add(line)
    for name, table in tables.items():
        (path / name).write_text("\n".join(sorted(table)))
    return str(path)


def digits(system: System, utterances: list[Utterance]) -> Iterable[Row]:
    with open_context(1) as context:
        data, hop = Dataset.of(utterances, context), system.frontend.info.hop_seconds
        for shard, alignment in zip(data.shards, data.map(lambda a: a, align(system, data)), strict=True):
            own = shard.utterances
            for label, start, stop, u in zip(*alignment.words(system.model.tying), strict=True):
                if (word := alignment.vocabulary[label].word) in DIGITS:
                    yield (
                        own[u],
                        (start - alignment.bounds[u]) * hop,
                        (stop - alignment.bounds[u] + 2) * hop,
                        word,
                    )


def main(task: Path, chosen: list[str], folder: Path) -> None:
    config = task / "held_out.yaml"
    inputs, system = asr.check(config)[1], asr.run(config, overrides=TRIPHONES).system
    train, test = inputs.train.utterances, inputs.tests["test"].utterances
    speakers = sorted({u.speaker for u in train})

    def few(count: int) -> dict[str, object]:
        kept = speakers[len(speakers) // (2 * count) :: len(speakers) // count][:count]
        rows = [(u, 0.0, u.seconds, " ".join(u.words)) for u in train if u.speaker in kept]
        return {"corpus.train": write_set(folder / f"few{count}", rows)}

    sets = {
        name: write_set(folder / name, digits(system, own))
        for name, own in (("train", train), ("test", test))
    }
    cases = {
        "isolated": {"corpus": sets, "lm": {"text": "train"}, "sample_rate": 8000},
        "four-speakers": few(4),
        "one-speaker": few(1),
        "8kHz": {"sample_rate": 8000},
        "graphemes": {"lexicon": "graphemes"},
    }
    print("| case | words | triphones | default |\n|---|---|---|---|")
    for name in chosen or cases:
        plain, default = (
            asr.run(config, overrides=cases[name] | extra).sets["test"].score for extra in (TRIPHONES, {})
        )
        print(f"| {name} | {plain.words} | {plain.wer:.1f} | {default.wer:.1f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(scratch))
