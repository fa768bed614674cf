import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import norm

import asr
from asr.system.speech import Speech


def test_the_documented_examples_run(model, spoken, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/inspecting.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    model.save("model.asr")
    soundfile.write("speech.wav", spoken[1].samples, model.rate)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "'T.1'" in capsys.readouterr().out


def test_mixtures_give_the_models_likelihoods(model, spoken):
    inside, frames = model.inspect(), model.features(spoken[0].samples, model.rate)[:5]
    weights, means, variances, occupancies = inside.mixture(20)
    each = norm.logpdf(frames[:, None], means, np.sqrt(variances)).sum(axis=2)
    expected = model.system.model.gmm.log_likelihoods(frames)[:, 20]
    assert_allclose(logsumexp(each, axis=1, b=weights), expected, rtol=1e-4)
    assert inside.states()[20]["occupancy"] == pytest.approx(occupancies.sum())


def test_the_projection_gives_the_models_features(model, spoken):
    ((matrix, offset, context),), frontend = model.inspect().projections, model.system.frontend
    statics = Speech([spoken[0].samples]).features(frontend.statics()).frames
    projected = Speech([spoken[0].samples]).features(frontend).frames
    assert_allclose(matrix @ statics[20 - context : 21 + context].ravel() + offset, projected[20], atol=1e-3)


def test_an_alignments_states_are_those_that_the_trees_give(model, spoken):
    inside, (segment,) = model.inspect(), model.align(spoken[0].samples, spoken[0].words, model.rate).segments
    phones, word = segment.phones, next(w for w in segment.words if w.end - w.start > 0.3)
    at = next(i for i, phone in enumerate(phones) if phone.start == word.start)
    start, stop = (round((time - segment.start) / inside.hop_seconds) for time in phones[at][1:3])
    expected = inside.states_of(phones[at].text, phones[at - 1].text, phones[at + 1].text, "initial")
    assert [state for state, _ in groupby(segment.states[start:stop])] == expected


def test_a_trees_leaves_are_its_phones_states(model):
    inside = model.inspect()
    for phone in inside.phones:
        leaves = sorted(map(int, re.findall(r"state (\d+)", inside.tree(phone))))
        assert leaves == [row["state"] for row in inside.states() if row["phone"] == phone]
    with pytest.raises(asr.AsrError, match="no phone 'TT'"):
        inside.tree("TT")


def test_a_speakers_utterances_share_a_transform(model, rich_run):
    done = list(model.align_all([u for u in rich_run.sets["test"].utterances if u.speaker == "test01"]))
    first, last = (one.segments[0].speaker_state.transforms["fmllr"] for one in (done[0], done[-1]))
    assert first.shape == (40, 41) and np.array_equal(first, last) and not np.allclose(first, np.eye(40, 41))
