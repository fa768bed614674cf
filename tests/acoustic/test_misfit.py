from dataclasses import replace

import numpy as np
import pytest

from asr.acoustic.gmm import Gmm
from asr.acoustic.misfit import measure_gaps, misfit_limit, suspects
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying

DIM, HOP, PHONES = 12, 0.01, 10
STATES = 2 * (PHONES + 2)


@pytest.fixture(scope="module")
def model():
    tying = Tying.untied(["<sil>", "<spn>", *map(str, range(PHONES))], [2] * (PHONES + 2))
    means = 3 * np.random.default_rng(0).standard_normal((STATES, DIM))
    return AcousticModel(tying, Gmm.single(means, np.ones_like(means)), np.full(STATES, 0.5))


def spoken(model, seed, accent=0.0):
    """Frames and their states. With an accent, that share of the frames sounds like another phone."""
    rng = np.random.default_rng(seed)
    pdf = np.repeat(rng.integers(4, STATES, 40), 10)
    heard = np.where(np.diff(np.floor(accent * np.arange(401))) > 0, other(pdf), pdf)
    return model.gmm.means[heard] + rng.standard_normal((len(pdf), DIM)), pdf


def other(pdf):
    return (pdf + 5) % (2 * PHONES) + 4


def test_misfit_is_0_for_the_best_states_and_about_1_by_chance_however_sharp_the_model(model):
    frames, pdf = spoken(model, 1)
    assert measure_gaps(model, frames, pdf, HOP).misfit == 0
    by_chance = measure_gaps(model, frames, spoken(model, 2)[1], HOP).misfit
    assert by_chance == pytest.approx(1, abs=0.15)
    sharp = replace(model, gmm=replace(model.gmm, variances=model.gmm.variances / 4))
    assert measure_gaps(sharp, frames, spoken(model, 2)[1], HOP).misfit == pytest.approx(by_chance, rel=1e-3)


def test_pauses_and_unknown_words_do_not_dilute_the_misfit(model):
    frames, pdf = spoken(model, 1, accent=0.2)
    pause = model.gmm.means[0] + np.random.default_rng(0).standard_normal((500, DIM))
    longer = np.concatenate([frames, pause, frames]), np.concatenate([pdf, np.zeros(500, int), 0 * pdf + 2])
    assert measure_gaps(model, *longer, HOP).misfit == pytest.approx(
        measure_gaps(model, frames, pdf, HOP).misfit, rel=1e-4
    )


def test_one_file_is_suspect_for_a_wrong_word_but_not_for_an_accent(model):
    frames, pdf = spoken(model, 1)
    pdf[100:106] = other(pdf[100:106])
    faulty, accented = (measure_gaps(model, *one, HOP) for one in ((frames, pdf), spoken(model, 1, 0.08)))
    assert faulty.worst()[1] == pytest.approx(1.03, abs=0.15)
    assert suspects([faulty]) == [True]
    assert accented.worst()[0] > 0.25 * DIM
    assert suspects([accented]) == suspects([measure_gaps(model, *spoken(model, 1), HOP)]) == [False]


@pytest.mark.parametrize(("right", "spread"), [(0.03, 0.015), (0.13, 0.04)])
@pytest.mark.parametrize("faults", [0, 100, 500])
def test_the_limit_follows_the_corpus(right, spread, faults):
    rng = np.random.default_rng(0)
    good, bad = rng.normal(right, spread, 1000 - faults), rng.normal(0.4, 0.06, faults)
    limit = misfit_limit(np.concatenate([good, bad, [np.inf]]))
    assert np.mean(good > limit) < 0.01
    assert np.sum(bad < limit) <= 0.05 * faults
