from types import SimpleNamespace

import numpy as np

from asr.acoustic.tying import SILENCE_ID, Tying
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation
from asr.system.frames import Batch
from asr.training.flat_start import _equal_alignment


def test_a_recordings_own_pauses_begin_as_silence_however_it_is_padded():
    tying, lexicon = Tying.untied([SILENCE, GARBAGE, "a"], [3, 3, 3]), Lexicon((Pronunciation("a", ("a",)),))
    said = np.repeat([False, True, False], 40)
    heard = np.where(said, 90.0, 70.0) + np.random.default_rng(0).normal(size=len(said))
    for padding in (0, 200):
        levels = np.pad(heard, padding, constant_values=30.0)
        shard, batch = SimpleNamespace(transcripts=[("a",)]), Batch.of([levels[:, None]])
        pdf = _equal_alignment(tying, lexicon, shard, batch, levels).pdf
        np.testing.assert_array_equal(tying.pdf_phone[pdf] != SILENCE_ID, np.pad(said, padding))
