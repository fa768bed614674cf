from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.experiment import tuning
from asr.system.recogniser import Recogniser
from asr.system.speech import group_speakers
from asr.system.system import DecodeOptions


@pytest.mark.parametrize("best", [13.45, 45.25, 5.66])
def test_a_far_weight_is_found_with_one_decoding_of_most_speakers(demo_run, demo_data, monkeypatch, best):
    decoded = []

    def planted(recogniser, speakers, context, language, lexicon, weights, penalties):
        decoded.extend(speakers)
        return 100 * len(speakers) * (np.log2(weights / best)[:, None] ** 2 + (penalties - 1) ** 2)

    monkeypatch.setattr(tuning, "error_surface", planted)
    untuned = Recogniser(replace(demo_run.system, decode=DecodeOptions()), None)
    assert tuning.tune(untuned, demo_data.speakers, None, None, None) == pytest.approx((best, 1), abs=0.02)
    assert np.median([decoded.count(speaker) for speaker in demo_data.speakers]) == 1


def test_the_beam_narrows_as_the_weight_rises_unless_it_is_set(demo_run):
    system = replace(demo_run.system, decode=DecodeOptions())
    widths = [system.with_weights(weight, 0).decode.search().width for weight in (8, 14, 26, 78)]
    assert widths == [11, 11, 8.5, 6.5]
    assert replace(system, decode=DecodeOptions(beam=13)).with_weights(78, 0).decode.beam == 13


def test_tuning_counts_errors_as_scoring_does(small_config, context, tmp_path):
    """A folding that drops every phone but one leaves few errors to count."""
    phones = asr.check(small_config).inputs.lexicon.phones
    (tmp_path / "fold.txt").write_text("".join(f"{phone}\n" for phone in phones[1:]))
    config = small_config | {"lm": {"phones": True, "fold": str(tmp_path / "fold.txt")}}
    run, inputs = asr.run(config, jobs=1), asr.check(config).inputs
    speakers = group_speakers(run.sets["dev"].utterances)
    surface = tuning.error_surface(
        Recogniser.of(run.system),
        speakers,
        context,
        inputs.language,
        inputs.lexicon,
        np.array([16.0]),
        np.zeros(1),
    )
    assert surface.item() == pytest.approx(run.sets["dev"].score.errors, abs=1)
