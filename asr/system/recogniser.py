"""Decoding one speaker's speech: a first pass, then adapting and decoding again for each adapter."""

from dataclasses import dataclass, fields
from functools import cached_property

from asr.errors import AsrError
from asr.runtime.digest import digest, source_digest
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.compile import decoding_graph
from asr.search.graph import Graph
from asr.search.lattice.risk import Word
from asr.search.lattice.words import best_words
from asr.system.adaptation_data import AdaptationData
from asr.system.adapting import Pass, adapt_and_search
from asr.system.speech import Speech
from asr.system.system import DecodeOptions, System


@dataclass(frozen=True, eq=False)
class Recognition:
    passes: list[list[Pass]]
    """The first pass, then one for each adapter. Each is in one part, or in one part for each utterance."""
    options: DecodeOptions

    def transcripts(self, number: int = -1) -> list[tuple[str, ...]]:
        """Each utterance's words in the pass of this number."""
        if number in (-1, len(self.passes) - 1) and self.passes[-1][0].system.needs_lattice:
            return [tuple(word.word for word in words) for words in self.words()]
        return [words for part in self.passes[number] for words in part.alignment.transcripts()]

    def words(self) -> list[list[Word]]:
        """The last pass's words with times and confidences. It must have kept its lattice."""
        beam, mbr = self.options.search(lattice=True), self.options.mbr
        return [
            words
            for p in self.passes[-1]
            for words in best_words(p.found, p.system.model.tying, beam, mbr, p.system.whole_lm)
        ]


@dataclass(frozen=True, eq=False)
class Recogniser:
    system: System
    graph: Graph

    @classmethod
    def of(cls, system: System) -> "Recogniser":
        if system.lm is None:
            raise AsrError("the system has no language model; give it one")
        lm = system.lm.searched
        graph = decoding_graph(lm, system.lexicon_for(lm.words), system.model.tying)
        if not graph.words:
            raise AsrError("no word of the language model is in the lexicon; check that they belong together")
        return cls(system, graph)

    @cached_property
    def first_pass_key(self) -> str:
        """Of all that the first pass depends on, apart from the speech and the beam."""
        model, graph = self.system.model_in_use, self.graph
        tables = [getattr(graph, field.name) for field in fields(graph) if field.name != "words"]
        acoustics = self.system.frontend.key, model.gmm.offsets, model.gmm.packed, model.stay
        return digest(acoustics, tables, [entry.word for entry in graph.words], source_digest(__name__))

    def decode(self, system: System, speech: Speech, lattice: bool = False) -> Pass:
        """One pass over the whole graph with the whole beam."""
        return _decode(self.graph, system, speech, self.system.decode.search(lattice))

    def recognise(self, speech: Speech, lattice: bool = False) -> Recognition:
        """With `lattice`, the last pass keeps its trellis."""
        options, last = self.system.decode, len(self.system.adapters)
        last_whole = max(last - options.lattice_passes, 0)  # later passes search only a lattice

        def one_pass(number: int, system: System, part: Speech, before: Pass | None) -> Pass:
            keep = lattice or self.system.needs_lattice if number == last else number >= last_whole
            beam, graph = options.search(keep, early=number < last_whole), self.graph
            if before is None and last and not keep and part.has_store:
                return self._cached_first_pass(part, beam)
            if before and number > last_whole:
                graph, first = before.lattice_graph, before.speech.places.index(part.places[0])
                graph = graph.starting_at(graph.starts[first : first + len(part)])
            return _decode(graph, system, part, beam)

        return Recognition(adapt_and_search(self.system, speech, one_pass, options.lattice_passes), options)

    def _cached_first_pass(self, speech: Speech, beam: Beam) -> Pass:
        """Systems that differ only in their adapters share it."""

        def compute() -> tuple:
            found = _decode(self.graph, self.system, speech, beam).found
            return found.path, found.bounds

        path, bounds = speech.cached(lambda: digest(self.first_pass_key, repr(beam)), compute)
        alignment = Alignment.of_path(self.graph, path, bounds)
        return Pass(self.system, AdaptationData(speech, alignment))


def _decode(graph: Graph, system: System, speech: Speech, beam: Beam) -> Pass:
    batch = speech.features(system.frontend)
    found = search(graph, system.model_in_use, batch.frames, batch.bounds, beam)
    return Pass(system, AdaptationData(speech, found.alignment), found)
