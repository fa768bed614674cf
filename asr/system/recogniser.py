"""Decoding one speaker's speech: a first pass, then adapting and decoding again for each adapter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from asr.errors import AsrError
from asr.search.beam import Found, search
from asr.search.compile import decoding_graph
from asr.search.graph import Graph
from asr.system.evidence import Evidence
from asr.system.frontend import Step
from asr.system.speech import Speech
from asr.system.stage import AdaptStage
from asr.system.system import System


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

    def transcripts(self, number: int = -1) -> list[tuple[str, ...]]:
        return [words for part in self.passes[number] for words in part.found.alignment.transcripts()]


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
        batch = speech.features(system.frontend)
        beam = self.system.decode.search(lattice)
        return Pass(
            system, speech, search(self.graph, system.unadapted().model, batch.frames, batch.bounds, beam)
        )

    def recognise(self, speech: Speech, lattice: bool = False) -> Recognition:
        """With `lattice`, the last pass keeps its trellis."""
        adapters = self.system.adapters
        passes = [[self.decode(self.system, speech, lattice and not adapters)]]
        for step in adapters:
            keep = lattice and step is adapters[-1]
            parts = [part for whole in passes[-1] for part in _parts(whole, step)]
            passes.append([self.decode(_adapted(system, step, e), e.speech, keep) for system, e in parts])
        return Recognition(passes)


def _parts(whole: Pass, step: Step[AdaptStage]) -> Sequence[tuple[System, Evidence]]:
    speech, alignment = whole.speech, whole.found.alignment
    if not step.stage.per_utterance():
        return [(whole.system, Evidence(speech, alignment))]
    return [(whole.system, Evidence(speech.select([u]), alignment.select([u]))) for u in range(len(speech))]


def _adapted(system: System, step: Step[AdaptStage], evidence: Evidence) -> System:
    """An adapter that returns its system untouched leaves the first-pass model in use."""
    adapted = step.stage.adapt(system, evidence, step.params)
    return system if adapted is system else replace(adapted, first_pass=None)
