import numpy as np
import pytest

from asr.search.beam import Beam, search
from asr.search.compile import transcript_graph
from asr.search.stream import Search
from asr.system.recogniser import Recogniser
from asr.system.speech import Speech


@pytest.fixture(scope="module")
def speech(demo_run, demo_data):
    speaker = demo_data.speakers[0]
    return Speech(speaker).features(demo_run.system.frontend), [u.words for u in speaker.utterances]


@pytest.mark.parametrize("size", [1, 7, 64, 1000])
def test_pieces_give_the_path_of_the_whole(demo_run, speech, size):
    system, frames, beam = demo_run.system, speech[0].split()[0], Beam(16.0, 0.5)
    graph = Recogniser.of(system).graph
    stream = Search(graph, system.model, beam)
    for start in range(0, len(frames), size):
        stream.feed(frames[start : start + size])
    assert stream.complete
    assert np.array_equal(stream.path(), search(graph, system.model, frames, [0, len(frames)], beam).path)


def test_a_long_path_settles_as_it_goes(demo_run, speech):
    system, (batch, transcripts), beam = demo_run.system, speech, Beam(5.0, 0.0, 40.0, 300)
    graph = transcript_graph([sum(transcripts, ())], system.lexicon, system.model.tying)
    stream = Search(graph, system.model, beam)
    stream.feed(batch.frames)
    assert len(stream.unsettled()) < 400 < len(batch.frames) / 4
    assert np.array_equal(
        stream.path(), search(graph, system.model, batch.frames, batch.bounds[[0, -1]], beam).path
    )
