"""Every method through a whole run, on a little of the demo's synthetic speech."""

import numpy as np
import pytest
import soundfile

import asr
from asr.config.layers import BUNDLED, read_layers
from asr.corpus.audio import load_audio
from asr.corpus.read import read_corpus
from asr.corpus.survey import survey
from asr.errors import AsrError
from asr.system.model_file import load_system
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech, group_speakers
from compensation.augment.noise import Noise

QUICK = {"monophone": {"iterations": 10, "alignments": 5, "gaussians": 300}}
VARIANTS = read_layers("ablate_compensation")["ablate"]["variants"]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Six training speakers, one of whom is also the test set, in pink noise."""
    root, demo = tmp_path_factory.mktemp("little"), BUNDLED / "data/demo"
    for part, last in (("train", "train07"), ("test", "train02")):
        (root / part).mkdir()
        for file in (demo / "train").iterdir():
            lines = [line for line in file.read_text().splitlines(keepends=True) if line < last]
            (root / part / file.name).write_text("".join(lines))
    noise = {"audio_root": demo, "augment": [{"noise": {"source": "pink", "snr_db": 0}}]}
    return {
        "corpus": {part: {"path": root / part, **noise} for part in ("train", "test")},
        "lexicon": demo / "lexicon.txt",
        "train": [QUICK],
        "decode": {"lm_weight": 12, "word_penalty": 0, "max_active": 300},
    }


def run(base, copies, out=None, **changes):
    return asr.run(base | changes, out, {"corpus.train.copies": copies}, jobs=1)


def wer(result):
    return result.sets["test"].score.as_dict()["wer"]


@pytest.mark.parametrize("stage", ["splice", "sdcn", "fcdcn", "pof", "cdcn", "vts"])
def test_a_front_end_stage_helps_a_clean_model(base, stage):
    plain, compensated = (
        run(base, "frontend", frontend=["mfcc", *extra, "deltas"]) for extra in ([], [stage])
    )
    assert wer(compensated) < 0.7 * wer(plain)


@pytest.mark.parametrize("stage", ["vts", "jud"])
def test_an_adapter_helps_a_clean_model(base, stage):
    result = run(base, "frontend", frontend=["mfcc", "deltas"], adapt=[stage])
    assert wer(result) < next(iter(result.sets["test"].earlier.values())).as_dict()["wer"]


@pytest.mark.parametrize("stage", ["stochastic_matching", "ml_svm", "noise_level"])
def test_adapting_raises_the_score_of_the_hypotheses(base, stage):
    copies = "all" if stage == "noise_level" else "frontend"
    result = run(base, copies, frontend=["mfcc", "deltas"], adapt=[stage])
    speech = Speech(group_speakers(result.sets["test"].utterances)[0])
    (before,), (after,) = Recogniser.of(result.system).recognise(speech).passes
    assert after.found.scores.sum() > before.found.scores.sum() + 100


@pytest.mark.parametrize("form", ["soft", "hard", "affine", "affine_soft", "affine_hard", "piecewise_affine"])
def test_joint_training_raises_the_likelihood(base, form):
    stage = {"ml_svm": {"form": form, "codewords": 2, "environments": 2, "rounds": 1, "iterations": 1}}
    result = run(base, "all", train=[QUICK, stage])
    before, after = (note.log_likelihood[-1] for note in result.notes if hasattr(note, "stage"))
    table = result.system.frontend.steps[-1].params["table"]
    jacobian = np.linalg.slogdet(np.eye(39) + table[:, :-1])[1].mean() if "affine" in form else 0
    assert len(table) == 4
    assert after + jacobian > before


@pytest.mark.parametrize("name", ["mmi_splice", "mce_svm"])
def test_discriminative_training_raises_its_objective_and_survives_the_model_file(base, name, tmp_path):
    result = run(base, "all", tmp_path, train=[QUICK, {name: {"iterations": 2, "environments": 2}}])
    objective = next(n for n in result.notes if getattr(n, "title", "") == f"{name} training").series[0].y
    assert objective[1] > objective[0]
    speaker = group_speakers(result.sets["test"].utterances)[0]
    saved, trained = (
        Speech(speaker).features(s.frontend).frames
        for s in (load_system(tmp_path / "model.asr"), result.system)
    )
    assert np.array_equal(saved, trained)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frontend": ["mfcc", "splice"]}, "needs stereo pairs"),
        ({"frontend": ["mfcc", "cmn", "vts"]}, "put it before cmn"),
        ({"frontend": ["mfcc", "deltas", "cdcn"]}, "move it before deltas"),
        ({"frontend": [{"mfcc": {"use_energy": True}}, "cdcn"]}, "needs cepstra with c0"),
        ({"adapt": ["jud"]}, r"use `frontend: \[mfcc, deltas\]`"),
        ({"frontend": ["mfcc", "stack"], "adapt": ["vts"]}, "stacked"),
        ({"frontend": ["mfcc"], "train": ["monophone", "lda"], "adapt": ["vts"]}, "projection"),
        ({"train": ["monophone", "sat", "ml_svm"]}, "put it before sat"),
        ({"train": ["monophone", "sat", "mllt", "mmi_splice"]}, "put it before sat"),
        ({"frontend": ["mfcc", "deltas"], "adapt": ["fmllr", "jud"]}, "list 'jud' first"),
        ({"frontend": ["mfcc", "deltas"], "adapt": ["vts", "vts"]}, "only one of vts and jud"),
    ],
)
def test_check_refuses_what_cannot_work(changes, message):
    with pytest.raises(AsrError, match=message):
        asr.check({"corpus": "demo", "train": ["monophone"]} | changes)


def test_a_mapping_may_follow_a_projection_that_drops_the_transforms_of_sat():
    assert asr.check({"corpus": "demo", "train": ["monophone", "sat", "lda", "ml_svm"]}).config.train


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_of_the_bundled_comparison_is_a_valid_config(name):
    from asr.config.layers import merge
    from asr.config.plan import check_plan
    from asr.config.schema import load_config

    config = load_config(merge(read_layers("ablate_compensation"), VARIANTS[name]))
    check_plan(config, 16000)
    assert config.corpus.train.copies in ("all", "frontend")


def test_robust_runs_on_any_corpus(base, tmp_path):
    clean = {
        part: spec | {"augment": []} if part == "test" else {k: v for k, v in spec.items() if k != "augment"}
        for part, spec in base["corpus"].items()
    }
    config = {"extends": "robust", "corpus": clean, "lexicon": base["lexicon"], "decode": base["decode"]}
    quick = {f"train.{stage}.iterations": 4 for stage in ("topology", "triphone", "lda", "mllt", "sat")}
    result = asr.run(config, tmp_path, quick | {"corpus.train.augment.noise.per_speaker": 1}, jobs=1)
    assert [step.stage.name for step in load_system(tmp_path / "model.asr").adapters].count(
        "noise_level"
    ) == 1
    assert wer(result) < 30


def test_recorded_pairs_train_a_stereo_stage(base, tmp_path):
    clean = {key: value for key, value in base["corpus"]["train"].items() if key != "augment"}
    close = survey(read_corpus(clean["path"], audio_root=clean["audio_root"]))[0]
    for u in Noise(source="pink", snr_db=0).copies(close, close, "train"):
        soundfile.write(tmp_path / f"{u.source.id}.wav", load_audio(u, u.rate)[:-40], u.rate)
    base = base | {"corpus": base["corpus"] | {"train": clean | {"stereo_with": tmp_path}}}
    plain, mapped = (run(base, "frontend", frontend=["mfcc", *extra, "deltas"]) for extra in ([], ["splice"]))
    assert wer(mapped) < 0.7 * wer(plain)
