import numpy as np

from asr.acoustic.tying import Tying
from asr.search.alignment import Alignment
from asr.training.topology import Topology, restretched, state_counts


def test_states_follow_each_phones_median_duration():
    durations = np.zeros((4, 30))
    durations[0, [4, 25]] = 6000, 4000
    durations[1, [3, 9]] = 2000, 8000
    durations[2, 20] = 10_000
    unseen = 4  # from the median of all three, 9
    assert state_counts(durations, 2.0, np.full(4, 3), 5).tolist() == [3, 4, 5, unseen]


def test_a_phones_frames_are_shared_equally_and_silence_is_left_alone():
    old, new = (Tying.untied(("<sil>", "<spn>", "a"), (3, 3, states)) for states in (3, 4))
    pdf = np.array([0, 1, 1, 1, 2, 6, 7, 7, 7, 7, 7, 7, 8])
    alignment = Alignment(pdf, np.diff(pdf, append=-1) != 0, np.full(13, -1), np.array([0, 13]), ())
    assert restretched(alignment, old, new).pdf.tolist() == [0, 1, 1, 1, 2, 6, 6, 7, 7, 8, 8, 9, 9]


def test_long_phones_gain_states_and_the_speech_still_aligns(demo_run, demo_data):
    system = Topology(iterations=3, alignments=1).train(demo_run.system, demo_data)
    states = dict(zip(system.model.tying.phones, np.diff(system.model.tying.roots), strict=True))
    assert states["AY"] > states["AH"] >= states["<sil>"] == 3
    assert system.unaligned == ()
