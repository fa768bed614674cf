"""Measurements of the projections that `asr ablate` does not make. Times are CPU seconds on one core.

python benchmarks/projections.py solve                      solving for 2,000 classes in 117 dimensions
python benchmarks/projections.py counts CONFIG [LM_WEIGHT]  training confusions against those on the test set
python benchmarks/projections.py classify CONFIG            frame accuracy of HLDA and class-dependent PCA
"""

import sys
import time
from dataclasses import replace

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import asr
from asr.arrays import Array
from asr.runtime.context import open_context
from asr.search.compile import transcript_graph
from asr.system.affine import stack_frames
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset
from asr.system.recogniser import Recogniser
from asr.system.registry import stage_class
from asr.system.system import System
from frontends.projections.confusion_weighted import ConfusionWeighted
from frontends.projections.confusions import Counting, Probe, compare_paths, pooled
from frontends.projections.estimators import ClassPca, Projector
from frontends.projections.lda import Lda
from frontends.projections.pairs import Pairs
from frontends.projections.pairwise import distances, weighted_directions
from frontends.projections.projection import Projection
from frontends.projections.scatter import ClassStats, whiten

INPUTS, DIM, FRAMES = 117, 40, 500


def random_stats(size: int, covariances: bool) -> ClassStats:
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(size), FRAMES)
    means, scales = (
        rng.normal(size=(size, INPUTS)) * 0.95 ** np.arange(INPUTS),
        rng.uniform(0.5, 2, (size, INPUTS)),
    )
    frames = rng.standard_normal((len(labels), INPUTS), np.float32)
    frames *= scales.astype(np.float32)[labels]
    frames += means.astype(np.float32)[labels]
    return ClassStats.of(frames, labels, np.ones(size), covariances)


def solve() -> None:
    """Whitening is included. Iterative methods run for at most their default number of steps."""
    full, phones = random_stats(2000, True), random_stats(42, True)
    plain = replace(full, seconds=full.seconds[:0])
    errors = np.random.default_rng(0).poisson(0.05, (2000, 2000)) + FRAMES * np.eye(2000)
    for name in ("lda", "wlda", "apac", "confusion_lda", "de_lda", "hlda", "power_lda", "chernoff"):
        stage, start = stage_class("train", name)(), time.process_time()
        assert isinstance(stage, Projection)
        prior = stage.covariance_prior(INPUTS)
        classes = whiten(phones if name == "chernoff" else plain if prior is None else full, prior or 0.0)
        if isinstance(stage, ConfusionWeighted):
            pairs = Pairs(distances(classes), errors, np.arange(2000) < 6)
            weighted_directions(classes, stage.weights(pairs), DIM)
        else:
            stage.directions(classes, DIM)
        print(f"{name}, {len(classes.ids)} classes: {time.process_time() - start:.2f} s", flush=True)


def counts(system: System, train: Dataset, test: Dataset) -> None:
    """Each way of counting, against the errors that the LDA system makes on new speakers with the real LM."""
    lda, tying = Lda(new_trees=False), system.model.tying
    classes = lda.gather(system, train)
    rows = lda.directions(classes, lda.width(classes))
    trained, moved = lda.retrain(system, train, classes, rows), lda.moved(system, classes, rows)
    graph, beam = Recogniser.of(trained).graph, system.decode.search()
    truths = test.sharded(
        lambda shard: transcript_graph(shard.transcripts, system.lexicon, tying), test.shards
    )
    real = test.sum(
        lambda batch, truth: compare_paths(trained.model, batch, truth, graph, beam),
        features_of(trained, test),
        truths,
    )

    def errors(confusions: Array, class_of: Array) -> Array:
        table = pooled(confusions, class_of, class_of.max() + 1)
        return (table + table.T)[np.triu_indices(len(table), 1)] / table.sum()

    kinds = {"states": np.arange(tying.n_pdfs), "phones": tying.pdf_phone}
    print(f"test set: {errors(real, kinds['states']).sum():.1%} of frames in the wrong state")
    for rivals in ("words", "phones"):
        for held_out in (False, True):
            start = time.process_time()
            found = Probe(system, train, Counting(rivals=rivals, held_out=held_out)).confusions(moved)
            seconds = time.process_time() - start
            agreement = ", ".join(
                f"{kind} {np.corrcoef(np.sqrt([errors(real, of), errors(found, of)]))[0, 1]:.3f}"
                for kind, of in kinds.items()
            )
            wrong = errors(found, kinds["states"]).sum()
            print(
                f"{rivals}, held_out {held_out}: {wrong:.1%} wrong; correlation: {agreement}; {seconds:.1f} s"
            )


def classify(system: System, train: Dataset, test: Dataset) -> None:
    def labelled(data: Dataset) -> tuple[Array, Array]:
        frames = data.map(lambda batch: stack_frames(batch, 4), data.features(system.frontend.statics()))
        pdfs = np.concatenate(list(data.map(lambda alignment: alignment.pdf, align(system, data))))
        phones = np.append(system.model.tying.pdf_phone, -1)[pdfs]
        return np.concatenate(list(frames))[phones > 1], phones[phones > 1]

    fitting, scoring = labelled(train), labelled(test)
    models = {"class-dependent PCA, all dimensions": ClassPca()}
    for method, options in (("lda", {}), ("hlda", {}), ("hlda", {"covariance": "full"})):
        for last in (GaussianNB(), ClassPca()):
            models[f"{method} {options}, then {last}"] = make_pipeline(Projector(method, 30, options), last)
    for name, model in models.items():
        print(f"{name}: {model.fit(*fitting).score(*scoring):.1%} of speech frames get the right phone")


def main(what: str, config: str = "", lm_weight: str = "16") -> None:
    if what == "solve":
        return solve()
    overrides = {"train": ["monophone", "triphone"], "decode": {"lm_weight": lm_weight, "word_penalty": 0}}
    system, inputs = asr.run(config, overrides=overrides, jobs=1).system, asr.check(config, overrides)[1]
    with open_context(1) as context:
        train, test = (Dataset.of(s.utterances, context) for s in (inputs.train, *inputs.tests.values()))
        return {"counts": counts, "classify": classify}[what](system, train, test)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
