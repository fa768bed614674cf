"""What training leaves out of a corpus, as it is and with a block of its transcripts one row out of step.

Usage: python benchmarks/misfits.py CONFIG [SHARE...] [--wer] [--set KEY=VALUE...]
With --wer, each corpus is also trained on and scored, and so are its right rows alone.
"""

import argparse
import time
from dataclasses import replace

import asr
from asr.experiment.evaluation import evaluate, training_data
from asr.experiment.screening import screen
from asr.runtime.context import open_context


def shifted(utterances, share):
    """The middle `share` of the rows have the next row's words."""
    first = round(len(utterances) * (1 - share) / 2)
    block = range(first, first + round(len(utterances) * share))
    rows = zip(utterances, [*utterances[1:], utterances[0]], strict=True)
    return [replace(u, words=after.words) if i in block else u for i, (u, after) in enumerate(rows)]


def training_on(inputs, utterances):
    return replace(inputs, train=replace(inputs.train, utterances=utterances))


def main(options):
    config, inputs, _ = asr.check(options.config, options.set)
    for share in options.shares:
        rows = shifted(inputs.train.utterances, share)
        right = [u for u, true in zip(rows, inputs.train.utterances, strict=True) if u.words == true.words]
        faulty, start = training_on(inputs, rows), time.process_time()
        with open_context(1) as context:
            dropped = {s.id for s in screen(config, faulty, training_data(faulty, context)).skipped}
            lost = len(dropped & {u.id for u in right})
            print(
                f"{share:.0%} shifted: left out {len(dropped) - lost} of {len(rows) - len(right)} wrong and"
                f" {lost} of {len(right)} right ({lost / len(right):.1%}),"
                f" {time.process_time() - start:.1f} s CPU with the first model"
            )
            unscreened = config.model_copy(update={"drop_misfits": False})
            runs = {"screened": (config, faulty), "right rows": (unscreened, training_on(inputs, right))}
            for label, job in runs.items() if options.wer else ():
                for name, result in evaluate(*job, context).sets.items():
                    print(f"  {label}, {name}: WER {result.score.wer:.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("shares", nargs="*", type=float, default=[0.0])
    parser.add_argument("--wer", action="store_true")
    parser.add_argument("--set", nargs="*", default=[])
    main(parser.parse_args())
