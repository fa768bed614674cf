"""Every adapter must gain on AN4.

Small monophones and a mismatched test set leave room to gain, and two or more copies of the test set steady
the figures. Each bound is on the adapted WER over the unadapted. It lies 0.03 to 0.11 above the worst
that retraining with other sizes and noise seeds gave. The cache shares the trained models among the tests.
"""

import pytest

import asr

MONOPHONES = {"monophone": {"gaussians": 300}}
SMALL = {"train": [MONOPHONES], "decode": {"lm_weight": 12, "word_penalty": 0}}
OTHER_VOICES = {"augment": [{"speed": {"factors": [0.88, 1.12]}}]}
"""A change of speed moves the formants, as a longer or shorter vocal tract does."""

pytestmark = pytest.mark.usefixtures("asr_data")


def recipe(test_set, train_set=None, **changes):
    return SMALL | {"corpus": {"name": "an4", "train": train_set or {}, "test": {"test": test_set}}} | changes


def wer(config, adapt):
    return asr.run(config | {"adapt": adapt}, jobs=1).sets["test"].score.wer


def errors_left(config, adapter):
    return wer(config, [adapter]) / wer(config, [])


def test_the_unadapted_baseline():
    """Ratios alone would pass if adapted and unadapted results both got worse."""
    assert wer(recipe(OTHER_VOICES), []) < 27.5


@pytest.mark.parametrize(
    ("adapter", "bound"),
    [
        ("vtln", 0.82),
        ("fmllr", 0.90),
        ("lu_fmllr", 0.92),
        ("mllr", 0.91),
        ("maplr", 0.91),
        ("map", 0.98),
        ("eigenvoice", 0.92),
        ("eigen_mllr", 0.89),
        ("piecewise_eigenvoice", 0.90),
    ],
)
def test_a_speaker_adapter_gains(adapter, bound):
    assert errors_left(recipe(OTHER_VOICES), adapter) < bound


def test_map_gains_more_from_transcripts():
    config = recipe(OTHER_VOICES, speakers={"enrol_seconds": "all", "supervised": True})
    assert errors_left(config, "map") < 0.89


def test_the_tandem_adapter_gains():
    """This recipe adds the adapter if it is left out, so the baseline denies it enough speech to act."""
    sat = {"sat": {"iterations": 4, "alignments": 1, "transforms": 1, "states": 150, "gaussians": 300}}
    tandem = {"tandem": {"adapted": True, "units": 64, "examples": 200_000, "gaussians": 300}}
    config = recipe(OTHER_VOICES, train=[MONOPHONES, sat, tandem])
    assert wer(config, ["tandem"]) / wer(config, [{"tandem": {"min_frames": 1e9}}]) < 0.80


@pytest.mark.parametrize(("adapter", "bound"), [("stochastic_matching", 0.87), ("ml_svm", 0.99)])
def test_a_bias_adapter_gains_in_noise(in_noise, adapter, bound):
    assert errors_left(recipe(in_noise([10], per_speaker=4)), adapter) < bound


@pytest.mark.parametrize(("adapter", "bound"), [("vts", 0.62), ("jud", 0.68)])
def test_model_compensation_gains_in_noise(in_noise, adapter, bound):
    assert errors_left(recipe(in_noise([10], per_speaker=2), frontend=["mfcc", "deltas"]), adapter) < bound


def test_noise_level_gains_after_multi_condition_training(in_noise):
    noisy_copy = {"augment": [{"noise": {"per_speaker": 1}}]}
    assert errors_left(recipe(in_noise([10], per_speaker=4), noisy_copy), "noise_level") < 0.98
