"""Text as it is typed against cleaned text, and shared against separate tone marks. There is no lexicon,
and the vocabulary is closed.

usage: python benchmarks/text.py TASKS [typed] [marks] [--seeds N...] [--short]

TASKS is the folder that benchmarks/prepare.py wrote. --short trains monophone, triphone, lda and mllt with
fixed decoding weights, in place of the default recipe.
"""

import argparse
from itertools import product
from pathlib import Path

import asr

SYSTEMS = {
    "typed": [
        ("mboshi", "train_1h", "dev", {"marks": "shared"}),
        ("mboshi", "train_1h_raw", "dev_raw", {"marks": "shared"}),
        ("russian", "train", "dev", {}),
        ("russian", "train_raw", "dev_raw", {}),
        ("russian", "train_stressed", "dev_stressed", {}),
    ],
    "marks": [("mboshi", "train_1h", "dev", {"marks": marks}) for marks in ("separate", "shared")],
}
SHORT = {"train": ["monophone", "triphone", "lda", "mllt"], "decode": {"lm_weight": 14, "word_penalty": 0}}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("comparisons", nargs="+", choices=list(SYSTEMS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--short", action="store_true")
    options = parser.parse_args()
    systems = [system for name in options.comparisons for system in SYSTEMS[name]]
    for seed, (task, train, test, text) in product(options.seeds, systems):
        corpus = {"train": options.tasks / task / train, "test": options.tasks / task / test}
        config = {"corpus": corpus, "text": text, "seed": seed, "lm": {"open": False}}
        config |= SHORT if options.short else {}
        score = asr.run(config, jobs=1).sets["test"].score
        print(f"{task}/{train} {text} seed {seed}: WER {score.wer:.2f}, CER {score.cer:.2f}", flush=True)


if __name__ == "__main__":
    main()
