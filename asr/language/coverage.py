"""How well a lexicon covers a text."""

from collections import Counter
from collections.abc import Iterable, Sequence

from asr.language.lexicon import Lexicon
from asr.text import fold


def missing_words(lexicon: Lexicon, transcripts: Iterable[Sequence[str]]) -> Counter[str]:
    """How often each word with no pronunciation occurs, under the first spelling met."""
    spelling: dict[str, str] = {}
    missing: Counter[str] = Counter()
    for word, count in Counter(word for words in transcripts for word in words).items():
        if not lexicon.lookup(word):
            missing[spelling.setdefault(fold(word), word)] += count
    return missing
