"""Decoding alone, WER against CPU time over several beams, beside Kaldi's two decoders.

usage: KALDI_BIN=DIR python benchmarks/decoding.py TASK_DIR WORK_DIR [SPEAKERS]

WORK_DIR is ladder.py's. Each side uses its own triphone system, compiled graph and stored cepstra, and the
same LM weight, on evenly spaced test speakers (default 10). The plot is WORK_DIR/decoding.png.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure
from measure import measure

import asr
from asr.experiment.workshop import open_workshop
from asr.search.beam import search
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech, group_speakers

KALDI_BEAMS = (9, 11, 13, 16)
OUR_BEAMS = ((6, 250), (8, 500), (9, 1000), (11, 2000), (13, 4000))


def main(task: Path, work: Path, count: int) -> None:
    result = asr.run(task / "task.yaml", overrides=["train=[monophone, triphone]"])
    system, speakers = result.system, group_speakers(result.sets["test"].utterances)
    speakers = speakers[:: max(len(speakers) // count, 1)]
    references = {u.id: u.words for speaker in speakers for u in speaker.utterances}
    curves: dict[str, list[tuple[float, float]]] = {}

    def record(name: str, beam: object, seconds: float, hypotheses: dict[str, list[str]]) -> None:
        curves.setdefault(name, []).append((seconds, asr.score(references, hypotheses).wer))
        print(f"| {name} | {beam} | {curves[name][-1][1]:.1f} | {seconds:.2f} |", flush=True)

    print("| decoder | beam | WER | CPU seconds |\n|---|---|---|---|")
    with open_workshop(1) as workshop:
        graph = Recogniser.of(system).graph
        batches = [Speech(speaker, workshop.store).features(system.frontend) for speaker in speakers]
        search(graph, system.model, batches[0].frames[:9], [0, 9], system.decode.search())
        for width, active in OUR_BEAMS:
            beam = replace(system.decode.search(), width=width, max_active=active, min_active=active // 5)
            start = time.process_time()
            found = [
                search(graph, system.model, b.frames, b.bounds, beam).alignment.transcripts() for b in batches
            ]
            words = [utterance for speaker in found for utterance in speaker]
            record(
                "gmm-asr",
                f"{width}, {active}",
                time.process_time() - start,
                dict(zip(references, words, strict=True)),
            )

    os.chdir(work / "kaldi")
    os.environ["PATH"] = f"utils:{os.environ['KALDI_BIN']}:{os.environ['PATH']}"
    data, model = "data/test" if Path("data/test").is_dir() else "data/dev", "exp/tri1"
    lines = Path(data, "feats.scp").read_text().splitlines(keepends=True)
    Path("chosen.scp").write_text("".join(line for line in lines if line.split()[0] in references))
    normalise = f"apply-cmvn --utt2spk=ark:{data}/utt2spk scp:{data}/cmvn.scp scp:chosen.scp ark:-|"
    measure(["add-deltas", f"ark:{normalise}", "ark:chosen.ark"])
    measure(["utils/mkgraph.sh", "data/lang", model, f"{model}/graph"], LC_ALL="C")
    names = dict(line.split()[::-1] for line in Path(model, "graph/words.txt").read_text().splitlines())
    for program, outputs in (
        ("gmm-latgen-faster", ["ark:/dev/null", "ark,t:-"]),
        ("gmm-decode-faster", ["ark,t:-"]),
    ):
        for width in KALDI_BEAMS:
            options = [
                f"--beam={width}",
                "--max-active=7000",
                f"--acoustic-scale={1 / system.decode.lm_weight}",
            ]
            options += ["--allow-partial=true", *["--lattice-beam=6"] * (len(outputs) - 1)]
            command = [
                program,
                *options,
                f"{model}/final.mdl",
                f"{model}/graph/HCLG.fst",
                "ark:chosen.ark",
                *outputs,
            ]
            cost = measure(command, OPENBLAS_NUM_THREADS=1)
            rows = (line.split() for line in cost.stdout.splitlines())
            record(program, width, cost.cpu_seconds, {key: [names[i] for i in ids] for key, *ids in rows})

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.semilogx(*zip(*points, strict=True), "o-", label=name)
    axes.set(title=task.name, xlabel="CPU seconds", ylabel="WER %")
    axes.legend()
    figure.savefig(work / "decoding.png", dpi=80)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), int(sys.argv[3]) if sys.argv[3:] else 10)
