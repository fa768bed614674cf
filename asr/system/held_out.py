"""Training speech that stands in for a dev set. Stages that could not forget it do not learn from it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from asr.arrays import Array
from asr.corpus.utterance import Utterance
from asr.system.dataset import Dataset, Shard, spread
from asr.system.speech import Speaker, group_speakers

MOST_SECONDS, SHARE = 600.0, 0.12


@dataclass(frozen=True)
class HeldOut:
    """Whole speakers, or utterances if there are under eight speakers or one is too large to spare.

    Copies go with their source.
    """

    ids: frozenset[str]
    seconds: float

    @classmethod
    def of(cls, data: Dataset) -> "HeldOut":
        originals = list({(u.source or u).id: u.source or u for u in data.utterances}.values())
        units = group_speakers(originals)
        sizes = Counter[str]()
        for unit in units:
            sizes[unit.name] += round(unit.seconds)
        if len(sizes) < 8 or max(sizes.values()) > 2 * SHARE * sizes.total():
            units = [Speaker(u.id, (u,)) for u in originals]
        seconds = min(MOST_SECONDS, SHARE * sum(u.seconds for u in originals))
        names = {unit.name for unit in spread(units, seconds, data.context.seed)}
        return cls(frozenset(u.id for unit in units if unit.name in names for u in unit.utterances), seconds)

    def __contains__(self, utterance: Utterance) -> bool:
        return (utterance.source or utterance).id in self.ids

    def others(self, shard: Shard) -> Array:
        """(U,) which of a shard's utterances are not held out."""
        return np.array([u not in self for u in shard.utterances])

    def speakers(self, data: Dataset) -> list[Speaker]:
        """About `seconds` of it, spread over its speakers and conditions."""
        return spread(group_speakers([u for u in data.utterances if u in self]), self.seconds)
