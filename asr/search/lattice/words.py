"""Recognised words with their times and confidences."""

from asr.acoustic.tying import Tying
from asr.search.beam import Beam, Found
from asr.search.lattice.build import word_lattices
from asr.search.lattice.risk import Word, consensus

POSTERIOR_SCALE = 1.0


def best_words(found: Found, tying: Tying, beam: Beam, mbr: bool = False) -> list[list[Word]]:
    """For each utterance, the words of the best path or, with `mbr`, those with the fewest expected errors.

    `beam` is the one that the search used, and must have a `lattice_width`.
    """
    return [consensus([lattice], POSTERIOR_SCALE, mbr=mbr) for lattice in word_lattices(found, tying, beam)]
