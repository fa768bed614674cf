"""The one loop that adapts to a speaker, for decoding, forced alignment and enrolment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from asr.search.alignment import Alignment
from asr.search.beam import Found
from asr.search.graph import Graph
from asr.system.adaptation_data import AdaptationData
from asr.system.speech import Speech
from asr.system.system import System


@dataclass(frozen=True, eq=False)
class Pass:
    """One search of consecutive utterances of a speaker, and the system that made it."""

    system: System
    data: AdaptationData
    search: Found | None = None
    """None for a forced alignment, and for a decoding that was cached or spared."""

    @property
    def speech(self) -> Speech:
        return self.data.speech

    @property
    def alignment(self) -> Alignment:
        return self.data.alignment

    @property
    def found(self) -> Found:
        if self.search is None:
            raise ValueError("this pass kept only its best path; decode with lattice=True")
        return self.search

    @cached_property
    def lattice_graph(self) -> Graph:
        """The paths near the best one, as a graph with a start state for each utterance."""
        return self.found.trellis.subgraph()


Searcher = Callable[[int, System, Speech, Pass | None], Pass]
"""Makes the pass of a number from 0, given the speaker's system, the speech, and the pass before."""


def adapt_and_search(
    system: System, speech: Speech, search: Searcher, lattice_passes: int = 0
) -> list[list[Pass]]:
    """A first pass, and then one after each of the system's adapters.

    Each adapter learns from the pass before it. Once an adapter has worked on each utterance alone, the
    utterances have different systems, so that pass and all later ones have one part for each utterance.
    An adapter may spare the search after it, unless it is the last or one of the `lattice_passes` needs it.
    """
    passes = [[search(0, system, speech, None)]]
    for number, step in enumerate(system.adapters, 1):
        parts, spare = [], not step.stage.needs_search() and number < len(system.adapters) - lattice_passes
        for before in passes[-1]:
            size = len(before.speech)
            apart = step.stage.per_utterance() and size > 1
            for data in (before.data.select([u]) for u in range(size)) if apart else [before.data]:
                adapted = step.stage.adapt(before.system, data, step.params)
                parts.append(Pass(adapted, data) if spare else search(number, adapted, data.speech, before))
        passes.append(parts)
    return passes
