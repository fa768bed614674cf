import numpy as np

from asr.acoustic.tying import Tying
from asr.search.alignment import Alignment
from asr.training.topology import Topology, restretched, state_counts


def test_states_follow_each_phones_shortest_uses():
    durations = np.zeros((4, 30))
    durations[0, [3, 9]] = 5000, 5000  # often brief
    durations[1, [3, 6, 12]] = 500, 4500, 5000  # seldom brief
    durations[2, 20] = 10_000
    assert state_counts(durations, 0.15, np.full(4, 3), 8).tolist() == [
        3,
        6,
        8,
        3,
    ]  # the unseen takes the pool's


def test_a_phones_frames_are_shared_equally_and_silence_is_left_alone():
    old, new = (Tying.untied(("<sil>", "<spn>", "a"), (3, 3, states)) for states in (3, 4))
    pdf = np.array([0, 1, 1, 1, 2, 6, 7, 7, 7, 7, 7, 7, 8])
    alignment = Alignment(pdf, np.diff(pdf, append=-1) != 0, np.full(13, -1), np.array([0, 13]), ())
    assert restretched(alignment, old, new).pdf.tolist() == [0, 1, 1, 1, 2, 6, 6, 7, 7, 8, 8, 9, 9]


def test_long_phones_gain_states_and_the_speech_still_aligns(demo_run, demo_data):
    system = Topology(iterations=3, alignments=1).train(demo_run.system, demo_data)
    states = dict(zip(system.model.tying.phones, np.diff(system.model.tying.roots), strict=True))
    assert states["AY"] > states["T"] >= states["<sil>"] == 3
    assert system.notes[-1].unaligned == ()
