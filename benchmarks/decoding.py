"""Decoding alone: WER against CPU time over several beams, beside Kaldi's two decoders. One core.

usage: KALDI_BIN=DIR python benchmarks/decoding.py WORK TASK_DIR...

Each side has the triphone system that ladder.py left in WORK/TASK, its graph and its features, and both have
our LM weight. Loading them is not counted. The speech is about ten minutes of evenly spaced test speakers.
The plot is WORK/decoding.png.
"""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from measure import cpu_time, heading, measure, row
from threadpoolctl import threadpool_limits

import asr
from asr.search.beam import Beam, search
from asr.search.lattice.build import word_lattices
from asr.system.dataset import spread
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.system import System

SECONDS, LATTICE_BEAM = 600, 6.0
KALDI_BEAMS = (5, 7, 9, 11, 13)
SLOWEST = 0.065
"""Of real time. Kaldi's beam is widened no further once it is this slow."""
OUR_BEAMS = ((7, 50), (8, 100), (9, 200), (10, 400), (11, 1000), (11, 2000))
PEERS = {"gmm-decode-faster": "gmm-asr, best path", "gmm-latgen-faster": "gmm-asr, lattices"}
Decoded = Iterator[tuple[str, str, float, dict[str, Sequence[str]]]]
"""A decoder, its beam, its seconds and its hypotheses."""


class Point(NamedTuple):
    seconds: float
    wer: float
    beam: str


def ours(system: System, speakers: list[Speaker]) -> Decoded:
    graph, ids = Recogniser.of(system).graph, [u.id for speaker in speakers for u in speaker.utterances]
    batches = [Speech(speaker).features(system.frontend) for speaker in speakers]

    def decode(beam: Beam, count: int | None = None) -> list[tuple[str, ...]]:
        words = []
        for batch in batches[:count]:
            found = search(graph, system.model, batch.frames, batch.bounds, beam)
            words += found.alignment.transcripts()
            if beam.lattice_width:
                word_lattices(found, system.model.tying, beam)
        return words

    for name, lattice in zip(PEERS.values(), (0.0, LATTICE_BEAM), strict=True):
        for width, active in OUR_BEAMS:
            options = system.decode.model_copy(
                update={"beam": width, "max_active": active, "word_penalty": 0}
            )
            beam = replace(options.search(), lattice_width=lattice)
            if (width, active) == OUR_BEAMS[0]:
                decode(beam, 1)  # loads the kernels
            words, seconds = cpu_time(lambda beam=beam: decode(beam))
            yield name, f"{width}, {active} states", seconds, dict(zip(ids, words, strict=True))


def kaldi(folder: Path, lm_weight: float, speakers: list[Speaker]) -> Decoded:
    ids = {u.id for speaker in speakers for u in speaker.utterances}
    environment = {"PATH": f"utils:{os.environ['KALDI_BIN']}:{os.environ['PATH']}", "LC_ALL": "C"}

    def run(*command: object):
        with contextlib.chdir(folder):
            return measure(["env", *command], OPENBLAS_NUM_THREADS=1, **environment)

    data, model = "data/test" if (folder / "data/test").is_dir() else "data/dev", "exp/tri1"
    lines = (folder / data / "feats.scp").read_text().splitlines(keepends=True)
    (folder / "chosen.scp").write_text("".join(line for line in lines if line.split()[0] in ids))
    normalise = f"apply-cmvn --utt2spk=ark:{data}/utt2spk scp:{data}/cmvn.scp scp:chosen.scp ark:-|"
    run("add-deltas", f"ark:{normalise}", "ark:chosen.ark")
    run("subset-feats", "--n=1", "ark:chosen.ark", "ark:one.ark")
    run("utils/mkgraph.sh", "data/lang", model, f"{model}/graph")
    names = dict(line.split()[::-1] for line in (folder / model / "graph/words.txt").read_text().splitlines())
    for program, lattices in zip(PEERS, ([], ["ark:/dev/null"]), strict=True):
        options = [f"--acoustic-scale={1 / lm_weight}", "--max-active=7000", "--allow-partial=true"]
        options += [f"--lattice-beam={LATTICE_BEAM}"] * len(lattices)
        inputs = f"{model}/final.mdl", f"{model}/graph/HCLG.fst"
        loading = run(program, "--beam=5", *options, *inputs, "ark:one.ark", *lattices, "ark,t:-").cpu_seconds
        for width in KALDI_BEAMS:
            cost = run(program, f"--beam={width}", *options, *inputs, "ark:chosen.ark", *lattices, "ark,t:-")
            found = {
                key: [names[i] for i in words] for key, *words in map(str.split, cost.stdout.splitlines())
            }
            yield program, str(width), cost.cpu_seconds - loading, found
            if cost.cpu_seconds > SLOWEST * sum(speaker.seconds for speaker in speakers):
                break


def curves_of(task: Path, work: Path) -> dict[str, list[Point]]:
    system = asr.load(work / "triphone/model.asr").system
    speakers = spread(group_speakers(asr.check(task / "task.yaml")[1].tests["test"].utterances), SECONDS)
    references = {u.id: u.words for speaker in speakers for u in speaker.utterances}
    peers = kaldi(work / "kaldi", system.decode.lm_weight, speakers) if "KALDI_BIN" in os.environ else ()
    curves: dict[str, list[Point]] = {}
    for name, beam, seconds, hypotheses in (*ours(system, speakers), *peers):
        curves.setdefault(name, []).append(Point(seconds, asr.score(references, hypotheses).wer, beam))
    print(f"\n{task.name}: {sum(map(len, references.values()))} words, LM weight {system.decode.lm_weight}")
    heading(
        "decoder", "beam", "WER %", "seconds", "our quickest with no more errors is this many times as fast"
    )
    for name, points in curves.items():
        for point in points:
            rivals = [own.seconds for own in curves.get(PEERS.get(name, ""), ()) if own.wer <= point.wer]
            ratio = f"{point.seconds / min(rivals):.1f}" if rivals else ""
            row(name, point.beam, f"{point.wer:.1f}", f"{point.seconds:.2f}", ratio)
    return curves


def main(work: Path, tasks: list[Path]) -> None:
    figure = Figure(figsize=(5 * len(tasks), 4), layout="constrained")
    for task, axes in zip(tasks, figure.subplots(1, len(tasks), squeeze=False)[0], strict=True):
        curves = curves_of(task, work / task.name)
        for name, points in curves.items():
            style = ("C1" if name in PEERS else "C0") + ("s--" if "lat" in name else "o-")
            axes.semilogx([p.seconds for p in points], [p.wer for p in points], style, label=name)
        best = min(point.wer for points in curves.values() for point in points)
        axes.set(title=task.name, xlabel="CPU seconds", ylabel="WER %", ylim=(0.9 * best, 2 * best))
        axes.legend()
    figure.savefig(work / "decoding.png", dpi=90)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with threadpool_limits(1):
        main(Path(sys.argv[1]).resolve(), [Path(task).resolve() for task in sys.argv[2:]])
