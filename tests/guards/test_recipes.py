"""The bundled recipes on AN4. Retraining moves the WER of its 773 test words by about a point."""

import pytest

import asr


@pytest.fixture(scope="module")
def corpus(in_noise):
    return {"name": "an4", "test": {"clean": {}, "noisy": in_noise([10, 5], per_speaker=3)}}


def wers(config, overrides=()):
    return {name: result.score.wer for name, result in asr.run(config, None, overrides, jobs=1).sets.items()}


@pytest.fixture(scope="module")
def default(corpus):
    return wers({"corpus": corpus})


@pytest.fixture(scope="module")
def robust(corpus):
    """With one noisy copy of the training speech in place of three, which halves the time."""
    return wers({"extends": "robust", "corpus": corpus}, ["corpus.train.augment.noise.per_speaker=1"])


def test_the_default_recipe_on_clean_speech(default):
    assert default["clean"] < 5.0


def test_robust_on_clean_speech(robust):
    assert robust["clean"] < 5.5


def test_robust_in_recorded_noise_that_it_never_heard(robust):
    assert robust["noisy"] < 16.5


def test_robust_beats_the_default_recipe_in_noise(default, robust):
    assert robust["noisy"] < 0.55 * default["noisy"]
