"""Each adapter's WER and cost, after one shared pass without adaptation.

    python benchmarks/adaptation.py CONFIG ADAPTER... [--set KEY=VALUE]...

An ADAPTER is written as under `adapt`, such as fmllr or '{eigenvoice: {scope: utterance}}'. Times are CPU
seconds on one thread. Adapting counts estimating the change and applying it to the frames or the model.
"""

import argparse
import time
from dataclasses import replace

import yaml

import asr
from asr.config.validation import build_stages
from asr.experiment.evaluation import training_data
from asr.experiment.fitting import fit
from asr.runtime.context import open_context
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset
from asr.system.options import Step
from asr.system.recogniser import Pass, Recogniser
from asr.system.speech import Speech


def adapt_and_decode(recogniser: Recogniser, step: Step, first: list[Pass]) -> tuple[list, float]:
    """The hypotheses, and the seconds spent adapting."""
    found, seconds = [], 0.0
    for before in first:
        whole = AdaptationData(before.speech, before.found.alignment)
        alone = step.stage.per_utterance()
        for evidence in [whole.select([u]) for u in range(len(before.speech))] if alone else [whole]:
            start = time.process_time()
            system = step.stage.adapt(before.system, evidence, step.params)
            system.model.gmm.log_likelihoods(evidence.frames(system)[:1])
            seconds += time.process_time() - start
            found += recogniser.decode(system, evidence.speech).found.alignment.transcripts()
    return found, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config")
    parser.add_argument("adapters", nargs="+", type=yaml.safe_load)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    config, inputs, _ = asr.check(arguments.config, arguments.set)
    with open_context(1) as context:
        train = training_data(inputs, context)
        trained = replace(fit(config, inputs, train).system, decode=config.decode)
        recogniser = Recogniser.of(inputs.language.attach(trained, train.utterances))
        test = Dataset.of(next(iter(inputs.tests.values())).utterances, context)
        references = {u.id: u.words or () for u in test.utterances}

        def row(name: str, found: list, cost: str) -> None:
            wer = asr.score(references, dict(zip(references, found, strict=True))).as_dict()["wer"]
            print(f"| {name} | {wer:.1f} | {cost} |", flush=True)

        speeches = [Speech(speaker, context.store) for speaker in test.speakers]
        for speech in speeches:
            speech.features(trained.frontend)
        recogniser.decode(recogniser.system, speeches[0])  # loads the kernels
        start = time.process_time()
        first = [recogniser.decode(recogniser.system, speech) for speech in speeches]
        one_pass = time.process_time() - start
        print("| adapter | WER % | cost, in decoding passes |\n|---|---|---|")
        row(
            "none",
            [w for p in first for w in p.found.alignment.transcripts()],
            f"a pass takes {one_pass:.1f} s",
        )
        for written, stage in zip(arguments.adapters, build_stages("adapt", arguments.adapters), strict=True):
            found, seconds = adapt_and_decode(recogniser, Step(stage, stage.fit(trained, train)), first)
            row(str(written), found, f"{seconds / one_pass:.2f}")


if __name__ == "__main__":
    main()
