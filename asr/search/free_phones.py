"""A free phone loop: the rival against which a grammar's sentences and keywords are verified."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import GARBAGE_ID, Tying
from asr.arrays import Array
from asr.language.grammar import word_list_graph
from asr.language.lexicon import Lexicon
from asr.language.phone_loop import phone_lexicon
from asr.search.beam import Beam, search_scores
from asr.search.compile import decoding_graph
from asr.search.graph import Graph

LOOP_WEIGHT = 0.25
"""The loop's LM weight, for each feature dimension. A tuned weight says more about the LM than the model."""
_BLOCK = 3000  # frames whose scores are in memory at once


def phone_loop(tying: Tying, lexicon: Lexicon) -> Graph:
    """Any phones and pauses in any order. Phones bear only the marks that the lexicon gives them."""
    used = set(lexicon.phones)
    phones = [
        p for p, (phone, mark) in tying.inventory.items() if phone > GARBAGE_ID and (not mark or p in used)
    ]
    # Under numbers, since words that differ only in case would merge.
    graph = word_list_graph(map(str, range(len(phones))), loop=True)
    named = tuple(phones[int(number)] for number in graph.words)
    return decoding_graph(
        replace(graph, words=named, final=np.zeros_like(graph.final)), phone_lexicon(phones), tying
    )


def free_paths(loop: Graph, model: AcousticModel, frames: Array) -> Iterator[tuple[Array, Array]]:
    """For each block of the frames: all log-likelihoods, (T, P), and the loop's best pdfs, (T,)."""
    beam = Beam(LOOP_WEIGHT * model.gmm.dim, width=10, max_active=1000)
    for block in np.array_split(frames, len(frames) // _BLOCK + 1):
        scores = model.gmm.log_likelihoods(block)
        yield scores, search_scores(loop, scores, model.stay, np.array([0, len(block)]), beam).alignment.pdf
