"""Finding listed phrases in speech, whether or not the language model has their words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from os import PathLike
from pathlib import Path

import numpy as np

from asr.acoustic.model import AcousticModel
from asr.acoustic.word_fit import logistic
from asr.arrays import Array
from asr.errors import AsrError
from asr.inference.swapping import with_pronunciations
from asr.search.free_phones import free_paths, phone_loop
from asr.search.graph import Graph
from asr.search.lattice.risk import Word
from asr.search.spotting import Match, Spotter
from asr.system.system import System
from asr.text import fold, nfc, read_lines

LEAST_SCORE = 0.5
MOST_PRONUNCIATIONS = 16
"""Of one phrase."""
HEARD = np.array([1.07, 4.07, 0.99, -2.64])
UNHEARD = np.array([28.31, 19.63, 3.12, 0.37, 1.13, -0.71, -8.27])
"""Logistic regressions on `Keywords.candidates`, as benchmarks/keywords.py fits them."""


@dataclass(frozen=True, eq=False)
class Keywords:
    phrases: tuple[tuple[str, tuple[str, ...], bool], ...]
    """Each as it was typed, its folded words, and whether the language model has them all."""
    owners: tuple[tuple[int, int], ...]
    """For each of the spotter's chains, its phrase and its number of phones."""
    spotter: Spotter
    loop: Graph
    least_score: float

    @classmethod
    def of(
        cls, system: System, given: str | PathLike[str] | Sequence[str], least_score: float = LEAST_SCORE
    ) -> "Keywords":
        """From a list of phrases, or a file with one a line."""
        if not 0 <= least_score <= 1:
            raise AsrError("the least score of a keyword must be from 0 to 1")
        is_file = isinstance(given, str | PathLike)
        source = str(given) if is_file else "keywords"
        lines = [line for _, line in read_lines(Path(source))] if is_file else list(given)  # type: ignore[arg-type]
        normaliser, typed = system.text.normaliser(system.lexicon), dict[tuple[str, ...], str]()
        for line in lines:
            if words := tuple(map(fold, normaliser.words(line))):
                typed.setdefault(words, nfc(" ".join(line.split())))
        normaliser.changes.log(source)
        vocabulary = list(dict.fromkeys(word for words in typed for word in words))
        lexicon, tying = with_pronunciations(system, vocabulary).lexicon_for(vocabulary), system.model.tying
        chains, owners = [], []
        for number, words in enumerate(typed):
            choices = [
                [
                    p.phones
                    for p in lexicon.lookup(word)
                    if p.phones and set(p.phones) <= tying.inventory.keys()
                ]
                for word in words
            ]
            for chain in islice(product(*choices), MOST_PRONUNCIATIONS):
                chains.append(chain)
                owners.append((number, sum(map(len, chain))))
        if not chains:
            raise AsrError(f"{source}: there is no phrase that the model can pronounce; give one a line")
        known = system.lm.searched.index if system.lm else {}
        phrases = tuple((text, words, all(w in known for w in words)) for words, text in typed.items())
        return cls(
            phrases, tuple(owners), Spotter.of(chains, tying), phone_loop(tying, system.lexicon), least_score
        )

    def find(self, model: AcousticModel, frames: Array, pdf: Array, heard: Sequence[Word]) -> list[Word]:
        """The phrases in one utterance, in order of time, given its best path's states and its words."""
        scored = [
            word._replace(confidence=float(logistic(row @ (HEARD if said else UNHEARD))))
            for word, said, row in self.candidates(model, frames, pdf, heard)
        ]
        return sorted(
            (w for w in scored if w.confidence >= self.least_score), key=lambda w: (w.start, w.stop)
        )

    def candidates(
        self, model: AcousticModel, frames: Array, pdf: Array, heard: Sequence[Word]
    ) -> Iterator[tuple[Word, bool, Array]]:
        """Each possible use of a phrase, whether the recogniser heard it too, and the evidence for it."""
        matches, path_leads = self._matches(model, frames, pdf)
        spoken = [fold(word.word) for word in heard]
        for number, (text, words, known) in enumerate(self.phrases):
            places = (i for i, word in enumerate(spoken) if word == words[0])
            runs = [heard[i : i + len(words)] for i in places if tuple(spoken[i : i + len(words)]) == words]
            taken = np.zeros(len(frames), bool)
            for run in runs:
                start, stop = run[0].start, run[-1].stop
                taken[start:stop] = True
                sure = float(np.clip(np.prod([word.confidence for word in run]), 1e-3, 1 - 1e-3))
                row = [np.log(sure / (1 - sure)), path_leads[start:stop].mean(), np.log(stop - start), 1]
                yield Word(text, start, stop, 0.0), True, np.array(row)
            for chain, start, stop, lead in sorted(matches.get(number, ()), key=lambda m: -m.lead):
                if taken[start:stop].mean() < 0.25:
                    taken[start:stop] = True
                    over_path = np.clip(lead - path_leads[start:stop].mean(), -0.2, 0.1)
                    shares = [max(min(w.stop, stop) - max(w.start, start), 0) * w.confidence for w in heard]
                    sizes = np.log([self.owners[chain][1], stop - start])
                    row = [min(lead, 0.05), over_path, *sizes, sum(shares) / (stop - start), known, 1]
                    yield Word(text, start, stop, 0.0), False, np.array(row)

    def _matches(
        self, model: AcousticModel, frames: Array, pdf: Array
    ) -> tuple[dict[int, list[Match]], Array]:
        """By phrase, and (T,) the lead of the recogniser's own path."""
        blocks = [
            (scores - scores[np.arange(len(free)), free, None]) / model.gmm.dim
            for scores, free in free_paths(self.loop, model, frames)
        ]
        leads, matches = np.concatenate(blocks), dict[int, list[Match]]()
        for match in self.spotter.matches(leads):
            matches.setdefault(self.owners[match.chain][0], []).append(match)
        return matches, leads[np.arange(len(pdf)), pdf]
