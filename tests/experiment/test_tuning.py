from dataclasses import replace

import numpy as np
import pytest

from asr.experiment import tuning
from asr.system.recogniser import Recogniser
from asr.system.system import DecodeOptions


@pytest.mark.parametrize("best", [13.45, 45.25, 5.66])
def test_a_far_weight_is_found_with_one_decoding_of_most_speakers(demo_run, demo_data, monkeypatch, best):
    decoded = []

    def planted(recogniser, speakers, data, reference, weights, penalties):
        decoded.extend(speakers)
        return 100 * len(speakers) * (np.log2(weights / best)[:, None] ** 2 + (penalties - 1) ** 2)

    monkeypatch.setattr(tuning, "error_surface", planted)
    untuned = Recogniser(replace(demo_run.system, decode=DecodeOptions()), None)
    assert tuning.tune(untuned, demo_data.speakers, demo_data, None) == pytest.approx((best, 1), abs=0.02)
    assert np.median([decoded.count(speaker) for speaker in demo_data.speakers]) == 1


def test_the_beam_narrows_as_the_weight_rises_unless_it_is_set(demo_run):
    system = replace(demo_run.system, decode=DecodeOptions())
    widths = [system.with_weights(weight, 0).decode.search().width for weight in (8, 14, 26, 78)]
    assert widths == [11, 11, 8.5, 6.5]
    assert replace(system, decode=DecodeOptions(beam=13)).with_weights(78, 0).decode.beam == 13
