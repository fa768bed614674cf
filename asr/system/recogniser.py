"""Decoding one speaker's speech: a first pass, then adapting and decoding again for each adapter."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError
from asr.language.word_graph import WordGraph
from asr.runtime.digest import digest, source_digest
from asr.search.alignment import Alignment
from asr.search.beam import Beam, search
from asr.search.compile import decoding_graph
from asr.search.graph import Graph
from asr.search.lattice.lattice import Lattice
from asr.search.lattice.risk import Word, consensus
from asr.search.lattice.words import calibrated, final_lattices
from asr.system.adaptation_data import AdaptationData
from asr.system.adapting import Pass, adapt_and_search
from asr.system.rejection import Decoded, Judge, Verdict
from asr.system.speech import Speech
from asr.system.system import System


@dataclass(frozen=True, eq=False)
class Recognition:
    passes: list[list[Pass]]
    """The first pass, then one for each adapter. Each is in one part, or in one part for each utterance."""
    system: System
    """As it was before any adaptation."""
    judge: Judge

    def utterances(self) -> Iterator[tuple[Pass, Array, Alignment]]:
        """For each utterance, its part of the last pass, its frames there, and its best path."""
        for part in self.passes[-1]:
            for u, frames in enumerate(part.speech.features(part.system.frontend).split()):
                yield part, frames, part.alignment.select([u])

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """On each utterance of the last pass."""
        complete = (bool(done) for part in self.passes[-1] for done in part.found.complete)
        pairs = zip(self.utterances(), complete, strict=True)
        return self.judge.verdicts(
            [Decoded(part.system.model_in_use, frames, path, done) for (part, frames, path), done in pairs]
        )

    def transcripts(self, number: int = -1) -> list[tuple[str, ...]]:
        """Each utterance's words in the pass of this number. In the last, a rejected one has none."""
        last = number in (-1, len(self.passes) - 1)
        if last and self.system.needs_lattice:
            return [tuple(word.word for word in words) for words in self.words()]
        found = [words for part in self.passes[number] for words in part.alignment.transcripts()]
        return [() if last and self.verdicts[u].rejected else words for u, words in enumerate(found)]

    def lattices(self) -> list[Lattice]:
        """Of the last pass, which must have kept its trellis. A rejected utterance's is empty."""
        beam, whole = self.system.decode.search(lattice=True), self.system.whole_lm
        found = (
            x for p in self.passes[-1] for x in final_lattices(p.found, p.system.model.tying, beam, whole)
        )
        return [
            replace(lattice, edges=lattice.edges[:0]) if verdict.rejected else lattice
            for lattice, verdict in zip(found, self.verdicts, strict=True)
        ]

    def words(self) -> list[list[Word]]:
        """The last pass's words with times and confidences. It must have kept its lattice."""
        pairs = zip(self.lattices(), self.verdicts, strict=True)
        return [self.words_of(lattice, verdict, self.judge.grammar) for lattice, verdict in pairs]

    def words_of(self, lattice: Lattice, verdict: Verdict, grammar: WordGraph | None) -> list[Word]:
        """MBR may join parts of several paths, so the best path stands in where that breaks the grammar."""
        words = consensus([lattice], mbr=self.system.decode.mbr)
        if grammar and grammar.score([word.word for word in words]) == -np.inf:
            words = consensus([lattice], mbr=False)
        return calibrated(words, verdict.fit, self.system.calibration)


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
    def judge(self) -> Judge:
        return Judge.of(self.system)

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
            if self.judge.grammar:  # pruning may leave no path that ends a sentence
                beam = replace(beam, retries=1)
            if before is None and last and not keep and part.store:
                return self._cached_first_pass(part, beam)
            if before and number > last_whole:
                graph, first = before.lattice_graph, before.speech.places.index(part.places[0])
                graph = graph.starting_at(graph.starts[first : first + len(part)])
            return _decode(graph, system, part, beam)

        passes = adapt_and_search(self.system, speech, one_pass, options.lattice_passes)
        return Recognition(passes, self.system, self.judge)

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
