"""The tuned LM weight and word penalty of a task with no dev set, beside the best of a grid on its test set.

Usage: python benchmarks/tuning.py TASK_DIR...

Each is run with `lm: {text: train}`, and with an ARPA file that `asr lm` made from the training text. The
grid rescores one decoding's lattices, so its WERs are of best paths.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import ASR, heading, measure, row

import asr
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech, group_speakers

WEIGHTS, PENALTIES = 16 * 2 ** (np.arange(-2, 9) / 4), (-2, -1, 0, 1, 2, 3)


def grid(run):
    """The test set's WER at the tuned setting, and then at each of the grid's."""
    decode, test = run.system.decode, run.sets["test"]
    settings = [(decode.lm_weight, decode.word_penalty), *((w, p) for w in WEIGHTS for p in PENALTIES)]
    recogniser, found = Recogniser.of(run.system), [{} for _ in settings]
    for speaker in group_speakers(test.utterances):
        for part in recogniser.recognise(Speech(speaker), lattice=True).passes[-1]:
            trellis, ids = part.found.trellis, [speaker.utterances[u].id for u in part.speech.places]
            for own, setting in zip(found, settings, strict=True):
                own.update(
                    zip(ids, trellis.best(trellis.scores(*map(float, setting))).transcripts(), strict=True)
                )
    return [(asr.score(test.score.references, own).wer, *s) for own, s in zip(found, settings, strict=True)]


def main(task, folder):
    config = task / "task.yaml"
    text = "".join(" ".join(u.words) + "\n" for u in asr.check(config).inputs.train.utterances)
    (folder / "train.txt").write_text(text, encoding="utf-8")
    measure([*ASR, "lm", folder / "train.txt", "--out", folder / "train.arpa"])
    estimated, arpa = (
        asr.run(config, overrides={"lm.path": path, "lm.text": text}, jobs=1)
        for path, text in ((None, "train"), (str(folder / "train.arpa"), None))
    )
    tuned, *others = grid(arpa)
    cells = (f"{wer:.1f} at {weight:.0f}, {penalty:g}" for wer, weight, penalty in (tuned, min(others)))
    decode, score = estimated.system.decode, arpa.sets["test"].score
    row(
        task.name,
        f"{decode.lm_weight:.0f}, {decode.word_penalty:g}",
        *cells,
        f"{score.wer:.1f}",
        f"{score.cer:.1f}",
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    heading("task", "tuned, `text: train`", "tuned, ARPA file", "best of the grid", "run's WER", "CER")
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(name).resolve(), Path(scratch))
