"""Forced alignment of a dataset against its transcripts."""

from itertools import chain

from asr.acoustic.model import AcousticModel
from asr.runtime.digest import digest
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.compile import transcript_graph
from asr.search.graph import Graph
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.system import System

FORCED = Beam(lm_weight=5.0, width=24.0, max_active=4000, retries=3)
"""An utterance that reaches no final state is tried again with a wider beam, at last with a vast one."""


def force(graph: Graph, model: AcousticModel, batch: Batch, beam: Beam = FORCED) -> Alignment:
    """An utterance too short for its transcript has no path."""
    found = search(graph, model, batch.frames, batch.bounds, beam)
    return found.alignment if found.complete.all() else found.alignment.only(found.complete)


def features_of(system: System, data: Dataset) -> Sharded[Batch]:
    """The training frames that the system's model is meant for, with each speaker's own transforms."""
    return data.features(system.frontend, system.speakers)


def transcript_graphs(system: System, data: Dataset) -> Sharded[Graph]:
    tying, lexicon, text = system.model.tying, system.lexicon, system.text
    trees = tying.phones, tying.roots, tying.nodes, tying.questions, tying.cross_word, tying.marks

    def build(shard: Shard) -> Graph:
        words = chain.from_iterable(shard.transcripts)
        return transcript_graph(shard.transcripts, text.lexicon_for(words, lexicon), tying)

    return data.remember(
        digest("graphs", trees, lexicon.key, text.key), lambda: data.sharded(build, data.shards)
    )


def align(system: System, data: Dataset, beam: Beam = FORCED) -> Sharded[Alignment]:
    """Each shard's alignment. It is remembered, so several stages can ask for it at the cost of one."""
    model, graphs, features = system.model, transcript_graphs(system, data), features_of(system, data)
    key = digest("aligned", model.gmm.packed, model.stay, graphs.folder, features.folder, repr(beam))
    return data.remember(
        key, lambda: data.sharded(lambda g, batch: force(g, model, batch, beam), graphs, features)
    )
