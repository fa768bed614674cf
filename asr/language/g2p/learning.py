"""The G2P model of a lexicon, learnt once and only if the lexicon has something to teach."""

import logging
import threading
from collections.abc import Sequence
from functools import cache

from rapidfuzz.distance import Levenshtein

from asr.language.g2p.model import G2p
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, is_event
from asr.language.word_graph import WordGraph
from asr.runtime.archive import Codec, Record
from asr.runtime.cache import cache_folder
from asr.runtime.digest import digest, source_digest
from asr.runtime.store import Store
from asr.text import fold

log = logging.getLogger(__name__)

Entries = Sequence[tuple[str, tuple[str, ...]]]

SMALL = 2000
"""A lexicon with fewer entries is learnt in a moment, and is cross-validated before it is trusted."""
_FOLDS, _ENOUGH_TESTED, _MOST_PHONE_ERRORS = 10, 100, 0.65
_CODEC: Codec = {cls.__name__: Record(cls, " ".join(cls.__dataclass_fields__)) for cls in (G2p, WordGraph)}
_REMEMBERED = 8
_recent: dict[str, G2p] = {}
"""By the key of a lexicon, and by that of its entries, which new probabilities or guesses do not change."""
_lock = threading.Lock()


def learn_g2p(lexicon: Lexicon, store: Store | None = None) -> G2p:
    """It guesses nothing if spelling says too little about sound. Earlier guesses are not learnt from.

    The model of a large lexicon is kept in `store`, which is the user's cache unless another is given.
    """
    with _lock:
        if (model := _recent.get(lexicon.key)) is None:
            entries = _entries(lexicon)
            key = digest("\n".join(" ".join((word, *phones)) for word, phones in entries))
            model = _recent[key] = _recent[lexicon.key] = _recent.get(key) or _learn(entries, key, store)
            for old in list(_recent)[:-_REMEMBERED]:
                del _recent[old]
    return model


def _entries(lexicon: Lexicon) -> Entries:
    given = (p for p in lexicon.pronunciations if not (p.guessed or is_event(p.word)))
    return sorted({(fold(p.word), p.phones) for p in given if {SILENCE, GARBAGE}.isdisjoint(p.phones)})


def _learn(entries: Entries, key: str, store: Store | None) -> G2p:
    if len(entries) < SMALL:
        return G2p.learn(entries if _is_predictable(entries) else ())

    @cache
    def learn() -> G2p:
        log.info("Learning to pronounce new words from the lexicon's %s entries.", f"{len(entries):,}")
        return G2p.learn(entries)

    store = store or Store(cache_folder() / "results")
    try:
        return store.fetch(digest(key, source_digest(__name__)), learn, _CODEC)
    except OSError:  # a cache that cannot be written costs only time
        return learn()


def _is_predictable(entries: Entries) -> bool:
    """Whether guesses at held-out words have few enough phone errors to be better than none."""
    words = sorted({word for word, _ in entries})
    errors = length = tested = 0
    for first in range(min(_FOLDS, len(words))):
        held_out = set(words[first::_FOLDS])
        model = G2p.learn([entry for entry in entries if entry[0] not in held_out], order=3)
        for word, phones in entries:
            if word in held_out and (guesses := model.guess(word)):
                errors += Levenshtein.distance(guesses[0].phones, phones)
                length, tested = length + len(phones), tested + 1
        if tested >= _ENOUGH_TESTED:
            break
    return errors < _MOST_PHONE_ERRORS * length
