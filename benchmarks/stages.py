"""What every stage costs, as a multiple of one decoding pass over the same speech. One core.

usage: python benchmarks/stages.py TASK_DIR... [--minutes M] [--only SLOT.NAME]...

The pass is a triphone system's search. `learn` is a stage's work on the training speech, and `use` its work
on new speech, less any further pass. Every stage has its default options.
"""

import argparse
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path

from measure import cpu_time, heading, row

import asr
from asr.corpus.audio import load_audio
from asr.experiment.fitting import fit
from asr.runtime.context import RunContext, open_context
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset, spread
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.recogniser import Recogniser
from asr.system.registry import SLOTS, stage_class, stage_names
from asr.system.speech import Speech, group_speakers
from asr.system.stage import AudioStage, SpectrumStage, Stage

BASE = {"frontend": ["mfcc", "cmn", "deltas"], "train": ["monophone", "triphone"]}
UNNORMALISED = {"frontend": ["mfcc", "deltas"]}
BEFORE = {
    "train.monophone": {"train": []},
    "train.whole_word": {"train": []},
    "train.topology": {"train": ["monophone"]},
    "train.triphone": {"train": ["monophone"]},
    "train.mce_svm": {"train": [*BASE["train"], "ml_svm"]},
    "adapt.ml_svm": {"train": [*BASE["train"], "ml_svm"]},
    "adapt.tandem": {"train": [*BASE["train"], "sat", {"tandem": {"adapted": True}}]},
    "adapt.vts": UNNORMALISED,
    "adapt.jud": UNNORMALISED,
}
"""What a stage follows, where that is not BASE."""
PARTS_OF_OTHERS = {"affine", "tandem_features", "vector_mapping", "precomputed"}
LAZY_LIBRARIES = "scipy.optimize", "scipy.signal", "scipy.special", "sklearn.cluster"
TEST_SECONDS = 180


class Bench:
    """Costs are in seconds for each second of speech."""

    def __init__(self, task: Path, minutes: float, context: RunContext) -> None:
        self.source = task / "task.yaml"
        self.inputs = inputs = asr.check(self.source)[1]
        self.data = Dataset.of_speakers(
            spread(group_speakers(inputs.train.utterances), 60 * minutes), context
        )
        clean, noise = self.data.utterances, stage_class("augment", "noise")(source="pink", per_speaker=1)
        self.stereo = Dataset.of([*clean, *noise.copies(clean, clean, "train")], context)
        self.speakers = spread(group_speakers(inputs.tests["test"].utterances), TEST_SECONDS)
        self.speeches = [Speech(speaker) for speaker in self.speakers]
        self.recogniser = Recogniser.of(inputs.language.attach(self._fit({}, self.data).system, clean))
        self.one_pass = self._each(
            lambda s: self.recogniser.decode(self.recogniser.system, s), self.speeches, 3
        )

    def _fit(self, changes: dict, data: Dataset):
        return fit(asr.load_config(self.source, BASE | changes), self.inputs, data)

    def _each(self, work: Callable, by_speaker: Sequence, repeats: int = 1) -> float:
        work(by_speaker[0])  # loads the kernels
        seconds = cpu_time(lambda: [work(item) for item in by_speaker], repeats)[1]
        return seconds / sum(speaker.seconds for speaker in self.speakers)

    def augment(self, stage: Stage) -> tuple[float | None, float | None]:
        """Reading the audio is included."""
        copies = [stage.copies(s.utterances, self.data.utterances, "test") for s in self.speakers]
        times = sum(map(len, copies)) / sum(len(speaker.utterances) for speaker in self.speakers)
        return None, self._each(lambda own: [load_audio(u, self.inputs.rate) for u in own], copies) / times

    def frontend(self, stage: Stage) -> tuple[float | None, float | None]:
        head = Frontend.head_of([stage], self.inputs.rate) if isinstance(stage, AudioStage) else None
        plain = self.recogniser.system.frontend.first(0)
        samples = [[s.samples for s in speech.signals(plain.rate)] for speech in self.speeches]
        if head:
            return None, self._each(lambda own: [head.extract(s) for s in own], samples)
        spectra = [[plain.source.stage.analyse(s, plain.rate) for s in own] for own in samples]
        if isinstance(stage, SpectrumStage):
            return None, self._each(lambda own: [stage.apply(s.power) for s in own], spectra)
        data = self.stereo if "stereo" in stage.place().needs else self.data
        for speech in (data, data.clean()):
            speech.features(plain)
        params, seconds = cpu_time(lambda: stage.fit(data, plain))
        chain = plain.then(stage, params)
        batches = [Batch.of(list(map(plain.extract, own))) for own in spectra]
        return seconds / data.seconds if params else None, self._each(chain.transform, batches)

    def train(self, stage: Stage) -> tuple[float | None, float | None]:
        before = BASE | BEFORE.get(f"train.{stage.name}", {})
        fitted = self._fit(before | {"train": [*before["train"], stage]}, self.data)
        return fitted.timings[2 + len(before["train"])][1] / self.data.seconds, None

    def adapt(self, stage: Stage) -> tuple[float | None, float | None]:
        fitted = self._fit(BEFORE.get(f"adapt.{stage.name}", {}) | {"adapt": [stage]}, self.data)
        system, step = fitted.system, fitted.system.adapters[-1]
        recogniser = Recogniser.of(self.inputs.language.attach(system, self.data.utterances))

        def evidence(speech: Speech) -> list[AdaptationData]:
            whole = AdaptationData(speech, recogniser.decode(system, speech).found.alignment)
            return [whole.select([u]) for u in range(len(speech))] if stage.per_utterance() else [whole]

        def adapt(parts: list[AdaptationData]) -> None:
            for part in parts:
                own = step.stage.adapt(system, part, step.params)
                own.model.gmm.log_likelihoods(part.frames(own)[:1])

        heard = [evidence(Speech(speaker)) for speaker in self.speakers]
        return fitted.timings[-1][1] / self.data.seconds if step.params else None, self._each(adapt, heard)

    def cells(self, slot: str, name: str) -> list[str]:
        costs = getattr(self, slot)(stage_class(slot, name)())
        return ["" if cost is None else f"{cost / self.one_pass:.2f}" for cost in costs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--minutes", type=float, default=30, help="of training speech")
    parser.add_argument("--only", action="append")
    arguments = parser.parse_args()
    for name in LAZY_LIBRARIES:
        importlib.import_module(name)
    with open_context(1, cache=False) as context:
        benches = {task.name: Bench(task, arguments.minutes, context) for task in arguments.tasks}
        for name, bench in benches.items():
            print(f"{name}: a pass runs {1 / bench.one_pass:.0f} times as fast as real time")
        heading("slot", "stage", *(f"{name}: {work}" for name in benches for work in ("learn", "use")))
        for slot in SLOTS:
            for name in stage_names(slot):
                if name not in PARTS_OF_OTHERS and f"{slot}.{name}" in (arguments.only or [f"{slot}.{name}"]):
                    row(slot, f"`{name}`", *(cell for b in benches.values() for cell in b.cells(slot, name)))


if __name__ == "__main__":
    main()
