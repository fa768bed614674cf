"""Decoding one speaker's speech: a first pass, then adapting and decoding again for each adapter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from asr.errors import AsrError
from asr.search.beam import Beam, Found, search
from asr.search.compile import decoding_graph
from asr.search.graph import Graph
from asr.search.lattice.risk import Word
from asr.search.lattice.words import best_words
from asr.system.adaptation_data import AdaptationData
from asr.system.frontend import Step
from asr.system.speech import Speech
from asr.system.stage import AdaptStage
from asr.system.system import DecodeOptions, System


@dataclass(frozen=True, eq=False)
class Pass:
    """One decoding of consecutive utterances, and the system that made it."""

    system: System
    speech: Speech
    found: Found


@dataclass(frozen=True, eq=False)
class Recognition:
    passes: list[list[Pass]]
    """The first pass, then one for each adapter. Each is in one part, or in one part for each utterance."""
    options: DecodeOptions

    def transcripts(self, number: int = -1) -> list[tuple[str, ...]]:
        parts = self.passes[number]
        if self.options.mbr and parts is self.passes[-1]:
            return [tuple(word.word for word in words) for words in self.words()]
        return [words for part in parts for words in part.found.alignment.transcripts()]

    def words(self) -> list[list[Word]]:
        """The last pass's words with times and confidences. It must have kept its lattice."""
        beam, mbr = self.options.search(lattice=True), self.options.mbr
        return [
            words for p in self.passes[-1] for words in best_words(p.found, p.system.model.tying, beam, mbr)
        ]


@dataclass(frozen=True, eq=False)
class Recogniser:
    system: System
    graph: Graph

    @classmethod
    def of(cls, system: System) -> "Recogniser":
        if system.lm is None:
            raise AsrError("the system has no language model; give it one")
        graph = decoding_graph(system.lm, system.lexicon, system.model.tying)
        if not graph.words:
            raise AsrError("no word of the language model is in the lexicon; check that they belong together")
        return cls(system, graph)

    def decode(self, system: System, speech: Speech, lattice: bool = False) -> Pass:
        """One pass over the whole graph with the whole beam."""
        return _search(self.graph, system, speech, self.system.decode.search(lattice))

    def recognise(self, speech: Speech, lattice: bool = False) -> Recognition:
        """With `lattice`, the last pass keeps its trellis."""
        options, adapters = self.system.decode, self.system.adapters
        last_whole = max(len(adapters) - options.lattice_passes, 0)

        def beam(number: int) -> Beam:
            keep = lattice or options.mbr if number == len(adapters) else number >= last_whole
            return options.search(keep, early=number < last_whole)

        passes = [[_search(self.graph, self.system, speech, beam(0))]]
        for number, step in enumerate(adapters, 1):
            passes.append([])
            for before in passes[-2]:
                graph = before.found.trellis.subgraph() if number > last_whole else self.graph
                for evidence, own in _parts(before, step, graph):
                    system = adapted(before.system, step, evidence)
                    if number < last_whole and system.first_pass and not step.stage.per_utterance():
                        passes[-1].append(replace(before, system=system))  # its model is still in use
                    else:
                        passes[-1].append(_search(own, system, evidence.speech, beam(number)))
        return Recognition(passes, options)


def _search(graph: Graph, system: System, speech: Speech, beam: Beam) -> Pass:
    batch = speech.features(system.frontend)
    return Pass(system, speech, search(graph, system.unadapted().model, batch.frames, batch.bounds, beam))


def _parts(whole: Pass, step: Step[AdaptStage], graph: Graph) -> Iterator[tuple[AdaptationData, Graph]]:
    """What the adapter sees at a time, with the graph for those utterances."""
    evidence = AdaptationData(whole.speech, whole.found.alignment)
    if not step.stage.per_utterance():
        yield evidence, graph
        return
    for u in range(len(whole.speech)):
        own = graph if len(graph.starts) == 1 else graph.starting_at(graph.starts[u : u + 1])
        yield evidence.select([u]), own


def adapted(system: System, step: Step[AdaptStage], evidence: AdaptationData) -> System:
    """The first-pass model stays in use if the adapter changes nothing, or brings one of its own."""
    result = step.stage.adapt(system, evidence, step.params)
    return (
        result
        if result is system or result.first_pass is not system.first_pass
        else replace(result, first_pass=None)
    )
